"""An article as the model reads it. Training and inference both come through here."""

from typing import Any, NamedTuple

from scibrief.records import Article
from scibrief.summarizers.folder import PromptFormat

# Few distinct requests give the model many examples of each.
LENGTH_REQUESTS = range(5, 101, 5)


class Prompt(NamedTuple):
    token_ids: list[int]
    truncated: bool


def length_request(words: int) -> int:
    return min(LENGTH_REQUESTS, key=lambda request: abs(request - words))


def prompt_text(layout: PromptFormat, article: Article, words: int) -> str:
    """Such as "30 words | The title | The abstract". The article must be cleaned already."""
    parts = [article.abstract]
    if layout.title and article.title:
        parts.insert(0, article.title)
    if layout.length_control:
        parts.insert(0, f"{length_request(words)} words")
    return layout.prefix + " | ".join(parts)


def encode_prompt(tokenizer: Any, layout: PromptFormat, article: Article, words: int) -> Prompt:
    """`words` is the length asked for: in training, that of the reference summary."""
    token_ids = tokenizer(
        prompt_text(layout, article, words), split_special_tokens=True, verbose=False
    ).input_ids
    if len(token_ids) <= layout.max_input_tokens:
        return Prompt(token_ids, False)
    # The last token closes the sequence, and the model expects it.
    return Prompt([*token_ids[: layout.max_input_tokens - 1], token_ids[-1]], True)

"""An article as the model reads it. Training and inference both come through here."""

from typing import Any, NamedTuple

from scibrief.records import Article
from scibrief.summarizers.folder import PromptFormat

# Few distinct requests give the model many examples of each.
_LENGTH_STEP_WORDS = 5
_LONGEST_REQUEST_WORDS = 100


class Prompt(NamedTuple):
    token_ids: list[int]
    truncated: bool


def prompt_text(layout: PromptFormat, article: Article, words: int) -> str:
    """Such as "30 words | The title | The abstract". The article must be cleaned already."""
    parts = [article.abstract]
    if layout.title and article.title:
        parts.insert(0, article.title)
    if layout.length_control:
        request = max(1, round(words / _LENGTH_STEP_WORDS)) * _LENGTH_STEP_WORDS
        parts.insert(0, f"{min(request, _LONGEST_REQUEST_WORDS)} words")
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

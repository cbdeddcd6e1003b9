"""What the two ways of running an encoder-decoder model share: prompts, length limits and batches."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch

from scibrief.records import Article
from scibrief.summarizers.folder import Manifest
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.summarizers.seq2seq.prompt import encode_prompt


def token_limits(words: int, places: int) -> tuple[int, int]:
    """The fewest and the most tokens of a hypothesis. A word takes 1.2 tokens, or up to 2 in chemistry."""
    most = min(2 * words + 20, places)
    return min(words, most - 1), most


class NeuralMethod(Method):
    def __init__(
        self, tokenizer: Any, manifest: Manifest, settings: SummarySettings, batch_size: int
    ) -> None:
        super().__init__(settings)
        self.tokenizer, self.manifest, self.batch_size = tokenizer, manifest, batch_size

    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        layout, words = self.manifest.prompt, self.settings.words
        prompts = [encode_prompt(self.tokenizer, layout, article, words) for article in articles]
        by_length = sorted(range(len(articles)), key=lambda index: len(prompts[index].token_ids))
        batches = math.ceil(len(articles) / self.batch_size)
        drafts: dict[int, Draft] = {}
        for number in range(batches):
            # Equal batches: a small last one would be slow.
            batch = by_length[number * len(articles) // batches : (number + 1) * len(articles) // batches]
            with torch.inference_mode():
                found = self.generate([prompts[i].token_ids for i in batch], [articles[i] for i in batch])
            for index, hypotheses in zip(batch, found, strict=True):
                texts = [self.detokenize(tokens, articles[index]) for tokens in hypotheses]
                drafts[index] = Draft(texts, prompts[index].truncated)
        return [drafts[index] for index in range(len(articles))]

    @abstractmethod
    def generate(self, sources: Sequence[list[int]], articles: Sequence[Article]) -> list[list[list[int]]]:
        """For each source, the token ids of its hypotheses, best first."""

    def detokenize(self, tokens: Sequence[int], article: Article) -> str:
        return self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        ).strip()

"""A summarization method on the fast runtime."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from scibrief.decoding.beams import Search
from scibrief.decoding.kernels import choose_device, choose_kernels
from scibrief.decoding.transformer import FastTransformer
from scibrief.decoding.vocabulary import COMMON_TOKENS
from scibrief.decoding.weights import TransformerWeights
from scibrief.records import Article
from scibrief.summarizers.folder import Manifest
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.seq2seq.lexicon import Lexicon
from scibrief.summarizers.seq2seq.neural import NeuralMethod, token_limits

_BATCH_SIZES = {"cpu": 32, "cuda": 128}


class SpecialTokens(NamedTuple):
    start: int
    end: int
    first: int | None = None  # forced after the start


class FastMethod(NeuralMethod):
    def __init__(
        self,
        weights: TransformerWeights,
        special: SpecialTokens,
        tokenizer: Any,
        manifest: Manifest,
        settings: SummarySettings,
        device: str,
    ) -> None:
        kernels = choose_kernels(settings.precision, choose_device(device))
        super().__init__(tokenizer, manifest, settings, _BATCH_SIZES[kernels.device.type])
        self.lexicon = Lexicon(tokenizer, len(weights.vocabulary.bias))
        # fp32 is the reference, so it takes no shortcut.
        shortlisted = settings.precision != "fp32" and max(token or 0 for token in special) < COMMON_TOKENS
        self.runtime = FastTransformer(weights, kernels, COMMON_TOKENS if shortlisted else None)
        self._places = len(weights.decoder.positions)
        min_tokens, max_tokens = token_limits(settings.words, self._places)
        self.search = Search(
            beams=settings.beams,
            min_tokens=min_tokens,
            max_tokens=max_tokens,
            start_token=special.start,
            end_token=special.end,
            first_token=special.first,
            length_penalty=manifest.length_penalty,
        )

    def with_words(self, words: int) -> Self:
        other = super().with_words(words)
        min_tokens, max_tokens = token_limits(words, self._places)
        other.search = replace(self.search, min_tokens=min_tokens, max_tokens=max_tokens)
        return other

    def generate(self, sources: Sequence[list[int]], articles: Sequence[Article]) -> list[list[list[int]]]:
        shortlists = [
            self.lexicon.shortlist(source, f"{article.title} {article.abstract}")
            for source, article in zip(sources, articles, strict=True)
        ]
        bonus = self.manifest.keyword_bonus
        keywords = [self.lexicon.keywords(article, bonus) for article in articles] if bonus else None
        found = self.runtime.generate(sources, self.search, shortlists, self.lexicon.word_starts, keywords)
        return [[hypothesis.tokens for hypothesis in hypotheses] for hypotheses in found]

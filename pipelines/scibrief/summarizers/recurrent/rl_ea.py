"""RL-EA as a summarization method: the extractor picks sentences, and the abstractor rewrites each."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import nn

from scibrief.decoding.kernels import choose_device
from scibrief.records import Article
from scibrief.summarizers.folder import PromptFormat
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.summarizers.recurrent.architecture import PgnArchitecture, RlEaArchitecture
from scibrief.summarizers.recurrent.extractor import STOP, Extractor, article_tables
from scibrief.summarizers.recurrent.pointer import PointerGenerator
from scibrief.summarizers.recurrent.reranking import combine
from scibrief.summarizers.recurrent.storage import read_architecture, read_vocabulary, with_weights
from scibrief.summarizers.recurrent.words import BREAK, RunningText, Vocabulary, Words
from scibrief.summarizers.recurrent.writer import Writer, Written
from scibrief.summarizers.sources import ModelSource

_MAX_SENTENCE_TOKENS = 100
_ARTICLES_AT_ONCE = 32
_MIN_REWRITE_TOKENS = 3


class RlEa(nn.Module):
    def __init__(self, vocabulary: int, shape: RlEaArchitecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.extractor = shape, Extractor(vocabulary, shape, dropout)
        sizes = PgnArchitecture(**shape.sizes(), coverage=False)
        self.abstractor = PointerGenerator(vocabulary, sizes, dropout)


class Sentences(NamedTuple):
    """An article as RL-EA reads it."""

    heading: Words
    sentences: list[Words]
    truncated: bool

    def rows(self, vocabulary: Vocabulary) -> list[list[int]]:
        """The extractor's table. Each row ends with a break, as the heading does by itself."""
        heading = vocabulary.ids(self.heading.strings()[:-1][:_MAX_SENTENCE_TOKENS])
        sentences = [vocabulary.ids(sentence.strings()) for sentence in self.sentences]
        return [[*row, BREAK] for row in [heading, *sentences]]


def read_sentence(text: str) -> Words:
    return Words.of(text).cut(_MAX_SENTENCE_TOKENS)


def read_sentences(text: RunningText, layout: PromptFormat, words: int) -> Sentences:
    """As many of the abstract's sentences as the layout has room for, and one at least."""
    sentences: list[Words] = []
    room = layout.max_input_tokens
    for sentence in map(read_sentence, text.sentences):
        room -= len(sentence.tokens)
        if sentences and room < 0:
            break
        sentences.append(sentence)
    is_cut = any(sentence.tokens[-1].end < len(sentence.text) for sentence in sentences)
    return Sentences(text.heading(layout, words), sentences, is_cut or len(sentences) < len(text.sentences))


class Abstractor:
    def __init__(self, network: RlEa, vocabulary: Vocabulary, length_penalty: float) -> None:
        self._writer = Writer(network.abstractor, vocabulary, length_penalty)
        self._max_tokens = network.shape.rewrite_tokens

    def rewrite(self, sentences: Sequence[Words], beams: int) -> list[list[Written]]:
        return self._writer.write(sentences, beams, _MIN_REWRITE_TOKENS, self._max_tokens + 1)


class RlEaMethod(Method):
    def __init__(self, source: ModelSource, settings: SummarySettings, device: torch.device) -> None:
        super().__init__(settings)
        assert source.manifest
        shape, self._vocabulary = read_architecture(source, RlEaArchitecture), read_vocabulary(source)
        self._network = with_weights(RlEa(len(self._vocabulary), shape), source).to(device).eval()
        self._abstractor = Abstractor(self._network, self._vocabulary, source.manifest.length_penalty)
        self._layout, self._device = source.manifest.prompt, device

    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        read = [read_sentences(RunningText(one), self._layout, self.settings.words) for one in articles]
        picks = [
            sentences
            for start in range(0, len(read), _ARTICLES_AT_ONCE)
            for sentences in self._extract(read[start : start + _ARTICLES_AT_ONCE])
        ]
        beams, rerank = self.settings.beams, self._network.shape.rerank
        rewrites = iter(self._abstractor.rewrite([one for sentences in picks for one in sentences], beams))
        return [
            Draft(combine(list(islice(rewrites, len(sentences))), rerank)[:beams], article.truncated)
            for article, sentences in zip(read, picks, strict=True)
        ]

    @torch.no_grad()
    def _extract(self, articles: Sequence[Sentences]) -> list[list[Words]]:
        extractor = self._network.extractor
        tables = article_tables([article.rows(self._vocabulary) for article in articles])
        chosen = extractor.choose(extractor.read(tables.to(self._device)), self.settings.sentences)
        return [
            [article.sentences[row - 1] for row in rows if row > STOP]
            for article, rows in zip(articles, chosen.tolist(), strict=True)
        ]


def load_method(source: ModelSource, settings: SummarySettings, device: str) -> RlEaMethod:
    return RlEaMethod(source, settings, choose_device(device))

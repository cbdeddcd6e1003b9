"""A pointer-generator under the one beam search: from words to ranked texts."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from scibrief.decoding.beams import Search
from scibrief.decoding.search import beam_search
from scibrief.summarizers.recurrent.context import Context
from scibrief.summarizers.recurrent.layers import padded
from scibrief.summarizers.recurrent.pointer import Memory, PointerGenerator, State, word_probabilities
from scibrief.summarizers.recurrent.words import END, MARKERS, START, Vocabulary, Words

# In source tokens times beams. On a CPU, attention is quickest while its features stay in cache.
_BATCH_TOKENS = {"cpu": 12_000, "cuda": 400_000}


class Written(NamedTuple):
    text: str
    score: float


class Writer:
    def __init__(
        self,
        network: PointerGenerator,
        vocabulary: Vocabulary,
        length_penalty: float,
        context: Context | None = None,
    ) -> None:
        self._network, self._vocabulary, self._context = network.eval(), vocabulary, context
        self._length_penalty, self._device = length_penalty, network.energy.device

    @torch.no_grad()
    def write(
        self, sources: Sequence[Words], beams: int, min_tokens: int, max_tokens: int
    ) -> list[list[Written]]:
        """Each source's hypotheses, best first."""
        search = Search(
            beams=beams,
            min_tokens=min_tokens,
            max_tokens=max_tokens,
            start_token=START,
            end_token=END,
            length_penalty=self._length_penalty,
        )
        left = sorted(range(len(sources)), key=lambda index: -len(sources[index].tokens))
        found: dict[int, list[Written]] = {}
        while left:
            size = max(1, _BATCH_TOKENS[self._device.type] // (beams * len(sources[left[0]].tokens)))
            batch, left = left[:size], left[size:]
            found |= zip(batch, self._search([sources[index] for index in batch], search), strict=True)
        return [found[index] for index in range(len(sources))]

    def _search(self, sources: Sequence[Words], search: Search) -> list[list[Written]]:
        texts = [source.strings() for source in sources]
        extensions = [self._vocabulary.extended_by(words) for words in texts]
        ids = padded([extension.ids(words) for extension, words in zip(extensions, texts, strict=True)])
        encoded = self._network.encode(ids.to(self._device), self._context(texts) if self._context else None)
        found = beam_search(_Decoder(self._network, *encoded), len(sources), search, self._device)
        return [
            [Written(source.write(own.words(tokens)), score) for tokens, score in best]
            for source, own, best in zip(sources, extensions, found, strict=True)
        ]


class _Decoder:
    def __init__(self, network: PointerGenerator, memory: Memory, state: State) -> None:
        self._network, self._memory, self._state = network, memory, state

    def step(self, tokens: Tensor) -> Tensor:
        embedded = self._network.embed(tokens)
        self._state = self._network.advance(tokens, embedded, self._state, self._memory)
        generated, copied = self._network.predict(embedded, self._state)
        log_probs = word_probabilities(generated, copied, self._memory.ids[:, None].expand_as(copied)).log_()
        log_probs[:, :, :END] = log_probs[:, :, END + 1 : len(MARKERS)] = -torch.inf
        return log_probs

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        if articles is None:
            articles = torch.arange(len(parents), device=parents.device)
        else:
            self._memory = Memory(*(part[articles] for part in self._memory))
        self._state = State(*(part[articles[:, None], parents] for part in self._state))

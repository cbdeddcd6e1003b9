"""The fast runtime for encoder-decoder Transformers."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor

from scibrief.decoding.beams import Hypothesis, Search, pick_beams
from scibrief.decoding.blocks import PackedStack
from scibrief.decoding.cache import Cache
from scibrief.decoding.encoder import FastEncoder, TokenIds
from scibrief.decoding.kernels import Kernels
from scibrief.decoding.keywords import Keyword, RewardingDecoder
from scibrief.decoding.search import Decoder, beam_search, static_beam_search
from scibrief.decoding.vocabulary import OutputLayer, Shortlists
from scibrief.decoding.weights import TransformerWeights


class FastTransformer:
    def __init__(
        self, weights: TransformerWeights, kernels: Kernels, common_tokens: int | None = None
    ) -> None:
        """`common_tokens` turns on the shortlist (see vocabulary.py), and must cover the special tokens."""
        self.kernels = kernels
        self.encoder = FastEncoder(weights.encoder, kernels)
        self.decoder = PackedStack(kernels, weights.decoder)
        self.output = OutputLayer(kernels, weights.vocabulary, common_tokens)

    @torch.inference_mode()
    def generate(
        self,
        sources: Sequence[TokenIds],
        search: Search,
        shortlists: Sequence[Collection[int]] | None = None,
        word_starts: Tensor | None = None,
        keywords: Sequence[Mapping[int, Keyword]] | None = None,
    ) -> list[list[Hypothesis]]:
        """The best hypotheses for each source.

        `shortlists` are the tokens that each may use beyond the common ones; by default, its own.
        `word_starts` [vocabulary] limits trigram blocking to the tokens that begin a word.
        """
        if not sources:
            return []
        output = Shortlists(self.output, shortlists or sources)
        token_ids = output.token_ids.cpu()
        if word_starts is not None:
            word_starts = word_starts[token_ids].to(self.kernels.device)
        decoder: Decoder = _Decoder(self, self._read(sources), output, search)
        if keywords:
            decoder = RewardingDecoder(decoder, keywords, output.token_ids, search.beams)
        find = static_beam_search if self.kernels.static else beam_search
        found = find(decoder, len(sources), search, self.kernels.device, word_starts)
        return [
            [Hypothesis(ids[columns].tolist(), score) for columns, score in hypotheses]
            for ids, hypotheses in zip(token_ids, found, strict=True)
        ]

    def caches(self, articles: int, capacity: int) -> list[Cache]:
        shape = (articles, self.decoder.heads, _aligned(capacity), self.decoder.width // self.decoder.heads)
        return [self.kernels.cache(shape) for _ in self.decoder.self_attention]

    def _read(self, sources: Sequence[TokenIds]) -> list[Cache]:
        """Encode the sources into the keys and values that each decoder layer attends to."""
        caches = self.caches(len(sources), max(map(len, sources)))
        for group in self.encoder.groups(sources):
            own = [sources[article] for article in group]
            states, lengths = self.encoder(own), list(map(len, own))
            for cache, project in zip(caches, self.decoder.source_keys_values, strict=True):
                cache.fill(group.start, lengths, *project(states).chunk(2, dim=1))
        return caches


def _aligned(entries: int) -> int:
    """A GPU's fused attention wants each row of a mask to start on a boundary."""
    return -(-entries // 16) * 16


class _Ancestry:
    """Which entries of the self-attention cache are a beam's own past.

    The cache is never reordered. It holds what every beam of an article wrote at every step.
    """

    def __init__(self, kernels: Kernels, articles: int, beams: int, capacity: int) -> None:
        self._mask = kernels.place(torch.full((articles, beams, _aligned(capacity)), -torch.inf))
        self._written = torch.zeros(1, dtype=torch.long, device=kernels.device)
        self._static = kernels.static

    def extend(self, beams: int) -> Tensor:
        """Give each beam a new entry. The result, [articles, beams, entries], adds to attention's scores."""
        mask = self._mask[:, :beams]
        own = self._written + torch.arange(beams, device=mask.device)
        mask.scatter_(2, own[:, None].expand(len(mask), -1, -1), 0)
        self._written.add_(beams)
        return mask if self._static else mask[:, :, : int(self._written)].contiguous()

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        if articles is not None:
            self._mask = self._mask[articles]
        self._mask.copy_(pick_beams(self._mask, parents))


class _Decoder:
    """The search's view of one batch."""

    def __init__(
        self, model: FastTransformer, source: list[Cache], output: Shortlists, search: Search
    ) -> None:
        articles, capacity = len(output.token_ids), search.beams * search.max_tokens
        self.stack, self.source, self.output = model.decoder, source, output
        self.past = model.caches(articles, capacity)
        self.ancestry = _Ancestry(model.kernels, articles, search.beams, capacity)
        self.place = torch.zeros(1, dtype=torch.long, device=model.kernels.device)

    def step(self, tokens: Tensor) -> Tensor:
        stack, (articles, beams) = self.stack, tokens.shape
        own_past = self.ancestry.extend(beams)
        token_ids = self.output.token_ids.gather(1, tokens).flatten()
        x = stack.embed(token_ids, self.place)  # [articles * beams, width]
        self.place.add_(1)

        def attend_to_past(cache: Cache, projected: Tensor) -> Tensor:
            queries, keys, values = projected.view(articles, beams, -1).chunk(3, dim=2)
            cache.append(keys, values)
            return cache.attend(queries, own_past)

        def attend_to_source(cache: Cache, queries: Tensor) -> Tensor:
            return cache.attend(queries.view(articles, beams, -1))

        for layer, feed_forward in enumerate(stack.feed_forward):
            x = stack.self_attention[layer](x, partial(attend_to_past, self.past[layer]))
            x = stack.cross_attention[layer](x, partial(attend_to_source, self.source[layer]))
            x = feed_forward(x)
        return self.output.log_probs(stack.final_norm(x).view(articles, beams, -1))

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        self.ancestry.select(articles, parents)
        if articles is not None:
            self.output.keep(articles)
            for cache in (*self.source, *self.past):
                cache.keep(articles)

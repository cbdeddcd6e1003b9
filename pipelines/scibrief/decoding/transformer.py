"""The fast runtime for encoder-decoder Transformers."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor

from scibrief.decoding.blocks import PackedStack
from scibrief.decoding.cache import Cache
from scibrief.decoding.encoder import FastEncoder, TokenIds
from scibrief.decoding.kernels import Kernels
from scibrief.decoding.keywords import Keyword, RewardingDecoder
from scibrief.decoding.search import Decoder, Hypothesis, Search, beam_search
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
            decoder = RewardingDecoder(decoder, keywords, output.token_ids)
        found = beam_search(decoder, len(sources), search, self.kernels.device, word_starts)
        return [
            [Hypothesis(ids[columns].tolist(), score) for columns, score in hypotheses]
            for ids, hypotheses in zip(token_ids, found, strict=True)
        ]

    def caches(self, articles: int, capacity: int) -> list[Cache]:
        shape = (articles, self.decoder.heads, capacity, self.decoder.width // self.decoder.heads)
        return [self.kernels.cache(shape) for _ in self.decoder.self_attention]

    def _read(self, sources: Sequence[TokenIds]) -> list[Cache]:
        """Encode the sources into the keys and values that each decoder layer attends to."""
        caches = self.caches(len(sources), max(map(len, sources)))
        for group in self.encoder.groups(sources):
            states = self.encoder([sources[article] for article in group])
            for cache, project in zip(caches, self.decoder.source_keys_values, strict=True):
                parts = project(states).split([len(sources[article]) for article in group])
                for article, part in zip(group, parts, strict=True):
                    cache.fill(article, *part[None].chunk(2, dim=2))
        return caches


class _Decoder:
    """The search's view of one batch.

    The self-attention cache is never reordered. It holds what every beam of an article wrote at every
    step, and `ancestry` hides from each beam the entries that are not its own past.
    """

    def __init__(
        self, model: FastTransformer, source: list[Cache], output: Shortlists, search: Search
    ) -> None:
        articles = len(output.token_ids)
        self.stack, self.source, self.output = model.decoder, source, output
        self.past = model.caches(articles, search.beams * search.max_tokens)
        self.ancestry = model.kernels.place(
            torch.zeros(articles, 1, 0)
        )  # [articles, beams, entries]: 0 or -inf
        self.place = 0

    def step(self, tokens: Tensor) -> Tensor:
        stack, (articles, beams) = self.stack, tokens.shape
        own_entry = self.ancestry.new_full((beams, beams), -torch.inf).fill_diagonal_(0)
        self.ancestry = torch.cat([self.ancestry, own_entry.expand(articles, -1, -1)], dim=2)
        x = stack.embed(
            self.output.token_ids.gather(1, tokens).flatten(), self.place
        )  # [articles * beams, width]
        self.place += 1

        def attend_to_past(cache: Cache, projected: Tensor) -> Tensor:
            queries, keys, values = projected.view(articles, beams, -1).chunk(3, dim=2)
            cache.append(keys, values)
            return cache.attend(queries, self.ancestry)

        def attend_to_source(cache: Cache, queries: Tensor) -> Tensor:
            return cache.attend(queries.view(articles, beams, -1))

        for layer, feed_forward in enumerate(stack.feed_forward):
            x = stack.self_attention[layer](x, partial(attend_to_past, self.past[layer]))
            x = stack.cross_attention[layer](x, partial(attend_to_source, self.source[layer]))
            x = feed_forward(x)
        return self.output.log_probs(stack.final_norm(x).view(articles, beams, -1))

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        if articles is not None:
            self.ancestry = self.ancestry[articles]
            self.output.keep(articles)
            for cache in (*self.source, *self.past):
                cache.keep(articles)
        self.ancestry = self.ancestry.take_along_dim(parents[:, :, None], 1)

"""The fast runtime for encoder-decoder Transformers."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from scibrief.decoding.blocks import PackedStack
from scibrief.decoding.cache import Cache
from scibrief.decoding.kernels import Kernels
from scibrief.decoding.search import Hypothesis, Search, beam_search
from scibrief.decoding.vocabulary import OutputLayer, Shortlists
from scibrief.decoding.weights import TransformerWeights

TokenIds = Sequence[int]

# Enough rows to pay for reading the weights, and few enough for the activations to stay in cache.
_CPU_ENCODER_TOKENS = 512


class FastTransformer:
    def __init__(
        self, weights: TransformerWeights, kernels: Kernels, common_tokens: int | None = None
    ) -> None:
        """`common_tokens` turns on the shortlist (see vocabulary.py), and must cover the special tokens."""
        self.kernels = kernels
        self.encoder, self.decoder = (
            PackedStack(kernels, weights.encoder),
            PackedStack(kernels, weights.decoder),
        )
        self.output = OutputLayer(kernels, weights.vocabulary, common_tokens)

    @torch.inference_mode()
    def generate(
        self,
        sources: Sequence[TokenIds],
        search: Search,
        shortlists: Sequence[Collection[int]] | None = None,
        word_starts: Tensor | None = None,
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
        decoder = _Decoder(self, self._read(sources), output, search)
        found = beam_search(decoder, len(sources), search, self.kernels.device, word_starts)
        return [
            [Hypothesis(ids[columns].tolist(), score) for columns, score in hypotheses]
            for ids, hypotheses in zip(token_ids, found, strict=True)
        ]

    def encode(self, sources: Sequence[TokenIds]) -> Tensor:
        """The sources' states end to end, [tokens, width]: there is no padding."""
        encoder, device, lengths = self.encoder, self.kernels.device, [len(source) for source in sources]
        tokens = torch.tensor([token for source in sources for token in source], device=device)
        x = encoder.embed(tokens, torch.cat([torch.arange(length) for length in lengths]).to(device))

        def attend(projected: Tensor) -> Tensor:
            attended = []
            for part in projected.split(lengths):
                query, key, value = part.view(1, len(part), 3, encoder.heads, -1).permute(2, 0, 3, 1, 4)
                attended.append(scaled_dot_product_attention(query, key, value, scale=1.0)[0].transpose(0, 1))
            return torch.cat(attended).flatten(1)

        for attention, feed_forward in zip(encoder.self_attention, encoder.feed_forward, strict=True):
            x = feed_forward(attention(x, attend))
        return encoder.final_norm(x)

    def caches(self, articles: int, capacity: int) -> list[Cache]:
        shape = (articles, self.decoder.heads, capacity, self.decoder.width // self.decoder.heads)
        return [self.kernels.cache(shape) for _ in self.decoder.self_attention]

    def _read(self, sources: Sequence[TokenIds]) -> list[Cache]:
        """Encode the sources into the keys and values that each decoder layer attends to."""
        caches = self.caches(len(sources), max(map(len, sources)))
        for group in self._encoder_groups(sources):
            states = self.encode([sources[article] for article in group])
            for cache, project in zip(caches, self.decoder.source_keys_values, strict=True):
                parts = project(states).split([len(sources[article]) for article in group])
                for article, part in zip(group, parts, strict=True):
                    cache.fill(article, *part[None].chunk(2, dim=2))
        return caches

    def _encoder_groups(self, sources: Sequence[TokenIds]) -> Iterator[range]:
        first = tokens = 0
        for article, source in enumerate(sources, start=1):
            tokens += len(source)
            if article == len(sources) or (
                self.kernels.device.type == "cpu" and tokens >= _CPU_ENCODER_TOKENS
            ):
                yield range(first, article)
                first, tokens = article, 0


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

"""The output layer, over a shortlist of tokens for each article.

Scoring all 50,000 tokens of BART for every beam is a quarter of the arithmetic, and a blurb uses only
common words and its own article's. The search runs over columns: first the common tokens, whose
columns are their ids, then the article's own.
"""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from scibrief.decoding.kernels import Kernels
from scibrief.decoding.native.shortlist import Int8Rows
from scibrief.decoding.search import keep_rows
from scibrief.decoding.weights import Dense

# Vocabularies are ordered by frequency, so the lowest ids are the common tokens.
COMMON_TOKENS = 6144


class OutputLayer:
    def __init__(self, kernels: Kernels, vocabulary: Dense, common_tokens: int | None) -> None:
        """Tokens with an id below `common_tokens` are open to every article. None opens them all."""
        self.weight, self.bias = kernels.place(vocabulary.weight), kernels.place(vocabulary.bias)
        self.common_tokens = min(common_tokens or len(self.weight), len(self.weight))
        self.common = kernels.linear(
            Dense(self.weight[: self.common_tokens], self.bias[: self.common_tokens])
        )
        has_kernel = kernels.native and common_tokens is not None and Int8Rows.fits(self.weight)
        self.int8_rows = Int8Rows(self.weight) if has_kernel else None


class Shortlists:
    """The output layer for one batch."""

    def __init__(self, layer: OutputLayer, wanted: Sequence[Collection[int]]) -> None:
        self.common, first_own, device = layer.common, layer.common_tokens, layer.weight.device
        lists = [
            torch.tensor(sorted({t for t in tokens if t >= first_own}), dtype=torch.long) for tokens in wanted
        ]
        own = pad_sequence(lists, batch_first=True).to(device)  # [articles, own columns], padded with 0
        self.own, self.int8_rows = own, layer.int8_rows
        self.weight = None if self.int8_rows else layer.weight[own]
        self.bias = layer.bias[own].masked_fill_(own == 0, -torch.inf)[:, None]
        common = torch.arange(first_own, device=device).expand(len(own), -1)
        self.token_ids = torch.cat([common, own], dim=1)  # [articles, columns]

    def log_probs(self, states: Tensor) -> Tensor:
        """[articles, beams, width] to [articles, beams, columns]."""
        logits = self.common(states.flatten(0, 1)).unflatten(0, states.shape[:2])
        if self.own.shape[1]:
            logits = torch.cat([logits, self._own_products(states).add_(self.bias)], dim=2)
        return logits.log_softmax(2, dtype=torch.float32)

    def keep(self, articles: Tensor) -> None:
        self.weight = None if self.weight is None else keep_rows(self.weight, articles)
        self.own, self.bias, self.token_ids = (
            self.own[articles],
            self.bias[articles],
            self.token_ids[articles],
        )

    def _own_products(self, states: Tensor) -> Tensor:
        if self.int8_rows:
            return self.int8_rows.products(states, self.own)
        assert self.weight is not None
        return states @ self.weight.mT

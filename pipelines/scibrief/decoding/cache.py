"""Cached keys and values for attention while decoding."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from scibrief.decoding.search import keep_rows


class Cache(Protocol):
    """One layer's keys and values: one set an article, which all its beams share.

    Keys, values and queries come as [articles, entries, heads * head width].
    """

    def fill(self, article: int, keys: Tensor, values: Tensor) -> None:
        """Set all the entries of one article, given as [1, entries, width], before decoding starts."""
        ...

    def append(self, keys: Tensor, values: Tensor) -> None:
        """Add as many entries to every article."""
        ...

    def attend(self, queries: Tensor, mask: Tensor | None = None) -> Tensor:
        """Give [articles * beams, width]. `mask` [articles, beams, appended entries] adds to the scores."""
        ...

    def keep(self, articles: Tensor) -> None: ...


class TorchCache:
    """For any device and floating-point type."""

    def __init__(self, shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> None:
        articles, self.heads, capacity, _ = shape
        self.keys, self.values = (torch.zeros(*shape, dtype=dtype, device=device) for _ in range(2))
        self.padding = torch.zeros(articles, 1, capacity, dtype=dtype, device=device)
        self.length = 0

    def fill(self, article: int, keys: Tensor, values: Tensor) -> None:
        count = keys.shape[1]
        self.keys[article, :, :count] = self._by_head(keys)[0]
        self.values[article, :, :count] = self._by_head(values)[0]
        self.padding[article, :, count:] = -torch.inf
        self.length = max(self.length, count)

    def append(self, keys: Tensor, values: Tensor) -> None:
        start, self.length = self.length, self.length + keys.shape[1]
        self.keys[:, :, start : self.length] = self._by_head(keys)
        self.values[:, :, start : self.length] = self._by_head(values)

    def attend(self, queries: Tensor, mask: Tensor | None = None) -> Tensor:
        # With so few queries, plain products beat scaled_dot_product_attention on a CPU.
        scores = (
            self._by_head(queries) @ self.keys[:, :, : self.length].mT
        )  # [articles, heads, beams, length]
        scores += (self.padding[:, :, : self.length] if mask is None else mask)[:, None]
        attended = scores.softmax(-1) @ self.values[:, :, : self.length]
        return attended.transpose(1, 2).reshape(-1, queries.shape[2])

    def keep(self, articles: Tensor) -> None:
        self.keys, self.values = keep_rows(self.keys, articles), keep_rows(self.values, articles)
        self.padding = self.padding[articles]

    def _by_head(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)

"""Cached keys and values for attention while decoding."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from scibrief.decoding.search import keep_rows


class Cache(Protocol):
    """One layer's keys and values: one set an article, which all its beams share.

    Keys, values and queries come as [articles, entries, heads * head width].
    """

    def fill(self, first: int, lengths: Sequence[int], keys: Tensor, values: Tensor) -> None:
        """Set all entries of the articles from `first` on. They come end to end, as [entries, width]."""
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

    def fill(self, first: int, lengths: Sequence[int], keys: Tensor, values: Tensor) -> None:
        articles = slice(first, first + len(lengths))
        rows, is_padding = padded_rows(lengths, keys.device)
        longest = rows.shape[1]
        self.keys[articles, :, :longest] = self._by_head(keys[rows])
        self.values[articles, :, :longest] = self._by_head(values[rows])
        self.padding[articles, 0, :longest].masked_fill_(is_padding, -torch.inf)
        self.padding[articles, 0, longest:] = -torch.inf
        self.length = max(self.length, longest)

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


class StaticCache(TorchCache):
    """For CUDA graphs. It counts its entries on the device, and attends over its whole capacity."""

    def __init__(self, shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> None:
        super().__init__(shape, dtype, device)
        self._appended = torch.zeros(1, dtype=torch.long, device=device)

    def append(self, keys: Tensor, values: Tensor) -> None:
        places = self._appended + torch.arange(keys.shape[1], device=keys.device)
        self.keys.index_copy_(2, places, self._by_head(keys))
        self.values.index_copy_(2, places, self._by_head(values))
        self._appended.add_(keys.shape[1])

    def attend(self, queries: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` covers the whole capacity, and hides what is unwritten."""
        mask = (self.padding if mask is None else mask)[:, None]
        attended = scaled_dot_product_attention(
            self._by_head(queries), self.keys, self.values, mask, scale=1.0
        )
        return attended.transpose(1, 2).reshape(-1, queries.shape[2])


def padded_rows(lengths: Sequence[int], device: torch.device) -> tuple[Tensor, Tensor]:
    """For sequences laid end to end: the row of each place, [sequences, longest], and which are padding.

    Padding repeats the sequence's last row.
    """
    sizes = torch.tensor(lengths, device=device)[:, None]
    places = torch.arange(max(lengths), device=device)
    return sizes.cumsum(0) - sizes + places.minimum(sizes - 1), places >= sizes

"""The key and value cache of attention.c."""

from collections.abc import Sequence

import torch
from torch import Tensor

from scibrief.decoding.native.library import call

_TILE = 32  # a multiple of the tile of either build


class NativeCache:
    """A `Cache` in int8. Nothing moves when articles finish: `slots` says where each one lies."""

    def __init__(self, shape: Sequence[int]) -> None:
        articles, self.heads, capacity, self.head_width = shape
        if not self.fits(shape):
            raise ValueError(f"the kernel needs heads a multiple of {_TILE} wide, not {self.head_width}")
        self.capacity = -(-capacity // _TILE) * _TILE
        # Left uninitialised: the kernel discards the scores of unwritten places.
        self.keys, self.values = torch.empty(
            2, articles, self.heads, self.capacity, self.head_width, dtype=torch.int8
        )
        self.scales = torch.zeros(articles, self.heads, 2, self.capacity)
        self.slots = torch.arange(articles)
        self.lengths = torch.zeros(articles, dtype=torch.long)  # by slot
        self.appended = 0

    @staticmethod
    def fits(shape: Sequence[int]) -> bool:
        return shape[3] % _TILE == 0

    def fill(self, first: int, lengths: Sequence[int], keys: Tensor, values: Tensor) -> None:
        by_article = zip(
            keys[None].split(list(lengths), 1), values[None].split(list(lengths), 1), strict=True
        )
        for article, entries in enumerate(by_article, start=first):
            self._store(self.slots[article : article + 1], 0, *entries)
        self.lengths[first : first + len(lengths)] = torch.tensor(lengths)

    def append(self, keys: Tensor, values: Tensor) -> None:
        self._store(self.slots, self.appended, keys, values)
        self.appended += keys.shape[1]
        self.lengths.fill_(self.appended)

    def attend(self, queries: Tensor, mask: Tensor | None = None) -> Tensor:
        articles, beams, width = queries.shape
        if mask is not None:
            mask = mask.float().view(articles, beams, self.appended).contiguous()
        out = queries.new_empty(articles * beams, width)
        tensors = (self.keys, self.values, self.scales, queries, mask, out, self.slots, self.lengths)
        sizes = (
            articles,
            beams,
            self._row_stride(queries, self.slots),
            self.heads,
            self.head_width,
            self.capacity,
        )
        call("attend", *tensors, *sizes, torch.get_num_threads())
        return out

    def keep(self, articles: Tensor) -> None:
        self.slots = self.slots[articles]

    def _store(self, slots: Tensor, start: int, keys: Tensor, values: Tensor) -> None:
        articles, count, _ = keys.shape
        stride = self._row_stride(keys, slots)
        if start + count > self.capacity or (values.shape, self._row_stride(values, slots)) != (
            keys.shape,
            stride,
        ):
            raise ValueError("the keys and values do not fit the cache")
        sizes = (articles, start, count, stride, self.heads, self.head_width, self.capacity)
        call("store", self.keys, self.values, self.scales, keys, values, slots, *sizes)

    def _row_stride(self, x: Tensor, slots: Tensor) -> int:
        """The distance between rows, once it is sure that the kernel will read only what `x` holds."""
        rows = x.view(-1, self.heads * self.head_width)
        if x.dtype != torch.float32 or rows.stride(1) != 1 or len(rows) != len(slots) * x.shape[1]:
            raise ValueError("the kernel needs evenly spaced fp32 rows, as many for each article")
        return rows.stride(0)

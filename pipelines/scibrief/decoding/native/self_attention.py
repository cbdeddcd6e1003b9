"""The call of self_attention.c."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from scibrief.decoding.native.library import call

_WIDTHS = range(16, 129, 16)  # of a head
_MAX_LENGTH = 2048  # a head's keys, values and scores lie on the stack


def fits(projected: Tensor, lengths: Sequence[int], heads: int) -> bool:
    is_plain = projected.dtype == torch.float32 and projected.is_contiguous()
    return is_plain and projected.shape[1] / (3 * heads) in _WIDTHS and max(lengths) <= _MAX_LENGTH


def attend_within(projected: Tensor, lengths: Sequence[int], heads: int) -> Tensor:
    starts = list(accumulate(lengths, initial=0))
    if not fits(projected, lengths, heads) or starts[-1] != len(projected):
        raise ValueError("the kernel cannot take these sequences")
    out = projected.new_empty(len(projected), projected.shape[1] // 3)
    sizes = (len(lengths), heads, out.shape[1] // heads)
    call("attend_within", projected, out, torch.tensor(starts), *sizes, torch.get_num_threads())
    return out

"""The vocabulary's rows for shortlist.c."""

import torch
from torch import Tensor

from scibrief.decoding.native.library import call

_WIDTH_STEP = 32


class Int8Rows:
    def __init__(self, weight: Tensor) -> None:
        if not self.fits(weight):
            raise ValueError(f"the kernel needs rows a multiple of {_WIDTH_STEP} wide")
        self.scales = torch.maximum(weight.amax(1), -weight.amin(1)).float().clamp_min_(1e-30) / 127
        parts = zip(weight.split(4096), self.scales.split(4096), strict=True)  # to spare a float copy
        self.table = torch.cat([(rows / scales[:, None]).round_().to(torch.int8) for rows, scales in parts])

    @staticmethod
    def fits(weight: Tensor) -> bool:
        return weight.shape[1] % _WIDTH_STEP == 0

    def products(self, states: Tensor, tokens: Tensor) -> Tensor:
        """Of states [articles, beams, width] with the rows of tokens [articles, columns], padded with 0."""
        (articles, beams, width), columns = states.shape, tokens.shape[1]
        if (articles, width) != (len(tokens), self.table.shape[1]):
            raise ValueError("the states do not fit the tokens and the rows")
        states, tokens = states.float().contiguous(), tokens.long().contiguous()
        out = states.new_zeros(articles, beams, columns)
        sizes = (articles, beams, columns, width, torch.get_num_threads())
        call("score_tokens", self.table, self.scales, tokens, states, out, *sizes)
        return out

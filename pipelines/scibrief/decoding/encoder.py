"""A Transformer encoder on the fast runtime. Sequences lie end to end, so there is no padding."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from scibrief.decoding.blocks import PackedStack
from scibrief.decoding.kernels import Kernels
from scibrief.decoding.weights import Stack

TokenIds = Sequence[int]

# Enough rows to pay for reading the weights, and few enough for the activations to stay in cache.
_CPU_GROUP_TOKENS = 512


class FastEncoder:
    def __init__(self, stack: Stack, kernels: Kernels) -> None:
        self.kernels, self.stack = kernels, PackedStack(kernels, stack)

    @torch.inference_mode()
    def __call__(
        self,
        sources: Sequence[TokenIds],
        token_types: Sequence[TokenIds] | None = None,
        *,
        first_only: bool = False,
    ) -> Tensor:
        """The states of all tokens, [tokens, width]. It is fastest on one of `groups` at a time.

        `first_only` gives the state of each source's first token, and spares most of the last layer.
        """
        stack, lengths = self.stack, [len(source) for source in sources]
        places = torch.cat([torch.arange(length) for length in lengths]).to(self.kernels.device)
        x = stack.embed(self._joined(sources), places, self._joined(token_types) if token_types else None)
        attend = partial(self.kernels.attend_within, lengths=lengths, heads=stack.heads)
        for attention, feed_forward in zip(stack.self_attention, stack.feed_forward, strict=True):
            is_last = attention is stack.self_attention[-1]
            rows = (places == 0).nonzero()[:, 0] if first_only and is_last else None
            x = feed_forward(attention(x, attend, rows))
        return stack.final_norm(x)

    def groups(self, sources: Sequence[TokenIds]) -> Iterator[range]:
        """Runs of sources that suit one call on this device."""
        first = tokens = 0
        for end, source in enumerate(sources, start=1):
            tokens += len(source)
            if end == len(sources) or (not self.kernels.static and tokens >= _CPU_GROUP_TOKENS):
                yield range(first, end)
                first, tokens = end, 0

    def _joined(self, lists: Sequence[TokenIds]) -> Tensor:
        return torch.tensor([item for items in lists for item in items], device=self.kernels.device)

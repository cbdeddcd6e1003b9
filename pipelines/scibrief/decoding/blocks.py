"""A Transformer's blocks, with their weights fused and packed for the chosen kernels."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from scibrief.decoding.kernels import Kernels
from scibrief.decoding.weights import Activation, Attention, Dense, Norm, Stack

Transform = Callable[[Tensor], Tensor]


class Block:
    """The shape that attention and feed-forward blocks share: x + leave(mix(enter(x))), normalised."""

    def __init__(
        self,
        kernels: Kernels,
        enter: Dense,
        leave: Dense,
        norm: Norm,
        pre_norm: bool,
        activation: Activation | None = None,
    ) -> None:
        self.enter, self.leave = kernels.linear(enter, activation), kernels.linear(leave)
        self.norm, self.pre_norm = _normaliser(kernels, norm), pre_norm

    def __call__(self, x: Tensor, mix: Transform = lambda x: x, rows: Tensor | None = None) -> Tensor:
        """With `rows`, only those rows of the result are computed."""
        mixed = mix(self.enter(self.norm(x) if self.pre_norm else x))
        y = self.leave(mixed, x) if rows is None else self.leave(mixed[rows], x[rows])
        return y if self.pre_norm else self.norm(y)


class PackedStack:
    """An encoder or a decoder: one entry a layer in each list."""

    def __init__(self, kernels: Kernels, stack: Stack) -> None:
        self.heads, self.width = stack.heads, stack.tokens.shape[1]
        self.tokens, self.token_scale = kernels.place(stack.tokens), stack.token_scale
        self.positions = kernels.place(stack.positions)
        self.token_types = None if stack.token_types is None else kernels.place(stack.token_types)
        self.embedding_norm = _normaliser(kernels, stack.embedding_norm)
        self.final_norm = _normaliser(kernels, stack.final_norm)

        def attention(block: Attention, *others: Dense) -> Block:
            scale = (self.width // self.heads) ** -0.5
            query = Dense(block.query.weight * scale, block.query.bias * scale)
            return Block(kernels, _fuse(query, *others), block.output, block.norm, stack.pre_norm)

        own = [layer.self_attention for layer in stack.layers]
        cross = [layer.cross_attention for layer in stack.layers if layer.cross_attention]
        self.self_attention = [attention(block, block.key, block.value) for block in own]
        self.cross_attention = [attention(block) for block in cross]
        self.source_keys_values = [kernels.linear(_fuse(block.key, block.value)) for block in cross]
        self.feed_forward = [
            Block(kernels, block.expand, block.contract, block.norm, stack.pre_norm, stack.activation)
            for block in (layer.feed_forward for layer in stack.layers)
        ]

    def embed(self, tokens: Tensor, places: Tensor, types: Tensor | None = None) -> Tensor:
        x = torch.add(self.positions[places], self.tokens[tokens], alpha=self.token_scale)
        if types is not None:
            if self.token_types is None:
                raise ValueError("this model has no token types")
            x += self.token_types[types]
        return self.embedding_norm(x)


def _fuse(*parts: Dense) -> Dense:
    return Dense(torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts]))


def _normaliser(kernels: Kernels, norm: Norm | None) -> Transform:
    if norm is None:
        return lambda x: x
    weight, bias, eps = kernels.place(norm.weight), kernels.place(norm.bias), norm.eps
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)

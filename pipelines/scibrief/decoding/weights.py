"""A Transformer's weights, free of any model class. Whatever fits these runs on the fast runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from torch import Tensor

Activation = Literal["gelu", "relu"]  # gelu is the exact form, with erf


@dataclass(frozen=True, slots=True)
class Dense:
    weight: Tensor  # [outputs, inputs]
    bias: Tensor  # [outputs]


@dataclass(frozen=True, slots=True)
class Norm:
    weight: Tensor
    bias: Tensor
    eps: float


@dataclass(frozen=True, slots=True)
class Attention:
    query: Dense  # not yet scaled by the head's width
    key: Dense
    value: Dense
    output: Dense
    norm: Norm


@dataclass(frozen=True, slots=True)
class FeedForward:
    expand: Dense
    contract: Dense
    norm: Norm


@dataclass(frozen=True, slots=True)
class Layer:
    self_attention: Attention
    feed_forward: FeedForward
    cross_attention: Attention | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Stack:
    """An encoder or a decoder. Its input is `tokens[id] * token_scale + positions[place]`."""

    tokens: Tensor  # [vocabulary, width]
    token_scale: float = 1.0
    positions: Tensor  # [places, width], from place 0
    token_types: Tensor | None = None  # [types, width], added where the caller names each token's type
    embedding_norm: Norm | None
    layers: Sequence[Layer]
    heads: int
    activation: Activation
    pre_norm: bool = False  # each block normalises its input; otherwise the sum after it, as in BART and BERT
    final_norm: Norm | None = None


@dataclass(frozen=True, slots=True)
class TransformerWeights:
    encoder: Stack
    decoder: Stack
    vocabulary: Dense  # the decoder's state to logits

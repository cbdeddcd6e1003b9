"""Batches without padding: the real tokens of all rows, laid end to end.

Linear layers, norms and the loss, which are nearly all of the work, see only these. Attention alone
needs rows, so its inputs are padded just before it and its output is packed again.
"""

from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

IGNORED_LABEL = -100  # transformers' mark for padding among the labels


class Packing:
    """Moves states between [rows, places, ...] and [tokens, ...]. Rows are padded on the right."""

    def __init__(self, is_token: Tensor) -> None:
        self.is_token = is_token  # [rows, places]
        self._slot_of_token = is_token.flatten().nonzero().squeeze(1)
        # A padding slot repeats the token before it. Attention masks it out.
        self._token_of_slot = is_token.flatten().cumsum(0) - 1
        self.places = self._slot_of_token % is_token.shape[1]  # [tokens]

    @cached_property
    def lengths(self) -> list[int]:
        return self.is_token.sum(1).tolist()

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._slot_of_token)

    def pad(self, packed: Tensor) -> Tensor:
        return packed.index_select(0, self._token_of_slot).unflatten(0, self.is_token.shape)


def attend(
    query: Tensor, key: Tensor, value: Tensor, heads: int, queries: Packing, keys: Packing, causal: bool
) -> Tensor:
    """Attention within each row, from and to packed states of shape [tokens, width]."""

    def split_heads(states: Tensor, packing: Packing) -> Tensor:
        return packing.pad(states).unflatten(2, (heads, -1)).transpose(1, 2)  # [rows, heads, places, width]

    mixed = F.scaled_dot_product_attention(
        split_heads(query, queries),
        split_heads(key, keys),
        split_heads(value, keys),
        # Under a causal mask, no real token can see the padding that follows it.
        attn_mask=None if causal else keys.is_token[:, None, None, :],
        is_causal=causal,
    )
    return queries.pack(mixed.transpose(1, 2)).flatten(1)


def attend_row_by_row(
    query: Tensor, key: Tensor, value: Tensor, heads: int, queries: Packing, keys: Packing, causal: bool
) -> Tensor:
    """`attend`, without padding. On a CPU in bf16, these plain products take half the fused kernel's time."""

    def rows(states: Tensor, packing: Packing) -> list[Tensor]:
        return [row.transpose(0, 1) for row in states.unflatten(1, (heads, -1)).split(packing.lengths)]

    query, mixed = query * (query.shape[1] // heads) ** -0.5, []
    for own, their_keys, values in zip(rows(query, queries), rows(key, keys), rows(value, keys), strict=True):
        scores = own @ their_keys.mT  # [heads, queries, keys]
        if causal:
            scores += scores.new_full(scores.shape[1:], -torch.inf).triu(1)
        mixed.append((scores.softmax(2) @ values).transpose(0, 1))
    return torch.cat(mixed).flatten(1)


def decoder_inputs(labels: Tensor, start_token: int) -> Tensor:
    """The labels shifted one place to the right. What lands in a padding slot is never read."""
    return F.pad(labels[:, :-1], (1, 0), value=start_token)


def summed_loss(logits: Tensor, labels: Tensor, label_smoothing: float) -> tuple[Tensor, Tensor]:
    """The loss and the number of correct predictions, summed over packed tokens."""
    return _CrossEntropy.apply(logits.float(), labels, label_smoothing)


class _CrossEntropy(torch.autograd.Function):
    """The softmax becomes the gradient in place. torch's own fills two more tensors of that size."""

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
        highest, wanted, gradient = logits.amax(1), logits.gather(1, labels[:, None])[:, 0], logits.softmax(1)
        losses = highest - gradient.amax(1).log() - (1 - smoothing) * wanted
        gradient[torch.arange(len(labels), device=labels.device), labels] -= 1 - smoothing
        if smoothing:
            losses -= smoothing * logits.mean(1)
            gradient -= smoothing / logits.shape[1]
        correct = (wanted == highest).sum().float()
        context.save_for_backward(gradient)
        context.mark_non_differentiable(correct)
        return losses.sum(), correct

    @staticmethod
    def backward(context: Any, scale: Tensor, _: Tensor) -> tuple[Tensor, None, None]:
        return context.saved_tensors[0].mul_(scale), None, None

"""The training loss of a transformers encoder-decoder model."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from scibrief.training.tasks.frozen import FrozenLinear
from scibrief.training.tasks.packing import (
    IGNORED_LABEL,
    Packing,
    attend,
    attend_row_by_row,
    decoder_inputs,
    summed_loss,
)

_LOGIT_ROWS = 96


class PaddedLoss(nn.Module):
    """For any architecture, through its own `forward`."""

    def __init__(self, network: Any, dropout: float, label_smoothing: float) -> None:
        super().__init__()
        self.network, self.label_smoothing = network, label_smoothing
        set_dropout(network, dropout)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.network(input_ids, attention_mask=attention_mask, labels=labels, use_cache=False)
        target = Packing(labels != IGNORED_LABEL)
        return summed_loss(target.pack(output.logits), target.pack(labels), self.label_smoothing)


class PackedBartLoss(nn.Module):
    """BART's own layers, run on real tokens only. The loss and gradients are those of its `forward`.

    Dropout applies to the embeddings and to each block's output. Inside attention and the feed-forward
    block it is left out: drawing those masks is a large part of a step on a CPU.
    """

    def __init__(self, network: Any, dropout: float, label_smoothing: float) -> None:
        super().__init__()
        self.network, self.dropout, self.label_smoothing = network, dropout, label_smoothing

    def forward(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        encoder, decoder = self.network.model.encoder, self.network.model.decoder
        source, target = Packing(attention_mask.bool()), Packing(labels != IGNORED_LABEL)

        memory = self._embed(encoder, input_ids, source)  # [source tokens, width]
        for layer in encoder.layers:
            mixed = _attention(layer.self_attn, memory, memory, source, source, causal=False)
            memory = self._feed_forward(layer, layer.self_attn_layer_norm(memory + self._drop(mixed)))

        previous_ids = decoder_inputs(labels, self.network.config.decoder_start_token_id)
        states = self._embed(decoder, previous_ids, target)  # [target tokens, width]
        for layer in decoder.layers:
            mixed = _attention(layer.self_attn, states, states, target, target, causal=True)
            states = layer.self_attn_layer_norm(states + self._drop(mixed))
            mixed = _attention(layer.encoder_attn, states, memory, target, source, causal=False)
            states = self._feed_forward(layer, layer.encoder_attn_layer_norm(states + self._drop(mixed)))

        return self._loss(states, target.pack(labels))

    def _loss(self, states: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        head, bias = self.network.lm_head, self.network.final_logits_bias
        # Logits of one modest size reuse freed memory. A trained head would pay a gradient for each part.
        size = _LOGIT_ROWS if states.is_cpu and not head.weight.requires_grad else len(states)
        parts = zip(states.split(size), labels.split(size), strict=True)
        sums = [summed_loss(head(part).add_(bias), wanted, self.label_smoothing) for part, wanted in parts]
        losses, correct = zip(*sums, strict=True)
        return torch.stack(losses).sum(), torch.stack(correct).sum()

    def _embed(self, stack: Any, token_ids: Tensor, packing: Packing) -> Tensor:
        positions = stack.embed_positions(token_ids, position_ids=packing.places)[0]
        return self._drop(stack.layernorm_embedding(stack.embed_tokens(packing.pack(token_ids)) + positions))

    def _feed_forward(self, layer: Any, states: Tensor) -> Tensor:
        return layer.final_layer_norm(states + self._drop(layer.fc2(layer.activation_fn(layer.fc1(states)))))

    def _drop(self, states: Tensor) -> Tensor:
        if not (self.training and self.dropout and states.is_cpu) or states.numel() % 4:
            return F.dropout(states, self.dropout, self.training)
        # A CPU draws random numbers one by one, so each is cut into four.
        draws = torch.empty(states.numel() // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws.view_as(states) >= int(self.dropout * 2**16) - 2**15
        return states * kept.to(states.dtype).div_(1 - self.dropout)


def _attention(
    block: Any, states: Tensor, context: Tensor, queries: Packing, keys: Packing, causal: bool
) -> Tensor:
    query, key, value = block.q_proj(states), block.k_proj(context), block.v_proj(context)
    layout = (block.num_heads, queries, keys, causal)
    if isinstance(block.q_proj, FrozenLinear) and block.q_proj.suits_bf16(states):
        return block.out_proj(
            attend_row_by_row(query.bfloat16(), key.bfloat16(), value.bfloat16(), *layout).float()
        )
    return block.out_proj(attend(query, key, value, *layout))


def set_dropout(network: nn.Module, rate: float) -> None:
    """transformers keeps a rate either in a Dropout module or in a plain attribute."""
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate
        for name in ("dropout", "activation_dropout", "attention_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, rate)

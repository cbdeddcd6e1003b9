"""Padded batches, and the layers that the recurrent networks share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scibrief.summarizers.recurrent.words import PAD


def padded(rows: Sequence[Sequence[int]], padding: int = PAD) -> Tensor:
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=padding)


def reverse_rows(states: Tensor, lengths: Tensor) -> Tensor:
    """Each row of [rows, places, width] backwards, with its padding still at the end."""
    places = torch.arange(states.shape[1], device=states.device)
    mirrored = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
    row_starts = torch.arange(len(states), device=states.device)[:, None] * states.shape[1]
    return states.flatten(0, 1).index_select(0, (row_starts + mirrored).flatten()).view_as(states)


class BiLstm(nn.Module):
    """Two plain LSTMs: on a CPU, a bidirectional one over packed sequences misses oneDNN's kernel."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The states [rows, places, 2 hidden], and each direction's last one, [rows, 2 hidden]."""
        ahead, back = self.forwards(inputs)[0], self.backwards(reverse_rows(inputs, lengths))[0]
        last = (torch.arange(len(inputs), device=inputs.device), lengths - 1)
        return torch.cat([ahead, reverse_rows(back, lengths)], 2), torch.cat([ahead[last], back[last]], 1)

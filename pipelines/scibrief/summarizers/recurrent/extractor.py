"""The extractor of Chen and Bansal (2018): it points at an article's sentences, one after another.

An article is a table of word ids, [rows, words]. Row 0 is its heading, which is read and never chosen, so
choice 0 is free to mean stop.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scibrief.summarizers.recurrent.architecture import RlEaArchitecture
from scibrief.summarizers.recurrent.layers import BiLstm, padded
from scibrief.summarizers.recurrent.words import PAD

STOP = 0
NO_CHOICE = -1  # pads a list of choices

_WINDOWS = (3, 4, 5)


class Reading(NamedTuple):
    states: Tensor  # [articles, rows, 2 hidden]
    is_row: Tensor  # [articles, rows]


def article_tables(articles: Sequence[Sequence[Sequence[int]]]) -> Tensor:
    """[articles, rows, words]."""
    rows = padded([row for article in articles for row in article])
    tables = list(rows.split([len(article) for article in articles]))
    return nn.utils.rnn.pad_sequence(tables, batch_first=True, padding_value=PAD)


class Scorer(nn.Module):
    """Additive attention."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.key, self.query = nn.Linear(2 * hidden, hidden, bias=False), nn.Linear(hidden, hidden)
        self.energy = nn.Linear(hidden, 1, bias=False)

    def forward(self, queries: Tensor, states: Tensor) -> Tensor:
        """[articles, steps, rows]."""
        return self.energy((self.key(states)[:, None] + self.query(queries)[:, :, None]).tanh())[..., 0]


class Glimpser(nn.Module):
    """An LSTM over the sentences chosen so far, and a look at the whole article with its output."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.first_input = nn.Parameter(torch.zeros(2 * hidden))
        self.lstm, self.look = nn.LSTM(2 * hidden, hidden, batch_first=True), Scorer(hidden)

    def forward(self, reading: Reading, chosen: Tensor) -> Tensor:
        """What is seen before each of the choices, and after the last: [articles, choices + 1, hidden]."""
        states = reading.states
        inputs = states.take_along_dim(chosen.clamp(min=0)[:, :, None], 1)
        outputs, _ = self.lstm(torch.cat([self.first_input.expand(len(states), 1, -1), inputs], 1))
        attention = self.look(outputs, states).masked_fill(~reading.is_row[:, None], -torch.inf).softmax(2)
        return outputs + attention @ self.look.key(states)


class Extractor(nn.Module):
    def __init__(self, vocabulary: int, shape: RlEaArchitecture, dropout: float = 0.0) -> None:
        super().__init__()
        self.drop = nn.Dropout(dropout)
        self.embeddings = nn.Embedding(vocabulary, shape.embedding)
        self.windows = nn.ModuleList(nn.Conv1d(shape.embedding, shape.filters, size) for size in _WINDOWS)
        self.encoder = BiLstm(len(_WINDOWS) * shape.filters, shape.hidden)
        self.glimpser, self.pointer = Glimpser(shape.hidden), Scorer(shape.hidden)
        self.stop = nn.Parameter(torch.zeros(2 * shape.hidden))

    def read(self, tables: Tensor) -> Reading:
        is_row = tables[:, :, 0] != PAD
        sentences = self._encode_sentences(tables[is_row])
        inputs = sentences.new_zeros(*is_row.shape, sentences.shape[1]).index_put((is_row,), sentences)
        return Reading(self.drop(self.encoder(inputs, is_row.sum(1))[0]), is_row)

    def _encode_sentences(self, ids: Tensor) -> Tensor:
        """A window starts at each word, and sees zeros beyond the sentence's end."""
        is_word = (ids != PAD)[:, None]
        embedded = self.drop(self.embeddings(ids)).transpose(1, 2) * is_word
        features = [
            (window(nn.functional.pad(embedded, (0, size - 1))).relu() * is_word).max(2).values
            for size, window in zip(_WINDOWS, self.windows, strict=True)
        ]
        return self.drop(torch.cat(features, 1))

    def log_probs(self, reading: Reading, chosen: Tensor, can_stop: bool = True) -> Tensor:
        """Of each choice, before each of `chosen` and after the last: [articles, choices + 1, rows]."""
        states, is_row = reading
        options = torch.cat([self.stop.expand(len(states), 1, -1), states[:, 1:]], 1)
        scores = self.pointer(self.glimpser(reading, chosen), options).float()
        is_chosen = chosen[:, :, None] == torch.arange(states.shape[1], device=states.device)
        allowed = is_row[:, None] & (nn.functional.pad(is_chosen.cumsum(1), (0, 0, 1, 0)) == 0)
        # A summary has one sentence at least, and ends when none is left.
        allowed[:, :, STOP] = ~allowed[:, :, 1:].any(2)
        allowed[:, 1:, STOP] |= can_stop
        return scores.masked_fill(~allowed, -torch.inf).log_softmax(2)

    @torch.no_grad()
    def choose(self, reading: Reading, most: int, sample: bool = False) -> Tensor:
        """[articles, choices]: rows, then STOP unless `most` rows were chosen, then NO_CHOICE."""
        chosen = reading.is_row.new_zeros(len(reading.states), 0, dtype=torch.long)
        for _ in range(most):
            log_probs = self.log_probs(reading, chosen)[:, -1]
            choice = log_probs.exp().multinomial(1) if sample else log_probs.argmax(1, keepdim=True)
            has_stopped = (chosen == STOP).any(1, keepdim=True)
            if has_stopped.all():
                break
            chosen = torch.cat([chosen, choice.masked_fill(has_stopped, NO_CHOICE)], 1)
        return chosen

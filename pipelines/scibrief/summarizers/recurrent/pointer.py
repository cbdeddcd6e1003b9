"""The pointer-generator network of See, Liu and Manning (2017).

An id beyond the vocabulary is a word of the source alone. It is read as unknown, and can only be copied.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from scibrief.summarizers.recurrent.architecture import PgnArchitecture
from scibrief.summarizers.recurrent.layers import BiLstm
from scibrief.summarizers.recurrent.words import PAD, UNKNOWN

_FIRST_PULL = 4.0  # in logits: about a third of the attention over a hundred places


class Memory(NamedTuple):
    """The encoded sources. Each field begins [sources, places]."""

    ids: Tensor
    states: Tensor
    keys: Tensor
    mask: Tensor  # 0 for a token, and minus infinity for padding


class State(NamedTuple):
    """The decoder after a step. Each field is [sources, beams, ...]."""

    hidden: Tensor
    cell: Tensor
    attention: Tensor
    attended: Tensor
    coverage: Tensor  # the attention of all earlier steps, summed


class PointerGenerator(nn.Module):
    def __init__(self, vocabulary: int, shape: PgnArchitecture, dropout: float = 0.0) -> None:
        super().__init__()
        embedding, hidden, context = shape.embedding, shape.hidden, shape.context
        self.shape, self.drop = shape, nn.Dropout(dropout)
        self.embeddings = nn.Embedding(vocabulary, embedding)
        if context:
            self.context_mix = nn.Parameter(torch.zeros(context.layers))
            self.context_norm = nn.LayerNorm(context.width)
        self.encoder = BiLstm(embedding + (context.width if context else 0), hidden)
        self.first_state = nn.Linear(2 * hidden, 2 * hidden)
        self.decoder = nn.LSTMCell(embedding + 2 * hidden, hidden)
        self.key = nn.Linear(2 * hidden, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden)
        self.covered = nn.Parameter(torch.zeros(hidden), requires_grad=shape.coverage)
        self.energy = nn.Parameter(torch.randn(hidden) / hidden**0.5)
        if shape.follow:
            self.follow = nn.Linear(hidden, 1)
            nn.init.constant_(self.follow.bias, _FIRST_PULL)
        self.switch = nn.Linear(3 * hidden + embedding, 1)
        self.output = nn.Sequential(nn.Linear(3 * hidden, hidden), self.drop, nn.Linear(hidden, vocabulary))

    def embed(self, ids: Tensor) -> Tensor:
        return self.drop(self.embeddings(ids.masked_fill(ids >= self.embeddings.num_embeddings, UNKNOWN)))

    def encode(self, ids: Tensor, context: Tensor | None = None) -> tuple[Memory, State]:
        """`context` is the frozen encoder's layers, [layers, sources, places, width]."""
        inputs, is_padding = self.embed(ids), ids == PAD
        if context is not None:
            mixed = torch.tensordot(self.context_mix.softmax(0), context.to(inputs), 1)
            inputs = torch.cat([inputs, self.drop(self.context_norm(mixed))], 2)
        states, last = self.encoder(inputs, (~is_padding).sum(1))
        mask = states.new_zeros(ids.shape).masked_fill(is_padding, -torch.inf)
        hidden, cell = self.first_state(last).tanh()[:, None].chunk(2, 2)
        unattended = states.new_zeros(len(ids), 1, ids.shape[1])
        first = State(hidden, cell, unattended, torch.zeros_like(last)[:, None], unattended)
        return Memory(ids, states, self.key(states), mask), first

    def advance(self, tokens: Tensor, embedded: Tensor, state: State, memory: Memory) -> State:
        """Read one token for each beam, [sources, beams], and attend to the source."""
        inputs = torch.cat([embedded, state.attended], 2).flatten(0, 1)
        hidden, cell = self.decoder(inputs, (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))
        hidden, cell = (part.unflatten(0, embedded.shape[:2]) for part in (hidden, cell))
        coverage = state.coverage + state.attention
        features = memory.keys[:, None] + self.query(hidden)[:, :, None]
        if self.shape.coverage:
            features = features + coverage[..., None] @ self.covered[None]
        scores = features.tanh_() @ self.energy + memory.mask[:, None]
        if self.shape.follow:
            scores = scores + self.follow(hidden) * _places_after(tokens, state.attention, memory.ids)
        attention = scores.softmax(2)
        return State(hidden, cell, attention, attention @ memory.states, coverage)

    def predict(self, embedded: Tensor, state: State) -> tuple[Tensor, Tensor]:
        """The probability, in fp32, of generating each word and of copying each place. They sum to 1."""
        features = torch.cat([state.hidden, state.attended], -1)
        switch = self.switch(torch.cat([features, embedded], -1)).float().sigmoid()
        return switch * self.output(features).float().softmax(-1), (1 - switch) * state.attention.float()


@torch.no_grad()
def _places_after(tokens: Tensor, attention: Tensor, ids: Tensor) -> Tensor:
    """Where each token stands in its source, as far as attention tells them apart, moved on by one."""
    places = (attention + 1e-6) * (ids[:, None] == tokens[:, :, None])
    return nn.functional.pad(places / places.amax(2, keepdim=True).clamp(min=1e-9), (1, -1))


def word_probabilities(generated: Tensor, copied: Tensor, ids: Tensor) -> Tensor:
    """Over the vocabulary, and then each source's own words. `ids` is shaped like `copied`."""
    own_words = max(int(ids.max()) + 1 - generated.shape[-1], 0)
    return nn.functional.pad(generated, (0, own_words)).scatter_add(-1, ids, copied)

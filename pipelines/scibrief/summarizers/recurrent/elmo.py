"""ELMo (Peters et al. 2018): a character CNN and two stacks of projected LSTMs, for inference only."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scibrief.summarizers.recurrent.layers import reverse_rows

# Ids 0 to 255 are bytes.
_SENTENCE_START, _SENTENCE_END, _WORD_START, _WORD_END, _WORD_PADDING = range(256, 261)
_CHARACTERS = 261
_WORDS_AT_ONCE = 512


class _Embedding(BaseModel):
    dim: PositiveInt


class _CharacterOptions(BaseModel):
    embedding: _Embedding
    filters: list[tuple[PositiveInt, PositiveInt]]  # a window's width, and how many filters have it
    n_highway: int
    max_characters_per_token: PositiveInt
    activation: Literal["relu", "tanh"]


class _LstmOptions(BaseModel):
    n_layers: PositiveInt
    dim: PositiveInt
    projection_dim: PositiveInt
    cell_clip: float | None = None
    proj_clip: float | None = None
    use_skip_connections: bool


class ElmoOptions(BaseModel):
    """What matters here of a published options.json. Its other keys are for training."""

    char_cnn: _CharacterOptions
    lstm: _LstmOptions


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.carry, self.transform = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.lerp(x, self.transform(x).relu(), self.carry(x).sigmoid())


class WordEncoder(nn.Module):
    def __init__(self, options: _CharacterOptions, width: int) -> None:
        super().__init__()
        self._options, features = options, sum(count for _, count in options.filters)
        self.characters = nn.Embedding(_CHARACTERS, options.embedding.dim)
        self.filters = nn.ModuleList(
            nn.Conv1d(options.embedding.dim, count, window) for window, count in options.filters
        )
        self.highways = nn.Sequential(*(Highway(features) for _ in range(options.n_highway)))
        self.projection = nn.Linear(features, width)

    def forward(self, spellings: Sequence[Sequence[int]]) -> Tensor:
        """Each spelling is a word's bytes."""
        room = self._options.max_characters_per_token - 2
        rows = [
            [_WORD_START, *spelling[:room], _WORD_END, *[_WORD_PADDING] * (room - len(spelling))]
            for spelling in spellings
        ]
        ids = torch.tensor(rows, device=self.characters.weight.device)
        return torch.cat([self._encode(part) for part in ids.split(_WORDS_AT_ONCE)])

    def _encode(self, ids: Tensor) -> Tensor:
        embedded = self.characters(ids).transpose(1, 2)
        pooled = torch.cat([window(embedded).amax(2) for window in self.filters], 1)
        return self.projection(self.highways(getattr(torch, self._options.activation)(pooled)))


class ProjectedLstm(nn.Module):
    """torch's own can project, but not clip."""

    def __init__(self, options: _LstmOptions) -> None:
        super().__init__()
        self._options = options
        self.from_input = nn.Linear(options.projection_dim, 4 * options.dim)
        self.from_output = nn.Linear(options.projection_dim, 4 * options.dim, bias=False)
        self.projection = nn.Linear(options.dim, options.projection_dim, bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        options, outputs = self._options, []
        output, cell = torch.zeros_like(inputs[:, 0]), inputs.new_zeros(len(inputs), options.dim)
        for gates in self.from_input(inputs).unbind(1):
            admit, candidate, forget, emit = (gates + self.from_output(output)).chunk(4, 1)
            cell = (forget + 1).sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            cell = _clipped(cell, options.cell_clip)
            output = _clipped(self.projection(emit.sigmoid() * cell.tanh()), options.proj_clip)
            outputs.append(output)
        return torch.stack(outputs, 1)


class LanguageModel(nn.Module):
    """One direction."""

    def __init__(self, options: _LstmOptions) -> None:
        super().__init__()
        self._skips = options.use_skip_connections
        self.layers = nn.ModuleList(ProjectedLstm(options) for _ in range(options.n_layers))

    def forward(self, words: Tensor) -> list[Tensor]:
        """The words' own vectors, and then each layer's."""
        states = [words]
        for depth, layer in enumerate(self.layers):
            states.append(layer(states[-1]) + states[-1] if depth and self._skips else layer(states[-1]))
        return states


class Elmo(nn.Module):
    def __init__(self, options: ElmoOptions) -> None:
        super().__init__()
        self.options = options
        self.words = WordEncoder(options.char_cnn, options.lstm.projection_dim)
        self.forwards, self.backwards = LanguageModel(options.lstm), LanguageModel(options.lstm)
        self.requires_grad_(False)

    def forward(self, texts: Sequence[Sequence[str]]) -> Tensor:
        """[layers + 1, texts, words, both directions]. Every text starts from a state of zeros."""
        words = pad_sequence(self.embed(texts), batch_first=True)
        lengths = torch.tensor([len(text) + 2 for text in texts], device=words.device)
        ahead, back = self.forwards(words), self.backwards(reverse_rows(words, lengths))
        back = [reverse_rows(layer, lengths) for layer in back]
        return torch.cat([torch.stack(ahead), torch.stack(back)], 3)[:, :, 1:-1]

    def embed(self, texts: Sequence[Sequence[str]]) -> list[Tensor]:
        """Each text's word vectors, between those of the start and the end."""
        distinct = dict.fromkeys(word for text in texts for word in text)
        vectors = self.words([[_SENTENCE_START], [_SENTENCE_END], *(word.encode() for word in distinct)])
        rows = {word: row for row, word in enumerate(distinct, 2)}
        return [vectors[[0, *(rows[word] for word in text), 1]] for text in texts]


def _clipped(values: Tensor, limit: float | None) -> Tensor:
    return values.clamp(-limit, limit) if limit else values

"""A reward in the search for saying each of an article's keywords once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from scibrief.decoding.beams import pick_beams
from scibrief.decoding.search import Decoder


class Keyword(NamedTuple):
    number: int  # tokens that begin forms of one word share it
    bonus: float  # in nats


class RewardingDecoder:
    """`keywords` are by token, for each article. `token_ids` [articles, columns] is what `decoder` scores."""

    def __init__(
        self, decoder: Decoder, keywords: Sequence[Mapping[int, Keyword]], token_ids: Tensor, beams: int
    ) -> None:
        # The last row is for an article without keywords, and its zeros match the padding.
        tables = [
            torch.tensor([*((token, *word) for token, word in own.items()), (0, 0, 0.0)]) for own in keywords
        ]
        tokens, self._words, bonuses = pad_sequence(tables, batch_first=True).to(token_ids.device).unbind(2)
        is_scored, self._columns = (tokens[:, :, None] == token_ids[:, None]).max(2)
        self._decoder = decoder
        self._left = (bonuses * is_scored)[:, None].repeat(1, beams, 1)  # [articles, beams, keywords]
        self._words = self._words.masked_fill(self._left[:, 0] == 0, -1)

    def step(self, tokens: Tensor) -> Tensor:
        words, columns, left = self._words[:, None], self._columns[:, None], self._left[:, : tokens.shape[1]]
        said = words.masked_fill(columns != tokens[:, :, None], -1).amax(2, keepdim=True)
        left.masked_fill_(words == said, 0)
        return self._decoder.step(tokens).scatter_add_(2, columns.expand_as(left), left)

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        self._decoder.select(articles, parents)
        if articles is not None:
            self._left, self._words, self._columns = (
                part[articles] for part in (self._left, self._words, self._columns)
            )
        self._left.copy_(pick_beams(self._left, parents))

"""A reward in the search for saying each of an article's keywords once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from scibrief.decoding.search import Decoder


class Keyword(NamedTuple):
    number: int  # tokens that begin forms of one word share it
    bonus: float  # in nats


class RewardingDecoder:
    """`keywords` are by token, for each article. `token_ids` [articles, columns] is what `decoder` scores."""

    def __init__(
        self, decoder: Decoder, keywords: Sequence[Mapping[int, Keyword]], token_ids: Tensor
    ) -> None:
        # The last row is for an article without keywords, and its zeros match the padding.
        tables = [
            torch.tensor([*((token, *word) for token, word in own.items()), (0, 0, 0.0)]) for own in keywords
        ]
        tokens, self._words, bonuses = pad_sequence(tables, batch_first=True).to(token_ids.device).unbind(2)
        is_scored, self._columns = (tokens[:, :, None] == token_ids[:, None]).max(2)
        self._decoder, self._left = decoder, (bonuses * is_scored)[:, None]  # [articles, beams, keywords]
        self._words = self._words.masked_fill(self._left[:, 0] == 0, -1)

    def step(self, tokens: Tensor) -> Tensor:
        words = self._words[:, None]
        said = words.where(self._columns[:, None] == tokens[:, :, None], -1).amax(2, keepdim=True)
        self._left = self._left.masked_fill(words == said, 0)
        return self._decoder.step(tokens).scatter_add_(
            2, self._columns[:, None].expand_as(self._left), self._left
        )

    def select(self, articles: Tensor | None, parents: Tensor) -> None:
        self._decoder.select(articles, parents)
        if articles is not None:
            self._left, self._words, self._columns = (
                part[articles] for part in (self._left, self._words, self._columns)
            )
        self._left = self._left.take_along_dim(parents[:, :, None], 1)

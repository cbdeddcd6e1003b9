"""Labelled papers as flat arrays with a row for each (citance, sentence) pair that a method considers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from scibrief.linkage.base import citance_groups
from scibrief.linkage.document import Document, prepare_text
from scibrief.linkage.method import Choice
from scibrief.records import Paper


@dataclass(frozen=True)
class Pairs:
    """Rows are in the order of their citances."""

    citances: np.ndarray  # a number, from 0
    places: np.ndarray  # of the sentence in its document
    features: np.ndarray  # [pairs, columns]

    def __len__(self) -> int:
        return len(self.citances)

    def __getitem__(self, rows: slice | np.ndarray) -> "Pairs":
        return Pairs(self.citances[rows], self.places[rows], self.features[rows])

    @classmethod
    def where(cls, considered: np.ndarray, features: np.ndarray) -> Self:
        """From [citances, sentences] and [citances, sentences, columns]."""
        citances, places = np.nonzero(considered)
        return cls(citances, places, features[considered])

    @classmethod
    def joined(cls, parts: Sequence["Pairs"], first_citances: Sequence[int]) -> Self:
        return cls(
            np.concatenate(
                [part.citances + first for part, first in zip(parts, first_citances, strict=True)]
            ),
            np.concatenate([part.places for part in parts]),
            np.concatenate([part.features for part in parts]),
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: np.ascontiguousarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(**arrays)

    def ranks(self, *keys: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """Each row's rank in its citance, from 0: by the first key, highest first, then by the next.

        Rows that are not `among` the ranked come last of all.
        """
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        citances = self.citances[rows]
        order = np.lexsort([*(-key[rows].astype(float) for key in reversed(keys)), citances])
        ranks = np.full(len(self), np.iinfo(np.int32).max, np.int32)
        ranks[rows[order]] = np.arange(len(rows)) - np.searchsorted(citances, citances)
        return ranks

    def choices(self, picks: "Picks", citance_count: int) -> list[Choice]:
        rows: list[list[int]] = [[] for _ in range(citance_count)]
        for row in sorted(np.flatnonzero(picks.chosen), key=lambda row: -picks.scores[row]):
            rows[self.citances[row]].append(row)
        return [Choice(self.places[own].tolist(), picks.scores[own].tolist()) for own in rows]


@dataclass(frozen=True)
class Picks:
    """A method's answer, with one entry for each pair."""

    chosen: np.ndarray
    scores: np.ndarray


Featurizer = Callable[[Document, Sequence[str]], Pairs]


def pairs_of_paper(paper: Paper, document: Document, featurize: Featurizer) -> Pairs:
    """Numbered by the paper's citances, and computed in the very groups that a Linker would use."""
    texts = [prepare_text(citance.text) for citance in paper.citances]
    by_text = {}
    for group in citance_groups(texts):
        pairs = featurize(document, group)
        for number, text in enumerate(group):
            own = pairs[slice(*np.searchsorted(pairs.citances, [number, number + 1]))]
            by_text[text] = replace(own, citances=own.citances - number)
    numbers = [number for number, text in enumerate(texts) if text]
    return Pairs.joined([by_text[texts[number]] for number in numbers], numbers)

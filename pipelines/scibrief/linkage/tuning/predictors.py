"""What the trials share: from a trial's settings to picks, each fold's made without its own labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from scibrief.linkage.nudt.settings import Ensemble
from scibrief.linkage.nudt.voting import Ballots
from scibrief.linkage.pairs import Pairs, Picks
from scibrief.linkage.ranker.model import Ranker, pick, train_ranker
from scibrief.linkage.tuning.labelled import Key

Point = Mapping[str, Any]  # one trial's settings


class Predictor(Protocol):
    def __call__(self, point: Point, /) -> Picks: ...


@dataclass(frozen=True)
class VotePredictor:
    ballots: Ballots

    def __call__(self, point: Point) -> Picks:
        return self.ballots.elect(Ensemble.model_validate(point))


@dataclass(frozen=True)
class RankerPredictor:
    pairs: Pairs
    key: Key
    _probabilities: dict[tuple[object, ...], np.ndarray] = field(default_factory=dict)

    def __call__(self, point: Point, without: Collection[str] = ()) -> Picks:
        fit = (point["regularization"], *without)
        if fit not in self._probabilities:
            probabilities = self._probabilities[fit] = np.zeros(len(self.pairs))
            for fold in np.unique(self.key.folds):
                rows = self.key.folds == fold
                probabilities[rows] = self.train(point, fold, without).probabilities(self.pairs[rows])
        return pick(self.pairs, self._probabilities[fit], point["threshold"])

    def train(self, point: Point, held_out: int, without: Collection[str] = ()) -> Ranker:
        rows = self.key.training_rows(held_out)
        return train_ranker(self.pairs[rows], self.key.cited[rows], point["regularization"], without)

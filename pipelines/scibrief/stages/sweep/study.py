"""What a kind of linker gives a sweep. Building one does the heavy work, or finds it in the cache."""

from collections.abc import Sequence
from typing import Any, Protocol

from scibrief.linkage.folder import Files
from scibrief.linkage.method import FacetExample, FacetModel
from scibrief.linkage.pairs import Pairs, Picks
from scibrief.linkage.tuning.labelled import Key
from scibrief.linkage.tuning.predictors import Point, Predictor

Axes = dict[str, Sequence[float]]  # a heat map's two settings: the rows', then the columns'


class Study(Protocol):
    pairs: Pairs
    key: Key
    identity: str  # changes whenever the predictor's answers might

    @property
    def predictor(self) -> Predictor: ...

    def settings(self) -> dict[str, Any]:
        """For the manifest."""

    def yardsticks(self, best: Point) -> dict[str, Picks]:
        """What the report shows beside the selected linker."""

    def heat_maps(self, best: Point) -> dict[str, tuple[Point, Axes]]:
        """By title: the settings that stay fixed, and those that vary."""

    def train_facets(self, examples: Sequence[FacetExample]) -> FacetModel: ...

    def files(self, best: Point, facets: FacetModel) -> Files:
        """What was learned from all training papers."""

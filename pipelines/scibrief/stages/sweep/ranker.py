"""The study of a ranker. The encoders read each paper once; a trial only refits the weights."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from scibrief.linkage.folder import Files, json_file
from scibrief.linkage.method import FacetExample, FacetModel
from scibrief.linkage.neural.sources import encoder_memory_bytes, resolve_encoders
from scibrief.linkage.pairs import Featurizer, Picks
from scibrief.linkage.ranker.facets import FacetWeights, train_facet_weights
from scibrief.linkage.ranker.features import COLUMNS, GROUPS
from scibrief.linkage.ranker.settings import RankerSettings
from scibrief.linkage.tuning.config import SweepConfig
from scibrief.linkage.tuning.labelled import TEST, LabelledPapers
from scibrief.linkage.tuning.predictors import Point, RankerPredictor
from scibrief.model_info import ModelInfo
from scibrief.stages.sweep.data import compute_pairs
from scibrief.stages.sweep.folder import Cache
from scibrief.stages.sweep.study import Axes


class RankerStudy:
    def __init__(
        self, config: SweepConfig, settings: RankerSettings, data: LabelledPapers, cache: Cache
    ) -> None:
        self._config, self._settings, self._encoders = config, settings, resolve_encoders(settings)
        versions = [encoder.fingerprint() for encoder in self._encoders]
        entry = cache.entry("features", data.hash, settings.model_dump(), versions, COLUMNS)
        needs = ModelInfo("ranker", "", True, encoder_memory_bytes(self._encoders))
        self.pairs = compute_pairs(data, partial(_load, settings), needs, entry, cache.start_ray)
        self.key = data.key(self.pairs)
        self.identity = entry.name
        self.predictor = RankerPredictor(self.pairs, self.key)

    def settings(self) -> dict[str, Any]:
        """A hub model is pinned to its commit, and a folder is named so that it is found from anywhere."""
        return self._settings.model_dump() | {
            role: {
                "name": encoder.name if encoder.revision or "://" in encoder.name else str(encoder.folder),
                "revision": encoder.revision,
            }
            for role, encoder in zip(("sentence_encoder", "cross_encoder"), self._encoders, strict=False)
        }

    def yardsticks(self, best: Point) -> dict[str, Picks]:
        return {
            f"Without {group}": self.predictor(best, without=columns)
            for group, columns in GROUPS.items()
            if self._settings.cross_encoder or "cross_encoder" not in columns
        }

    def heat_maps(self, best: Point) -> dict[str, tuple[Point, Axes]]:
        return {"The ranker": (best, {name: sorted(set(self._config.search.space[name])) for name in best})}

    def train_facets(self, examples: Sequence[FacetExample]) -> FacetModel:
        return train_facet_weights(examples)

    def files(self, best: Point, facets: FacetModel) -> Files:
        files = {"ranker.json": json_file(self.predictor.train(best, TEST).model_dump())}
        return files | (
            {"facets.json": json_file(facets.model_dump())} if isinstance(facets, FacetWeights) else {}
        )


def _load(settings: RankerSettings, device: str) -> Featurizer:
    from scibrief.linkage.ranker.method import load_features  # the driver needs no torch

    return load_features(settings, device)

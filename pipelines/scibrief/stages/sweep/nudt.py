"""The study of the NUDT systems. Each fold's pool of forests votes once; a trial only counts the votes."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import ray
import safetensors.numpy

from scibrief.errors import ScibriefError
from scibrief.linkage.document import Document
from scibrief.linkage.folder import Files
from scibrief.linkage.method import FacetExample, FacetModel
from scibrief.linkage.nudt.facets import train_facet_forests
from scibrief.linkage.nudt.features import FOREST_COLUMNS, NudtFeatures
from scibrief.linkage.nudt.forests import forest_votes, train_forest
from scibrief.linkage.nudt.method import Nudt
from scibrief.linkage.nudt.settings import SYSTEMS, Ensemble, ForestSettings, NudtSettings
from scibrief.linkage.nudt.storage import dump_estimators, load_forests, load_topics
from scibrief.linkage.nudt.topics import train_topics
from scibrief.linkage.nudt.vectors import WordVectors, train_vectors
from scibrief.linkage.nudt.voting import Ballots
from scibrief.linkage.pairs import Picks
from scibrief.linkage.tuning.config import SweepConfig
from scibrief.linkage.tuning.labelled import TEST, Key, LabelledPapers
from scibrief.linkage.tuning.predictors import Point, VotePredictor
from scibrief.metrics.links.scoring import f1
from scibrief.model_info import ModelInfo
from scibrief.stages.progress import Progress
from scibrief.stages.resumable.location import Location
from scibrief.stages.sweep.data import compute_pairs, open_set, read_set
from scibrief.stages.sweep.folder import Cache
from scibrief.stages.sweep.study import Axes

log = logging.getLogger(__name__)

_FEATURE_MEMORY_BYTES = 2**30
_HEAT_MAP_ROWS = 10


class NudtStudy:
    def __init__(
        self, config: SweepConfig, settings: NudtSettings, data: LabelledPapers, cache: Cache
    ) -> None:
        self._config, self._settings = config, settings
        vectors, topics = _learn_field(config, settings, data, cache)
        self._load_features = partial(_load, vectors, topics, settings)
        features = cache.entry("features", data.hash, topics.name, settings.features.model_dump())
        needs = ModelInfo("nudt", "", False, _FEATURE_MEMORY_BYTES)
        self.pairs = compute_pairs(data, self._load_features, needs, features, cache.start_ray)
        self.key = data.key(self.pairs)

        forests = settings.forests.model_dump(exclude={"pool"})
        self._pools = cache.entry("forests", features.name, forests, data.folds.tolist(), config.seed)
        self._train_pools(data.held_out, cache.start_ray)
        on_test = config.search.select_on == "test"
        votes = np.zeros((settings.forests.pool, len(self.pairs)), bool)
        self._best_first: dict[int, np.ndarray] = {}
        for fold in data.held_out:
            pool = np.stack([self._votes(fold, number) for number in range(settings.forests.pool)])
            judges = (data.folds == TEST) if on_test and fold == TEST else ~np.isin(data.folds, [fold, TEST])
            scores = np.array([f1(self.key.counts(own)[judges].sum(axis=0)) for own in pool])
            self._best_first[fold] = np.argsort(-scores, kind="stable")
            rows = self.key.folds == fold
            votes[:, rows] = pool[:, rows][self._best_first[fold]]
        self.identity = f"{self._pools.name} {settings.forests.pool} {on_test}"
        self.predictor = VotePredictor(Ballots.of(self.pairs, votes))

    def settings(self) -> dict[str, Any]:
        return self._settings.model_dump()

    def yardsticks(self, best: Point) -> dict[str, Picks]:
        ballots, pool = self.predictor.ballots, self._settings.forests.pool
        return {name: ballots.elect(system) for name, system in SYSTEMS.items() if system.forests <= pool} | {
            "BM25, top two": ballots.top("bm25", 2),
            "VSM, top two": ballots.top("vsm", 2),
            "Language model, top five": ballots.top("elm", 5),
        }

    def heat_maps(self, best: Point) -> dict[str, tuple[Point, Axes]]:
        pool = self._settings.forests.pool
        sizes = sorted({*range(pool, 0, -max(pool // _HEAT_MAP_ROWS, 1)), best["forests"]})
        axes: Axes = {"forests": sizes, "threshold": range(1, pool + 1)}
        return {"The best trial's second layer": (best, axes), "Layer 1 alone": ({}, axes)}

    def train_facets(self, examples: Sequence[FacetExample]) -> FacetModel:
        return train_facet_forests(examples, self._config.seed)

    def files(self, best: Point, facets: FacetModel) -> Files:
        ensemble = Ensemble.model_validate(best)
        stored = [self._file(TEST, number, "skops") for number in self._best_first[TEST][: ensemble.forests]]
        forests = [load_forests(_content(file), FOREST_COLUMNS.stop)[0] for file in stored]
        return Nudt(self._load_features("cpu"), forests, ensemble, facets).files()

    def _train_pools(self, folds: Sequence[int], start_ray: Callable[[], None]) -> None:
        self._pools.make_folder()
        done = set(self._pools.names())
        wanted = [(fold, number) for fold in folds for number in range(self._settings.forests.pool)]
        missing = [forest for forest in wanted if self._file(*forest, "votes").name not in done]
        if not missing:
            return
        start_ray()
        shared = ray.put(self.pairs.features), ray.put(self.key)
        task = ray.remote(_train_and_vote)
        running = {
            task.remote(*shared, self._settings.forests, fold, self._config.seed + number): (fold, number)
            for fold, number in missing
        }
        with Progress("Forests", len(wanted), "forests", completed=len(wanted) - len(missing)) as progress:
            while running:
                [finished], _ = ray.wait(list(running))
                try:
                    files = ray.get(finished)
                except ray.exceptions.RayError as error:
                    for other in running:
                        ray.cancel(other)
                    cause = getattr(error, "cause", None) or error
                    raise ScibriefError(f"a forest could not be trained: {cause}") from None
                forest = running.pop(finished)
                for suffix, content in files.items():
                    self._file(*forest, suffix).write(content)
                progress.advance()

    def _votes(self, fold: int, number: int) -> np.ndarray:
        bits = np.frombuffer(_content(self._file(fold, number, "votes")), np.uint8)
        return np.unpackbits(bits, count=len(self.pairs)).astype(bool)

    def _file(self, fold: int, number: int, suffix: str) -> Location:
        return self._pools / f"{'all' if fold == TEST else fold}-{number}.{suffix}"


def _train_and_vote(features: np.ndarray, key: Key, settings: ForestSettings, fold: int, seed: int) -> Files:
    """By suffix. The votes come last, since their file marks the forest as done."""
    rows = key.training_rows(fold)
    forest = train_forest(features[rows], key.cited[rows], settings, seed)
    kept = {"skops": dump_estimators([forest])} if fold == TEST else {}
    return kept | {"votes": np.packbits(forest_votes(forest, features)).tobytes()}


def _learn_field(
    config: SweepConfig, settings: NudtSettings, data: LabelledPapers, store: Cache
) -> tuple[Location, Location]:
    """The files of the word vectors and of the topics. Neither sees a label, so all folds share them."""
    corpus = config.data.corpus
    text: object = data.hash
    if corpus:
        text = [
            corpus.only,
            corpus.without,
            [[file.uri, file.size, file.modified_ns] for file in open_set(corpus).files],
        ]

    @cache
    def documents() -> list[Document]:
        if corpus:
            return [Document.of(paper) for paper in read_set(corpus, "corpus")]
        return [document for document, fold in zip(data.documents, data.folds, strict=True) if fold != TEST]

    vectors = store.entry("vectors", text, settings.vectors.model_dump(), config.seed)
    if not vectors.exists():
        log.info("Training word2vec on %s papers", f"{len(documents()):,}")
        sentences = [words for document in documents() for words in document.words]
        vectors.write(
            safetensors.numpy.save(train_vectors(sentences, settings.vectors, config.seed).to_arrays())
        )
    topics = store.entry("topics", vectors.name, settings.topics.model_dump())
    if not topics.exists():
        sections = [words for document in documents() for words in document.section_words]
        topics.write(
            dump_estimators(train_topics(sections, _vectors(vectors).numbers, settings.topics, config.seed))
        )
    return vectors, topics


def _load(vectors: Location, topics: Location, settings: NudtSettings, device: str) -> NudtFeatures:
    return NudtFeatures(_vectors(vectors), load_topics(_content(topics)), settings.features)


def _vectors(file: Location) -> WordVectors:
    return WordVectors.from_arrays(safetensors.numpy.load(_content(file)))


def _content(file: Location) -> bytes:
    if (content := file.read()) is None:
        raise ScibriefError(f"{file} is missing: delete the sweep's cache, and run it again")
    return content

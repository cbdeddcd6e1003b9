"""The paper's facets: a forest each for four of them, and a rule that leaves Hypothesis for the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from scibrief.linkage.document import Document
from scibrief.linkage.method import FacetExample
from scibrief.records import Facet

LEARNED: tuple[Facet, ...] = ("Aim", "Implication", "Method", "Result")
FEATURE_COUNT = len(LEARNED) + 3

_BAG_WORDS = 100
_TREES = 50
_SURE, _POSSIBLE = 0.5, 0.2

Bags = dict[Facet, dict[str, float]]  # each a unit vector over its facet's most frequent words


@dataclass(frozen=True)
class FacetForests:
    bags: Bags
    forests: dict[Facet, RandomForestClassifier]

    def __call__(self, document: Document, citance: str, places: Sequence[int]) -> tuple[Facet, ...]:
        rows = _features(self.bags, document, places)
        return facet_rule({facet: _probability(forest, rows) for facet, forest in self.forests.items()})


def facet_rule(probabilities: dict[Facet, float]) -> tuple[Facet, ...]:
    if sure := tuple(facet for facet, probability in probabilities.items() if probability > _SURE):
        return sure
    return ("Method",) if max(probabilities.values()) > _POSSIBLE else ("Hypothesis",)


def train_facet_forests(examples: Sequence[FacetExample], seed: int) -> FacetForests:
    bags = {facet: _bag([example for example in examples if facet in example.facets]) for facet in LEARNED}
    rows = np.concatenate([_features(bags, example.document, example.places) for example in examples])
    forests = {
        facet: RandomForestClassifier(_TREES, min_samples_leaf=3, random_state=seed).fit(
            rows, [facet in example.facets for example in examples for _ in example.places]
        )
        for facet in LEARNED
    }
    return FacetForests(bags, forests)


def _bag(examples: Sequence[FacetExample]) -> dict[str, float]:
    counts = Counter(word for one in examples for place in one.places for word in one.document.words[place])
    return _unit(dict(counts.most_common(_BAG_WORDS)))


def _unit(counts: dict[str, int]) -> dict[str, float]:
    norm = sum(count**2 for count in counts.values()) ** 0.5
    return {word: count / norm for word, count in counts.items()}


def _features(bags: Bags, document: Document, places: Sequence[int]) -> np.ndarray:
    rows = []
    for place in places:
        words = _unit(Counter(document.words[place]))
        cosines = [
            sum(weight * bags[facet].get(word, 0) for word, weight in words.items()) for facet in LEARNED
        ]
        digits = sum(map(str.isdigit, document.texts[place]))
        in_section = document.places_in_section[place] / document.section_lengths[place]
        rows.append([*cosines, digits, in_section, place / len(document)])
    return np.array(rows, np.float32)


def _probability(forest: RandomForestClassifier, rows: np.ndarray) -> float:
    """The mean over the sentences. Tree by tree, since any call of a forest costs milliseconds."""
    shares = np.mean(
        [tree.predict_proba(rows, check_input=False) for tree in forest.estimators_], axis=(0, 1)
    )
    return float(shares @ forest.classes_)

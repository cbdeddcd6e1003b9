"""The baselines `bm25` and `vsm`: the two best sentences by shared words."""

from collections.abc import Callable, Sequence

import numpy as np

from scibrief.linkage.document import Document
from scibrief.linkage.method import Choice, FacetModel, always_method
from scibrief.linkage.rankers import Words, best_places, bm25, tfidf_cosine
from scibrief.linkage.words import content_words

_RANKERS: dict[str, Callable[[Words, Words], np.ndarray]] = {"bm25": bm25, "vsm": tfidf_cosine}


class Lexical:
    def __init__(self, ranker: str, top: int = 2) -> None:
        self._ranker, self._top = ranker, top
        self.facets: FacetModel = always_method

    def choose(self, document: Document, citances: Sequence[str]) -> list[Choice]:
        choices = []
        for scores in _RANKERS[self._ranker]([*map(content_words, citances)], document.words):
            places = best_places(scores, document.candidates & (scores > 0), self._top)
            choices.append(Choice(places, scores[places].tolist()))
        return choices

"""A sweep's papers in their folds, and the scoring of picks against their labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from scibrief.errors import ScibriefError
from scibrief.identity import stable_hash
from scibrief.linkage.base import Unlinkable, linkable_document
from scibrief.linkage.document import Document, prepare_text
from scibrief.linkage.method import FacetExample
from scibrief.linkage.pairs import Pairs, Picks
from scibrief.records import Paper

TEST = -1  # the fold of the test papers. What is held out from it is trained on all training papers.


class LabelledPapers:
    """Papers that share an id share a fold."""

    def __init__(self, train: Sequence[Paper], test: Sequence[Paper], folds: int, seed: int) -> None:
        ids = sorted({paper.id for paper in train}, key=lambda id: stable_hash([seed, id]))
        if len(ids) < folds:
            raise ScibriefError(f"{folds} folds need as many labelled papers, and data.train has {len(ids)}")
        fold_of = {id: place % folds for place, id in enumerate(ids)}
        self.papers = [*train, *test]
        self.folds = np.array([fold_of[paper.id] for paper in train] + [TEST] * len(test))
        self.held_out = [*range(folds), TEST]
        self.documents = [_document(paper) for paper in self.papers]
        self.first_citances = np.cumsum([0, *(len(paper.citances) for paper in self.papers)]).tolist()
        self.hash = stable_hash(
            [[asdict(paper) | {"source": None} for paper in part] for part in (train, test)]
        )

    def key(self, pairs: Pairs) -> "Key":
        gold = [
            set(document.places_of(citance.gold_sentence_ids))
            for paper, document in zip(self.papers, self.documents, strict=True)
            for citance in paper.citances
        ]
        papers = np.searchsorted(self.first_citances, pairs.citances, side="right") - 1
        places = zip(pairs.citances.tolist(), pairs.places.tolist(), strict=True)
        totals = [sum(len(set(one.gold_sentence_ids)) for one in paper.citances) for paper in self.papers]
        labelled = np.array([bool(one.gold_sentence_ids) for paper in self.papers for one in paper.citances])
        return Key(
            cited=np.array([place in gold[citance] for citance, place in places], bool),
            labelled=labelled[pairs.citances],
            papers=papers,
            folds=self.folds[papers],
            gold_counts=np.array(totals),
        )

    def facet_examples(self, held_out: int) -> list[FacetExample]:
        return [
            FacetExample(document, prepare_text(citance.text), places, citance.gold_facets)
            for paper, document, fold in zip(self.papers, self.documents, self.folds, strict=True)
            if fold not in (held_out, TEST)
            for citance in paper.citances
            if citance.gold_facets and (places := document.places_of(citance.gold_sentence_ids))
        ]


@dataclass(frozen=True)
class Key:
    """The answer key. All but `gold_counts` have one entry for each pair."""

    cited: np.ndarray
    labelled: np.ndarray  # whether its citance has gold sentences at all
    papers: np.ndarray
    folds: np.ndarray
    gold_counts: np.ndarray  # for each paper, also of sentences that are in no pair

    def training_rows(self, held_out: int) -> np.ndarray:
        return np.asarray(self.labelled & (self.folds != held_out) & (self.folds != TEST))

    def counts(self, chosen: np.ndarray) -> np.ndarray:
        """[papers, (right, answered, gold)]."""
        right, answered = (
            np.bincount(self.papers[chosen & mask], minlength=len(self.gold_counts))
            for mask in (self.cited, self.labelled)
        )
        return np.stack([right, answered, self.gold_counts], axis=1)

    def by_fold(self, picks: dict[int, Picks]) -> Picks:
        """Each fold's pairs as its own picks have them."""
        masks = [self.folds == fold for fold in picks]
        return Picks(
            np.select(masks, [one.chosen for one in picks.values()], False),
            np.select(masks, [one.scores for one in picks.values()]),
        )


def _document(paper: Paper) -> Document:
    try:
        return linkable_document(paper)
    except Unlinkable as problem:
        raise ScibriefError(f"{paper.source}: {problem.args[-1]}; leave it out with `without`") from None

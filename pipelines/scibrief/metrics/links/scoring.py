"""The shared task's counts. Tables have one row for each paper, so that papers can be resampled."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scibrief.linkage.method import FACETS
from scibrief.records import Citance, Facet, Link, Paper

# `clscisumm-2018` is that year's script, which keeps only the last citance from each citing paper.
Rule = Literal["every-citance", "clscisumm-2018"]
Counts = tuple[int, int, int]  # right, answered, gold


@dataclass(frozen=True, slots=True)
class Answers:
    """One system's, for one Paper."""

    links: Sequence[Link]
    facets_of_gold: Sequence[Sequence[Facet]]  # given the right sentences
    digest: str


def scored_citances(paper: Paper, rule: Rule) -> list[int]:
    """The places of those that have gold sentences."""
    labelled = [place for place, citance in enumerate(paper.citances) if citance.gold_sentence_ids]
    if rule == "every-citance":
        return labelled
    return sorted({paper.citances[place].citing_paper_id or place: place for place in labelled}.values())


def sentence_counts(citance: Citance, answers: Answers, place: int) -> Counts:
    """Task 1A."""
    return _compare(answers.links[place].sentence_ids, citance.gold_sentence_ids)


def facet_counts(citance: Citance, answers: Answers, place: int) -> Counts:
    """Task 1B. Where no sentence is right the gold facets are missed, and the answer does not count."""
    is_comparable = citance.gold_facets and sentence_counts(citance, answers, place)[0]
    return _compare(answers.links[place].facets if is_comparable else (), citance.gold_facets)


def given_sentence_counts(facets: Collection[Facet]) -> Callable[[Citance, Answers, int], Counts]:
    """Of these facets alone, for a system that was given the right sentences."""

    def count(citance: Citance, answers: Answers, place: int) -> Counts:
        answered = answers.facets_of_gold[place] if citance.gold_facets else ()
        return _compare(set(answered) & set(facets), set(citance.gold_facets) & set(facets))

    return count


def _compare(answered: Collection[object], gold: Collection[object]) -> Counts:
    return len(set(answered) & set(gold)), len(set(answered)), len(set(gold))


class Scorer:
    """A Paper is a gold file. Those that share an id, as several annotators' do, share a row."""

    def __init__(self, papers: Sequence[Paper], rule: Rule) -> None:
        self.papers = papers
        self.ids = list(dict.fromkeys(paper.id for paper in papers))
        self.places = [scored_citances(paper, rule) for paper in papers]
        self._rows = {id: row for row, id in enumerate(self.ids)}

    def citances(self) -> Iterator[Citance]:
        for paper, places in zip(self.papers, self.places, strict=True):
            yield from (paper.citances[place] for place in places)

    def table(
        self, answers: Sequence[Answers], count: Callable[[Citance, Answers, int], Counts]
    ) -> np.ndarray:
        """Columns: the three counts; then precision and recall summed over gold files, and their number."""
        table = np.zeros((len(self.ids), 6))
        for paper, places, own in zip(self.papers, self.places, answers, strict=True):
            counts = np.reshape([count(paper.citances[place], own, place) for place in places], (-1, 3))
            right, answered, gold = counts.sum(axis=0)
            per_file = [ratio(right, answered), ratio(right, gold), 1] if gold else [0, 0, 0]
            table[self._rows[paper.id]] += [right, answered, gold, *per_file]
        return table

    def facet_table(self, answers: Sequence[Answers]) -> np.ndarray:
        """The three counts of each of FACETS in turn, given the right sentences."""
        return np.hstack([self.table(answers, given_sentence_counts([facet]))[:, :3] for facet in FACETS])


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.asarray(part / np.where(whole > 0, whole, 1))


def f1(counts: np.ndarray) -> np.ndarray:
    """Of counts along the last axis."""
    return ratio(2 * counts[..., 0], counts[..., 1] + counts[..., 2])


def micro(totals: np.ndarray) -> dict[str, np.ndarray]:
    """`totals` is the sum, or the mean, of a table's rows."""
    right, answered, gold = np.moveaxis(totals[..., :3], -1, 0)
    return {"precision": ratio(right, answered), "recall": ratio(right, gold), "f1": f1(totals)}


def macro(totals: np.ndarray) -> dict[str, np.ndarray]:
    """F1 comes from the mean precision and the mean recall of the gold files."""
    precision, recall = (ratio(totals[..., column], totals[..., 5]) for column in (3, 4))
    return {"precision": precision, "recall": recall, "f1": ratio(2 * precision * recall, precision + recall)}


def by_facet(totals: np.ndarray) -> dict[str, np.ndarray]:
    """F1 from a facet table. The macro F1 is the mean over the facets that the gold labels have."""
    counts = totals.reshape(*totals.shape[:-1], len(FACETS), 3)
    scores, occurs = f1(counts), counts[..., 2] > 0
    return {
        "micro": f1(counts.sum(axis=-2)),
        "macro": ratio((scores * occurs).sum(axis=-1), occurs.sum(axis=-1)),
        **{facet: scores[..., place] for place, facet in enumerate(FACETS)},
    }

"""From finished trials to the reports, the table of trials and the heat maps."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np
from pydantic import ValidationError

from scibrief.linkage.base import facets_of_gold, link_fields
from scibrief.linkage.digest import make_digest
from scibrief.linkage.document import prepare_text
from scibrief.linkage.method import FacetModel, always_method
from scibrief.linkage.pairs import Picks
from scibrief.linkage.tuning.labelled import TEST, LabelledPapers
from scibrief.linkage.tuning.predictors import Point
from scibrief.metrics.links.html import HeatMap
from scibrief.metrics.links.report import Report, Run, build_report
from scibrief.metrics.links.scoring import Answers, f1, micro
from scibrief.records import Facet, Link
from scibrief.stages.sweep.study import Study
from scibrief.stages.sweep.trials import Trial

SELECTED = "Selected"


class Results:
    def __init__(self, study: Study, data: LabelledPapers, trials: Sequence[Trial], on_test: bool) -> None:
        self._study, self._data, self._trials = study, data, trials
        self.judges = (data.folds == TEST) == on_test  # the papers that select the best trial
        self.best = self._best(self.judges)
        self.facets: dict[int, FacetModel] = {
            fold: study.train_facets(examples) if (examples := data.facet_examples(fold)) else always_method
            for fold in data.held_out
        }

    def reports(self) -> dict[str, Report]:
        """In cross-validation each fold is scored with the trial that did best on the other folds."""
        data, study = self._data, self._study
        points = {fold: self._best(~np.isin(data.folds, [fold, TEST])).point for fold in data.held_out}
        picks = {fold: study.predictor(point) for fold, point in (points | {TEST: self.best.point}).items()}
        systems = {SELECTED: study.key.by_fold(picks)} | study.yardsticks(self.best.point)
        given = [self._facets_of_gold(paper) for paper in range(len(data.papers))]
        answers = {name: self._answers(name, picks, given) for name, picks in systems.items()}
        parts = {
            "cross_validation": np.flatnonzero(data.folds != TEST),
            "test": np.flatnonzero(data.folds == TEST),
        }
        return {
            part: build_report(
                [data.papers[paper] for paper in papers],
                [Run(name, [own[paper] for paper in papers]) for name, own in answers.items()],
                baseline=SELECTED,
            )
            for part, papers in parts.items()
            if len(papers)
        }

    def table(self) -> bytes:
        """The best trial first. The scores are on the papers that select."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*self.best.point, "precision", "recall", "f1", "milliseconds"])
        for trial in sorted(self._trials, key=lambda trial: -trial.f1(self.judges)):
            scores = micro(trial.counts[self.judges].sum(axis=0)).values()
            cells = [*(f"{score:.4f}" for score in scores), f"{1000 * trial.seconds:.1f}"]
            writer.writerow([*trial.point.values(), *cells])
        return text.getvalue().encode()

    def heat_maps(self) -> list[HeatMap]:
        maps = []
        for title, (fixed, axes) in self._study.heat_maps(self.best.point).items():
            rows, columns = axes.items()
            scores = [
                self._f1({**fixed, **dict(zip(axes, cell, strict=True))}) for cell in product(*axes.values())
            ]
            maps.append(HeatMap(title, rows, columns, np.reshape(scores, (len(rows[1]), -1))))
        return maps

    def _best(self, papers: np.ndarray) -> Trial:
        return max(self._trials, key=lambda trial: trial.f1(papers))

    def _f1(self, point: Point) -> float:
        with suppress(ValidationError):
            return float(
                f1(self._study.key.counts(self._study.predictor(point).chosen)[self.judges].sum(axis=0))
            )
        return np.nan

    def _facets_of_gold(self, paper: int) -> list[tuple[Facet, ...]]:
        data = self._data
        return facets_of_gold(self.facets[data.folds[paper]], data.papers[paper], data.documents[paper])

    def _answers(
        self, name: str, picks: Picks, given: Sequence[Sequence[tuple[Facet, ...]]]
    ) -> list[Answers]:
        """For each paper, as a Linker would give them."""
        data = self._data
        choices = iter(self._study.pairs.choices(picks, data.first_citances[-1]))
        answers = []
        for paper, document, fold, of_gold in zip(
            data.papers, data.documents, data.folds, given, strict=True
        ):
            links = [
                Link(
                    paper_id=paper.id,
                    citance_id=citance.id,
                    linker=name,
                    linker_version="",
                    **link_fields(self.facets[fold], document, prepare_text(citance.text), next(choices)),
                )
                for citance in paper.citances
            ]
            answers.append(Answers(links, of_gold, make_digest(paper.id, links).summary))
        return answers

"""From each system's answers to the figures of report.json, with intervals over papers."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from scibrief.about import package_version
from scibrief.identity import stable_hash
from scibrief.linkage.digest import MAX_WORDS
from scibrief.metrics import intervals
from scibrief.metrics.intervals import Difference, Estimate
from scibrief.metrics.links import scoring
from scibrief.metrics.links.scoring import Answers, Rule, Scorer
from scibrief.metrics.rouge import rouge_2, rouge_settings
from scibrief.records import Paper

FORMAT_VERSION = 1

Scores = dict[str, Estimate]


@dataclass(frozen=True, slots=True)
class Run:
    name: str
    answers: Sequence[Answers]  # one for each paper
    linker_version: str | None = None
    seen_papers: int = 0  # of those scored, how many its training had the labels of


@dataclass(frozen=True, slots=True)
class System:
    name: str
    linker_version: str | None
    seen_papers: int
    reasons: dict[str, int]  # why citances got no sentences
    failed: int
    sentences_a_citance: float
    sentences: dict[str, Scores]  # Task 1A: micro and macro
    facets: dict[str, Scores] | None  # Task 1B, alike
    facets_given_sentences: Scores | None  # F1: micro, macro over facets, and each facet's
    digests: Scores  # Task 2: ROUGE-2 F1, by the kind of reference
    counts_by_paper: dict[str, list[int]]  # of 1A: right, answered, gold


@dataclass(frozen=True, slots=True)
class Comparison:
    first: str
    second: str
    difference: Difference  # in 1A's micro F1


@dataclass(frozen=True, slots=True)
class Report:
    data: dict[str, Any]
    systems: list[System]
    always_method: Scores | None  # the yardstick of `facets_given_sentences`
    abstract: Scores  # the yardstick of `digests`
    comparisons: list[Comparison]
    baseline: str | None
    settings: dict[str, Any]
    task: str = "links"
    scibrief_version: str = field(default_factory=package_version)

    @property
    def regressions(self) -> list[Comparison]:
        return [
            one
            for one in self.comparisons
            if one.second == self.baseline and one.difference.significant and one.difference.mean < 0
        ]


def build_report(
    papers: Sequence[Paper],
    runs: Sequence[Run],
    rule: Rule = "every-citance",
    baseline: str | None = None,
    excluded: Mapping[str, int] | None = None,
) -> Report:
    """Every system is compared with the baseline if there is one, else with every other."""
    scorer = Scorer(papers, rule)
    citances = list(scorer.citances())
    has_facets = any(citance.gold_facets for citance in citances)
    systems = [_system(scorer, run, has_facets) for run in runs]
    always = [Answers((), [("Method",)] * len(paper.citances), "") for paper in papers]
    content = [
        [paper.id, paper.text, *map(asdict, paper.sentences), *map(asdict, paper.citances)]
        for paper in papers
    ]
    return Report(
        data={
            "papers": len(scorer.ids),
            "gold_files": len(papers),
            "citances": len(citances),
            "unscored_citances": sum(len(paper.citances) for paper in papers) - len(citances),
            "excluded_papers": dict(excluded or {}),
            "hash": stable_hash(content),
        },
        systems=systems,
        always_method=_estimates(scorer.facet_table(always), scoring.by_facet) if has_facets else None,
        abstract=_digest_scores(papers, [_abstract(paper) for paper in papers]),
        comparisons=_comparisons(systems, baseline),
        baseline=baseline,
        settings={
            "scoring": rule,
            "rouge": {
                key: value
                for key, value in rouge_settings().items()
                if key not in ("references", "lcs", "su")
            },
            "statistics": intervals.interval_settings() | {"unit": "paper"},
        },
    )


def citance_rows(papers: Sequence[Paper], runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """Each Link beside its gold labels."""
    for run in runs:
        for paper, answers in zip(papers, run.answers, strict=True):
            for citance, link in zip(paper.citances, answers.links, strict=True):
                gold = {"gold_sentence_ids": citance.gold_sentence_ids, "gold_facets": citance.gold_facets}
                yield asdict(link) | gold


def _system(scorer: Scorer, run: Run, has_facets: bool) -> System:
    links = [
        own.links[place] for own, places in zip(run.answers, scorer.places, strict=True) for place in places
    ]
    sentences = scorer.table(run.answers, scoring.sentence_counts)
    return System(
        name=run.name,
        linker_version=run.linker_version,
        seen_papers=run.seen_papers,
        reasons=dict(Counter(link.reason for link in links if link.reason).most_common()),
        failed=sum(link.status == "failed" for link in links),
        sentences_a_citance=float(np.mean([len(link.sentence_ids) for link in links])),
        sentences=_micro_and_macro(sentences),
        facets=_micro_and_macro(scorer.table(run.answers, scoring.facet_counts)) if has_facets else None,
        facets_given_sentences=(
            _estimates(scorer.facet_table(run.answers), scoring.by_facet) if has_facets else None
        ),
        digests=_digest_scores(scorer.papers, [answers.digest for answers in run.answers]),
        counts_by_paper=dict(zip(scorer.ids, sentences[:, :3].astype(int).tolist(), strict=True)),
    )


def _micro_and_macro(table: np.ndarray) -> dict[str, Scores]:
    return {"micro": _estimates(table, scoring.micro), "macro": _estimates(table, scoring.macro)}


def _estimates(table: np.ndarray, measures: Callable[[np.ndarray], dict[str, np.ndarray]]) -> Scores:
    resampled = measures(intervals.resampled_means(table))
    return {name: _estimate(value, resampled[name]) for name, value in measures(table.sum(axis=0)).items()}


def _estimate(value: np.ndarray, resampled: np.ndarray) -> Estimate:
    low, high = np.quantile(resampled, [(1 - intervals.CONFIDENCE) / 2, (1 + intervals.CONFIDENCE) / 2])
    return Estimate(float(value), float(low), float(high))


def _comparisons(systems: Sequence[System], baseline: str | None) -> list[Comparison]:
    counts = {system.name: np.array(list(system.counts_by_paper.values())) for system in systems}
    pairs = (
        [(name, baseline) for name in counts if name != baseline] if baseline else [*combinations(counts, 2)]
    )
    found = [paired_f1(counts[first], counts[second]) for first, second in pairs]
    return [
        Comparison(
            *pair, Difference(**asdict(gap), p_value=p_value, significant=p_value < intervals.SIGNIFICANCE)
        )
        for pair, (gap, _), p_value in zip(pairs, found, intervals.holm([p for _, p in found]), strict=True)
    ]


def paired_f1(first: np.ndarray, second: np.ndarray) -> tuple[Estimate, float]:
    """The gap in micro F1 between two tables of counts, and its two-sided p-value.

    Were the systems alike, each paper's counts would be as likely with the systems swapped.
    """
    resampled = intervals.resampled_means(np.hstack([first, second]))
    gap = scoring.f1(first.sum(axis=0)) - scoring.f1(second.sum(axis=0))
    swaps = np.random.default_rng(intervals.SEED).integers(
        2, size=(intervals.RESAMPLES, len(first)), dtype=np.int8
    )
    moved = swaps @ (second - first)
    by_chance = scoring.f1(first.sum(axis=0) + moved) - scoring.f1(second.sum(axis=0) - moved)
    p_value = ((np.abs(by_chance) >= abs(gap) * (1 - 1e-9)).sum() + 1) / (intervals.RESAMPLES + 1)
    return _estimate(gap, scoring.f1(resampled[:, :3]) - scoring.f1(resampled[:, 3:])), float(p_value)


def _abstract(paper: Paper) -> str:
    sentences = [one.text for one in paper.sentences if one.section.strip().lower() == "abstract"]
    text = paper.reference_summaries.get("abstract") or " ".join(sentences)
    return " ".join(text.split()[:MAX_WORDS])


def _digest_scores(papers: Sequence[Paper], digests: Sequence[str]) -> Scores:
    """From 0 to 100. A paper's first gold file stands for it."""
    by_id: dict[str, dict[str, float]] = {}
    for paper, digest in zip(papers, digests, strict=True):
        references = paper.reference_summaries.items()
        by_id.setdefault(paper.id, {kind: rouge_2(digest, text) for kind, text in references if text})
    kinds = sorted({kind for scores in by_id.values() for kind in scores})
    table = [[scores.get(kind, np.nan) for kind in kinds] for scores in by_id.values()]
    estimates = intervals.estimate_means(table) if kinds else []
    return {kind: estimate for kind, estimate in zip(kinds, estimates, strict=True) if estimate}

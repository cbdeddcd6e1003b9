"""Means by system and by judge, and Wilcoxon tests between systems."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon

from scibrief.metrics.intervals import estimate_means, holm

HIGHEST_RATING = 5
CRITERIA = {
    "grammaticality": "Is the summary correct, fluent English?",
    "informativeness": "Is it free of anything false or misleading?",
    "relevance": "Does it give what matters most in the article?",
    "overall": "Would an editor accept it for the table of contents?",
}


class Rating(NamedTuple):
    judge: str
    system: str
    article: int
    criterion: str
    value: float


@dataclass(frozen=True, slots=True)
class Mean:
    mean: float
    low: float
    high: float
    ratings: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """A two-tailed signed-rank test over the articles that are rated for both systems."""

    criterion: str
    first: str
    second: str
    articles: int
    difference: float  # the mean of first minus second
    statistic: float
    p_value: float
    holm_p_value: float  # corrected over the criterion's pairs of systems


@dataclass(frozen=True, slots=True)
class Scores:
    systems: dict[str, dict[str, Mean | None]]  # by criterion; None without a rating
    judges: dict[str, dict[str, Mean | None]]
    comparisons: list[Comparison]


def score_ratings(ratings: Sequence[Rating], systems: Sequence[str], judges: Sequence[str]) -> Scores:
    return Scores(
        _means(ratings, systems, attrgetter("system")),
        _means(ratings, judges, attrgetter("judge")),
        [one for criterion in CRITERIA for one in _compare(ratings, systems, criterion)],
    )


def _means(
    ratings: Iterable[Rating], names: Sequence[str], name_of: Callable[[Rating], str]
) -> dict[str, dict[str, Mean | None]]:
    values = defaultdict(list)
    for rating in sorted(ratings):  # so that the order of the rows leaves no trace in the intervals
        values[name_of(rating), rating.criterion].append(rating.value)
    return {name: {criterion: _mean(values[name, criterion]) for criterion in CRITERIA} for name in names}


def _mean(values: Sequence[float]) -> Mean | None:
    estimate = estimate_means(np.array(values)[:, None])[0] if values else None
    return Mean(estimate.mean, estimate.low, estimate.high, len(values)) if estimate else None


def _compare(ratings: Iterable[Rating], systems: Sequence[str], criterion: str) -> list[Comparison]:
    values: dict[str, dict[int, float]] = {system: {} for system in systems}
    for rating in ratings:
        if rating.criterion == criterion:
            values[rating.system][rating.article] = rating.value
    gaps = {
        pair: found for pair in combinations(systems, 2) if (found := _gaps(*map(values.__getitem__, pair)))
    }
    tests = [_signed_rank(found) for found in gaps.values()]
    corrected = holm([p_value for _, p_value in tests])
    return [
        Comparison(criterion, *pair, len(found), float(np.mean(found)), *test, holm_p_value)
        for (pair, found), test, holm_p_value in zip(gaps.items(), tests, corrected, strict=True)
    ]


def _gaps(first: Mapping[int, float], second: Mapping[int, float]) -> list[float]:
    # Rounded, so that 4.1 - 3.1 ties with 4 - 3.
    return [round(first[article] - second[article], 9) for article in sorted(first.keys() & second.keys())]


def _signed_rank(gaps: Sequence[float]) -> tuple[float, float]:
    if len(gaps) < 2 or not any(gaps):
        return 0.0, 1.0
    result = wilcoxon(gaps, zero_method="wilcox", alternative="two-sided")
    return float(result.statistic), float(result.pvalue)

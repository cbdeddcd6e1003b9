"""Bootstrap intervals and paired tests over per-example statistics, one row an example."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
RESAMPLES = 2000
SEED = 0


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Difference(Estimate):
    p_value: float
    significant: bool


def resampled_means(values: ArrayLike) -> NDArray[np.float64]:
    """(examples, columns) -> (RESAMPLES, columns). NaN marks a value that is undefined, and is left out."""
    table = np.asarray(values, dtype=float)
    defined = np.isfinite(table).astype(float)
    table = np.nan_to_num(table)
    random, size = np.random.default_rng(SEED), len(table)
    means = []
    for resamples in _in_steps(size):
        drawn = random.integers(size, size=(resamples, size)) + size * np.arange(resamples)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        with np.errstate(invalid="ignore"):
            means.append((weights @ table) / (weights @ defined))
    return np.concatenate(means)


def estimate_means(values: ArrayLike) -> list[Estimate | None]:
    """Each column's mean with its percentile interval, or None where no example defines it."""
    table = np.asarray(values, dtype=float)
    return [
        None if np.isnan(column).all() else _estimate(column, resampled)
        for column, resampled in zip(table.T, resampled_means(table).T, strict=True)
    ]


def paired_differences(first: ArrayLike, second: ArrayLike) -> list[Difference]:
    """`first` minus `second`, column by column, for two systems scored on the same examples.

    The p-values are two-sided, and corrected for testing all the columns at once.
    """
    gaps = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    estimates = map(_estimate, gaps.T, resampled_means(gaps).T)
    return [
        Difference(estimate.mean, estimate.low, estimate.high, p_value, p_value < SIGNIFICANCE)
        for estimate, p_value in zip(estimates, holm(_sign_flip_p_values(gaps)), strict=True)
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which keeps the chance of any false alarm in the family at the nominal level."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(floor, 1.0)
    return adjusted


def interval_settings() -> dict[str, str | float]:
    return {
        "interval": "percentile bootstrap",
        "confidence": CONFIDENCE,
        "test": "paired sign-flip, two-sided, Holm-corrected",
        "significance": SIGNIFICANCE,
        "resamples": RESAMPLES,
        "seed": SEED,
    }


def _estimate(column: NDArray[np.float64], resampled: NDArray[np.float64]) -> Estimate:
    low, high = np.nanquantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(float(np.nanmean(column)), float(low), float(high))


def _sign_flip_p_values(gaps: NDArray[np.float64]) -> list[float]:
    """Were the systems alike, each example's gap would be as likely with the other sign."""
    random = np.random.default_rng(SEED)
    observed = np.abs(gaps.sum(axis=0)) * (1 - 1e-9)  # a tie must stay one in another order of summation
    flipped = [random.choice([-1.0, 1.0], (count, len(gaps))) @ gaps for count in _in_steps(len(gaps))]
    as_large = (np.abs(np.concatenate(flipped)) >= observed).sum(axis=0)
    return ((as_large + 1) / (RESAMPLES + 1)).tolist()


def _in_steps(examples: int) -> list[int]:
    """RESAMPLES, in portions whose draws take a few megabytes."""
    step = max(1, 2**18 // examples)
    return [min(step, RESAMPLES - done) for done in range(0, RESAMPLES, step)]

"""Which judge sees which system's summary of which article."""

import random
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment


def latin_square(lengths: Sequence[Sequence[int]], seed: int) -> list[list[tuple[int, int]]]:
    """For each of as many judges as systems: an article and a system for each row of their sheet.

    `lengths` has a summary's length for each article and system. The articles fill whole batches.
    A judge sees each article once and each system equally often, and each summary has one judge.
    """
    size, chance = len(lengths[0]), random.Random(seed)
    batches, systems = _batches(np.array(lengths)), chance.sample(range(size), size)
    sheets = [
        [(article, systems[(judge + batch) % size]) for batch in range(size) for article in batches[batch]]
        for judge in range(size)
    ]
    return [chance.sample(sheet, len(sheet)) for sheet in sheets]


def _batches(lengths: np.ndarray) -> list[list[int]]:
    """Deals the articles out, longest first, so that every system's lengths are alike in all batches."""
    size = lengths.shape[1]
    batches: list[list[int]] = [[] for _ in range(size)]
    totals = np.zeros((size, size))  # batch, system
    for hand in np.argsort(-lengths.sum(axis=1), kind="stable").reshape(-1, size):
        # This deal leaves the smallest sum of squared totals.
        for batch, article in enumerate(hand[linear_sum_assignment(totals @ lengths[hand].T)[1]]):
            batches[batch].append(int(article))
            totals[batch] += lengths[article]
    return batches

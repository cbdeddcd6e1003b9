import numpy as np
import pytest

from scibrief.metrics.intervals import Estimate, estimate_means, holm, paired_differences


def test_interval_agrees_with_the_normal_approximation():
    values = np.random.default_rng(1).normal(40, 10, (400, 1))
    [estimate] = estimate_means(values)
    margin = 1.96 * values.std() / np.sqrt(len(values))
    assert estimate.mean == pytest.approx(values.mean())
    assert (estimate.low, estimate.high) == pytest.approx(
        (estimate.mean - margin, estimate.mean + margin), abs=0.08
    )
    assert estimate_means(values) == [estimate]


def test_undefined_values_are_left_out():
    partly, never = estimate_means([[10, None], [None, None], [20, None]])
    assert partly == Estimate(15, 10, 20)
    assert never is None


def test_one_example_proves_nothing():
    [difference] = paired_differences([[90]], [[10]])
    assert (difference.mean, difference.p_value, difference.significant) == (80, 1, False)


def test_equal_systems_do_not_differ():
    scores = np.random.default_rng(2).uniform(0, 100, (50, 2))
    assert [(gap.mean, gap.p_value) for gap in paired_differences(scores, scores)] == [(0, 1), (0, 1)]


def test_pairing_finds_a_gap_that_the_intervals_hide():
    random = np.random.default_rng(3)
    first = random.normal(40, 15, (100, 1))
    second = first + random.normal(1, 1, first.shape)
    assert estimate_means(first)[0].high > estimate_means(second)[0].mean
    [difference] = paired_differences(first, second)
    assert difference.significant
    assert difference.low < difference.mean < difference.high < 0


def test_p_value_is_near_the_exact_one():
    # Five gaps of one sign: 2 of the 32 ways to sign them give as large a sum.
    [difference] = paired_differences([[0.1], [0.2], [0.3], [0.7], [1.1]], np.zeros((5, 1)))
    assert difference.p_value == pytest.approx(2 / 32, abs=0.015)
    assert not difference.significant


def test_several_scores_raise_the_bar():
    gaps = np.arange(1.0, 7.0)[:, None]
    assert paired_differences(gaps, 0 * gaps)[0].significant
    assert not any(gap.significant for gap in paired_differences(np.tile(gaps, 4), np.zeros((6, 4))))


def test_holm_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.8]) == [1, 1]

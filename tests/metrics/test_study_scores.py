import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.metrics.study.scores import Rating, score_ratings
from scibrief.metrics.study.square import latin_square


def lengths(articles, systems, seed):
    chance = random.Random(seed)
    return [[chance.randint(10, 50) for _ in range(systems)] for _ in range(articles)]


@given(st.integers(2, 6), st.integers(1, 5), st.integers())
def test_the_square_is_latin(systems, batch, seed):
    articles = systems * batch
    sheets = latin_square(lengths(articles, systems, seed), seed)
    assert len(sheets) == systems
    for sheet in sheets:
        assert sorted(article for article, _ in sheet) == list(range(articles))
        assert Counter(system for _, system in sheet) == dict.fromkeys(range(systems), batch)
    assert len({row for sheet in sheets for row in sheet}) == articles * systems


@pytest.mark.parametrize("seed", range(5))
def test_every_judge_gets_a_systems_summaries_at_about_the_same_length_and_in_another_order(seed):
    words = lengths(42, 3, seed)
    sheets = latin_square(words, seed)
    means = [
        [np.mean([words[article][system] for article, shown in sheet if shown == system]) for sheet in sheets]
        for system in range(3)
    ]
    assert np.ptp(means, axis=1).max() < 3  # dealt at random, the widest gap is about 8 words
    assert len({tuple(article for article, _ in sheet) for sheet in sheets}) == 3


def test_means_and_tests_worked_out_on_paper():
    values = {"new": [5, 5, 5, 5, 5, 5], "old": [4.5, 4, 3.5, 3, 2.5, 2], "same": [5, 5, 5, 5, 5]}
    ratings = [
        Rating("ab"[article % 2], system, article, "overall", value)
        for system, row in values.items()
        for article, value in enumerate(row)
    ]
    scores = score_ratings(ratings, list(values), ["a", "b"])
    old = scores.systems["old"]["overall"]
    assert (old.mean, old.ratings, scores.systems["old"]["relevance"]) == (3.25, 6, None)
    assert scores.judges["b"]["overall"].mean == 34 / 8
    # Where n gaps all have one sign, two of the 2^n ways to sign them are as extreme.
    assert [
        (one.first, one.second, one.articles, one.p_value, one.holm_p_value) for one in scores.comparisons
    ] == [
        ("new", "old", 6, 2 / 64, 6 / 64),
        ("new", "same", 5, 1, 1),
        ("old", "same", 5, 2 / 32, 4 / 32),
    ]
    assert scores.comparisons[2].difference == -1.5

from dataclasses import replace

import numpy as np
import pytest
from tests.conftest import ROOT
from tests.papers import paper

from scibrief.errors import UsageError
from scibrief.linkage.nudt.settings import SYSTEMS
from scibrief.linkage.pairs import Pairs
from scibrief.linkage.ranker.features import COLUMNS
from scibrief.linkage.tuning.config import SweepConfig
from scibrief.linkage.tuning.labelled import TEST, LabelledPapers
from scibrief.linkage.tuning.predictors import RankerPredictor
from scibrief.training.config_file import read_config


def config(name, *overrides):
    return SweepConfig.checked(read_config(name, overrides, "configs/sweeps", ""))


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "configs" / "sweeps").glob("*.yaml")))
def test_a_packaged_config_has_distinct_trials(name):
    points = config(name).points()
    assert 0 < len(points) == len({tuple(point.values()) for point in points})


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_the_systems_configs_hold_the_systems_of_the_reports(number):
    assert SYSTEMS[f"NUDT {number}"].model_dump() in config(f"nudt-{number}").points()


def test_more_trials_extend_the_sample():
    assert config("nudt", "search.trials=30").points()[:20] == config("nudt", "search.trials=20").points()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("search.space.treshold=3", "search.space.treshold"),
        ("search.space.padding=9", "search.space.padding"),
        ("search.space.threshold=21", "no combination is valid: a threshold of 21"),
        ("linker.forests.pool=10", "the pool has only 10"),
        ("search={select_on: nothing}", "search.select_on"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(UsageError, match=message):
        config("nudt-1", override)


def test_folds_are_even_and_keep_a_papers_annotators_together():
    data = LabelledPapers([*map(paper, range(6)), paper(0)], [paper(9)], folds=3, seed=0)
    assert sorted(data.folds[:6]) == [0, 0, 1, 1, 2, 2]
    assert (data.folds[6], data.folds[7]) == (data.folds[0], TEST)
    seen = {id(example.document) for example in data.facet_examples(held_out=data.folds[1])}
    assert [id(one) in seen for one in data.documents] == [
        fold not in (data.folds[1], TEST) for fold in data.folds
    ]


@pytest.mark.parametrize("fold", [0, TEST])
def test_a_folds_own_labels_have_no_bearing_on_its_picks(fold):
    data = LabelledPapers([*map(paper, range(4))], [paper(9)], folds=2, seed=0)
    pairs = Pairs.where(np.ones((30, 18), bool), np.random.default_rng(0).random((30, 18, len(COLUMNS))))
    key = data.key(pairs)
    own = key.folds == fold
    changed = replace(key, cited=np.where(own, np.roll(key.cited, 1), key.cited))
    before, after = (
        RankerPredictor(pairs, one)({"regularization": 1, "threshold": 0.1}) for one in (key, changed)
    )
    assert (before.scores[own] == after.scores[own]).all()
    assert (before.scores[~own] == after.scores[~own]).all() == (fold == TEST)

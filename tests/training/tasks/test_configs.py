import subprocess
import sys

import pytest
from tests.conftest import ROOT

from scibrief import Article, load_summarizer
from scibrief.errors import UsageError
from scibrief.training.config_file import load_config


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_config_loads_by_name(path):
    assert load_config(path.stem) == load_config(str(path))


def test_model_settings_load_without_torch():
    code = "import sys, scibrief.training.tasks; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.base=default", "exactly one of base and scratch"),
        ("model.lora.rank=4", "lora needs a base"),
        ("model.scratch.heads=5", "must divide width"),
        ("model.decoder.layers=2", "decoder: unknown key"),
    ],
)
def test_settings_that_cannot_work_are_refused(override, message):
    with pytest.raises(UsageError, match=message):
        load_config("tiny-bart", [override])


def test_the_default_never_sees_what_it_and_house_style_are_tested_on():
    inputs = " ".join(name for source in load_config("default").data for name in source.inputs)
    assert "scitldr/train" in inputs
    assert "advanced_science" not in inputs and "scitldr/dev" not in inputs


@pytest.mark.parametrize("name", ["tiny-bart", "tiny-sciberta"])
def test_a_tiny_config_learns_on_two_workers_and_its_folder_summarizes(name, ray_cluster, tmp_path):
    from scibrief.stages.train.job import train

    config = load_config(name, ["training.max_steps=40"])
    assert config.engine.workers == 2

    results = train(config, str(tmp_path / "run"))

    assert results["best_validation_accuracy"] > 0.05  # chance is under 0.001
    summarizer = load_summarizer(str(tmp_path / "run" / "model"), guard=False)
    article = Article(id="a", title="Films", abstract="We grew thin films on sapphire by a new route. " * 5)
    [(blurb, draft)] = summarizer.summarize_with_drafts([article])
    assert draft.candidates[0] and blurb.summary

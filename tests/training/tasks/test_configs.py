import statistics
import subprocess
import sys

import pytest
from tests.conftest import ROOT

from scibrief import load_summarizer
from scibrief.errors import UsageError
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records
from scibrief.metrics.rouge import rouge_1
from scibrief.summarizers.registry import with_words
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


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("stages.critic.training.epochs=1", "stages.critic: not a stage .* abstractor, extractor"),
        ("stages.extractor.training.epoch=1", "stages.extractor: training.epoch: unknown key"),
        ("stages.extractor.model.dropout=0", "stages.extractor.model"),
        ("engine.zero_stage=3", "trains with 0, 1 or 2"),
        ("model.label_smoothing=0.1", "label_smoothing: unknown key"),
    ],
)
def test_wrong_stages_are_refused(override, message):
    with pytest.raises(UsageError, match=message):
        load_config("tiny-rl-ea", [override])


def test_a_stage_changes_only_its_own_keys():
    config = load_config("rl-ea")
    rates = [config.for_stage(name).optimizer.learning_rate for name in config.model.stages]
    assert (rates, config.for_stage("reinforcement").optimizer.schedule) == ([1e-3, 1e-3, 1e-4], "constant")


SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in ("tiny-sciberta", "tiny-pgn", "tiny-pgn-e")]


@pytest.mark.parametrize("name", ["tiny-bart", *SLOW])
def test_a_tiny_config_memorises_the_examples_on_two_workers(name, ray_cluster, examples, tmp_path):
    from scibrief.stages.train.job import train

    config = load_config(name)
    assert config.engine.workers == 2

    train(config, str(tmp_path / "run"))

    [file] = expand_inputs([str(examples / "training.jsonl")])
    articles = list(read_records(file, ReadOptions()))
    summarizer = load_summarizer(tmp_path / "run" / "model", guard=False)
    # A toy that has learned its prompts by heart must be asked for the same lengths.
    lengths = [len(article.reference_summaries[0].split()) for article in articles]
    blurbs = [with_words(summarizer, n).summarize([a])[0] for a, n in zip(articles, lengths, strict=True)]
    scores = [rouge_1(b.summary, a.reference_summaries) for a, b in zip(articles, blurbs, strict=True)]
    assert statistics.median(scores) > 80

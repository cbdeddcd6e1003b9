from pathlib import Path

import pytest

from scibrief.errors import UsageError
from scibrief.training import config_file
from scibrief.training.config_file import dump_config, load_config, locate_input


def test_overrides_reach_sections_lists_and_keys_that_the_file_leaves_out():
    config = load_config(
        "tiny-bart",
        [
            "data.0.inputs=[a.csv, b=1.csv]",
            "data.0.read.columns.summary=blurb",
            "optimizer.learning_rate=3e-4",
        ],
    )
    assert config.data[0].inputs == ("a.csv", "b=1.csv")
    assert config.data[0].read.columns == {"summary": "blurb"}
    assert config.optimizer.learning_rate == 3e-4


def test_a_resolved_config_reads_back_the_same(tmp_path):
    config = load_config(
        "tiny-bart", ["model.credits='β: 3e4'", "data.0.inputs='1e5'", "optimizer.learning_rate=1e-7"]
    )
    # As Notepad would save it.
    (tmp_path / "run.yaml").write_text(dump_config(config), encoding="utf-8-sig", newline="\r\n")
    assert load_config(str(tmp_path / "run.yaml")) == config


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epoch=3", "training.epoch: unknown key"),
        ("engine.workers=0", "engine.workers: Input should be greater than 0"),
        ("engine.offload=all", "needs a zero_stage of at least 3"),
        ("training.max_steps=null", "set epochs, max_steps or both"),
        ("training.epochs=.nan", "training.epochs"),
        ("data.0.test=0.95", "add up to more than 1"),
        ("data.1.test=0", "a position from 0 to 0"),
        ("training.max_steps.x=1", "inside a value"),
        ("training.epochs", "expected KEY=VALUE"),
        ("seed=[1", "--set seed"),
    ],
)
def test_a_wrong_override_is_explained(override, message):
    with pytest.raises(UsageError, match=message):
        load_config("tiny-bart", [override])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "expected the sections"),
        (b"seed: 1\nseed: 2\n", "line 2: seed is given twice"),
        (b"seed: 1\n\ttraining: {}\n", "line 2"),
        (b"seed: \xff", "not valid YAML"),
        (b"- " * 5000, "not valid YAML"),
        (b"#" * 1_000_001, "too large"),
    ],
    ids=range(6),
)
def test_a_wrong_file_is_explained(tmp_path, content, message):
    (tmp_path / "run.yaml").write_bytes(content)
    with pytest.raises(UsageError, match=f"run.yaml.*{message}"):
        load_config(str(tmp_path / "run.yaml"))


def test_an_unknown_name_lists_the_packaged_ones():
    with pytest.raises(UsageError, match=r"neither a file nor a packaged config .*tiny-bart"):
        load_config("tiny-bard")


def test_examples_are_found_in_a_checkout_and_in_a_wheel(examples, tmp_path, monkeypatch):
    assert Path(locate_input("examples:training.jsonl")) == examples / "training.jsonl"
    (tmp_path / "examples").mkdir()
    monkeypatch.setattr(config_file, "_PACKAGE", tmp_path)
    assert Path(locate_input("examples:training.jsonl")) == tmp_path / "examples" / "training.jsonl"

import json
import re

import pytest
import safetensors.torch
import torch
from pyarrow import fs
from tests.toy_loop import ToyTask

from scibrief.errors import ScibriefError, UsageError
from scibrief.training.checkpoints import Checkpoint, CheckpointStore
from scibrief.training.config_file import load_config
from scibrief.training.events import Validation
from scibrief.training.run_folder import RunFolder

CONFIG = load_config("tiny-bart", ["engine.workers=2", "training.micro_batch=4"])


def save(store, step, validations=()):
    """Two ranks' files, in which every weight is the step's number."""
    config = CONFIG.model_dump(mode="json")
    checkpoint = Checkpoint(step=step, ranks=2, data_hash="0", config=config, validations=validations)
    for rank in range(2):
        for part in ("weights", "optimizer"):
            store.write_part(checkpoint, part, rank, {f"of_rank_{rank}": torch.full([3], float(step))})
    store.commit(checkpoint)
    return checkpoint


@pytest.fixture
def run(tmp_path):
    folder = RunFolder(str(tmp_path))
    save(folder.checkpoints, 10)
    return folder


def test_the_model_is_the_mean_of_the_chosen_checkpoints_and_replaces_the_last(run, tmp_path):
    save(run.checkpoints, 20)
    save(run.checkpoints, 60)
    run.write_model(ToyTask(), [20], {})
    (tmp_path / "model" / "stale").touch()

    run.write_model(ToyTask(), [60, 10], {})

    [file] = (tmp_path / "model").iterdir()
    weights = safetensors.torch.load_file(file)
    assert {name: value.tolist() for name, value in weights.items()} == {
        f"of_rank_{n}": [35] * 3 for n in (0, 1)
    }


@pytest.mark.parametrize(("metric", "kept"), [("loss", [1, 2, 4]), ("accuracy", [2, 3, 4])])
def test_the_best_and_the_latest_are_kept_on_any_file_system(metric, kept):
    store = CheckpointStore(fs._MockFileSystem(), "bucket/checkpoints")
    config = load_config("tiny-bart", [f"validation.metric={metric}", "checkpoints.keep_best=2"])
    scores = [
        Validation(1, 2.0, 0.1),
        Validation(2, 1.0, 0.3),
        Validation(3, 3.0, 0.4),
        Validation(4, 4.0, 0.2),
    ]

    for step in range(1, 5):
        store.prune(save(store, step, scores[:step]), config)

    assert store.steps() == kept
    assert list(store.latest().validations) == scores


def test_ranks_that_do_not_share_their_storage_are_told_so(tmp_path):
    store = RunFolder(str(tmp_path)).checkpoints
    checkpoint = Checkpoint(step=1, ranks=2, data_hash="0", config={})
    store.write_part(checkpoint, "optimizer", 0, {})
    with pytest.raises(ScibriefError, match="shared storage"):
        store.commit(checkpoint)
    assert store.latest() is None


def test_limits_and_hardware_may_change_on_a_resume(run):
    changes = [
        "engine={workers: 4, zero_stage: 3}",
        "training={epochs: 9, micro_batch: 2}",
        "model.credits=Us",
    ]
    assert run.resume_point(load_config("tiny-bart", changes)).step == 10


@pytest.mark.parametrize(
    "change", ["seed=1", "model.dropout=0.5", "optimizer.weight_decay=0.5", "training.clip_norm=5.0"]
)
def test_what_shapes_the_updates_may_not(run, change):
    key, value = change.split("=")
    with pytest.raises(UsageError, match=f"{key} was .* and is now {value}"):
        run.resume_point(load_config("tiny-bart", [change]))


@pytest.mark.parametrize("workers", [1, 3, 4, 16])
def test_another_step_size_is_refused_with_options_that_mend_it(run, workers):
    given = [f"engine.workers={workers}", "training.micro_batch=4"]
    with pytest.raises(UsageError, match="8 pairs a step") as refusal:
        run.resume_point(load_config("tiny-bart", given))

    advised = re.findall(r"--set (\S+)", str(refusal.value))
    assert run.resume_point(load_config("tiny-bart", given + advised)).step == 10


@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"format_version": 2}), "format version 2: upgrade"), ("{", "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_manifest_is_refused(run, tmp_path, content, message):
    next(tmp_path.glob("checkpoints/*/checkpoint.json")).write_text(content)
    with pytest.raises(ScibriefError, match=f"checkpoint.json .*{message}"):
        run.resume_point(CONFIG)


@pytest.mark.parametrize("names", [["thesis.tex"], ["config.yaml"], ["logs", "model"]])
def test_a_folder_of_other_things_is_left_alone(tmp_path, names):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(UsageError, match=f"holds {names[-1]} and no run"):
        RunFolder(str(tmp_path)).resume_point(CONFIG)


def test_a_run_that_died_before_its_first_checkpoint_starts_afresh(tmp_path):
    folder = RunFolder(str(tmp_path))
    folder.create()
    folder.write_config(CONFIG)
    assert folder.resume_point(load_config("tiny-bart", ["seed=1"])) is None

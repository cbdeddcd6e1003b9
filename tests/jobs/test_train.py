import json
import shutil
import subprocess
import sys

import psutil
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tests.processes import addresses_of, is_alive, users_environment, wait_until

from scibrief.training.run_folder import RunFolder

# The Noam schedule does not depend on the run's length, so a test may choose that after the kill.
SETTINGS = ["optimizer.schedule=noam", "optimizer.warmup_steps=5", "model.dropout=0.1", "checkpoints.every=3"]
# The two Rays offer different numbers of cores, and the order of sums follows the threads.
SETTINGS.append("engine.threads=1")


def arguments(folder, *settings):
    options = [word for setting in [*SETTINGS, *settings] for word in ("--set", setting)]
    return ["train", "tiny-bart", "-o", str(folder), *options]


@pytest.fixture(scope="module")
def killed_run(tmp_path_factory):
    """The folder of a run on its own Ray that was killed, and the addresses that it had used."""
    folder = tmp_path_factory.mktemp("killed")
    command = [sys.executable, "-m", "scibrief_jobs", *arguments(folder, "training.max_steps=100000")]
    with subprocess.Popen(command, env=users_environment()) as driver:
        try:
            wait_until(
                lambda: any(folder.glob("checkpoints/*/checkpoint.json")) or driver.poll() is not None,
                "there is a checkpoint",
                seconds=600,
            )
            assert driver.poll() is None, "the run ended by itself"
            processes = psutil.Process(driver.pid).children(recursive=True)
            addresses = addresses_of(processes)
        finally:
            driver.kill()
    wait_until(lambda: not any(map(is_alive, processes)), "Ray has followed its driver")
    return folder, addresses


@pytest.fixture
def stopped(killed_run, tmp_path):
    return shutil.copytree(killed_run[0], tmp_path / "stopped")


@pytest.mark.slow
def test_the_workers_listen_on_loopback_only(killed_run):
    _, addresses = killed_run
    assert addresses
    assert all(address.is_loopback for address in addresses)


@pytest.mark.slow
def test_a_killed_run_gives_the_model_of_an_unbroken_one(scibrief, ray_cluster, stopped, tmp_path):
    done = RunFolder(str(stopped)).checkpoints.latest().step
    limit = f"training.max_steps={done + 4}"

    status, output, messages = scibrief(*arguments(stopped, limit))
    assert (status, output) == (0, "")
    assert f"resuming after step {done:,}" in messages

    assert scibrief(*arguments(tmp_path / "unbroken", limit))[0] == 0
    resumed, unbroken = (run / "model" / "model.safetensors" for run in (stopped, tmp_path / "unbroken"))
    assert resumed.read_bytes() == unbroken.read_bytes()
    board = EventAccumulator(str(tmp_path / "unbroken" / "tensorboard")).Reload()
    assert [event.step for event in board.Tensors("train/loss")] == list(range(1, done + 5))
    assert [event.step for event in board.Tensors("validation/loss")] == [done + 4]


@pytest.mark.slow
def test_a_lower_limit_makes_a_model_of_a_stopped_run(scibrief, ray_cluster, stopped):
    done = RunFolder(str(stopped)).checkpoints.latest().step

    status, _, messages = scibrief(*arguments(stopped, "training.max_steps=1"))

    assert status == 0
    assert f"Took {done:,} of 100,000 steps" in messages
    recorded = json.loads((stopped / "model" / "scibrief.json").read_text())["training"]
    assert (recorded["results"]["steps"], recorded["config"]["training"]["max_steps"]) == (done, 100_000)


@pytest.mark.slow
def test_other_data_is_refused_and_changes_nothing(scibrief, ray_cluster, stopped):
    config = (stopped / "config.yaml").read_text()

    status, _, messages = scibrief(*arguments(stopped, "data.0.test=0.3"))

    assert status == 2
    assert "holds a run on other data" in messages
    assert (stopped / "config.yaml").read_text() == config


@pytest.mark.parametrize(
    ("setting", "message"),
    [("training.epoch=1", "training.epoch: unknown key"), ("data.0.inputs=nowhere", "no such file")],
)
def test_a_wrong_call_leaves_no_folder(scibrief, tmp_path, setting, message):
    status, _, messages = scibrief(*arguments(tmp_path / "run", setting))
    assert status == 2
    assert message in messages
    assert not (tmp_path / "run").exists()

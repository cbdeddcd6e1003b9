import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
import ray
from tests.catalogues import article, read_lines, write_catalogue
from tests.processes import is_alive, users_environment, wait_until

ARTICLES = 6000


def command(folder, *options):
    arguments = [folder / "in.jsonl", "-o", folder / "out.jsonl", "--model", "lead-2", *options]
    return [sys.executable, "-m", "scibrief_jobs", "summarize", *arguments]


def run(folder, *options, environment=None):
    environment = environment or users_environment()
    return subprocess.run(
        command(folder, *options), env=environment, capture_output=True, text=True, check=False
    )


def results(folder):
    return set(folder.glob(".out.jsonl.scibrief-work/results/[0-9]*.parquet"))


@contextmanager
def caught_in_the_middle(folder):
    """A run that has stored a new result, and whose workers are frozen so that it cannot finish."""
    before = results(folder)
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # A shell's background jobs ignore Ctrl-C, and so would their children.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command(folder, "--workers", "1"), env=users_environment(), **options) as driver:
        try:
            wait_until(lambda: results(folder) - before or driver.poll() is not None, "a batch is done")
            assert driver.poll() is None, driver.stderr.read()
            family = psutil.Process(driver.pid).children(recursive=True)
            [worker] = [
                child for child in family if is_alive(child) and "MapWorker" in " ".join(child.cmdline())
            ]
            worker.suspend()
            yield driver, worker
        finally:
            driver.kill()
    wait_until(lambda: not any(map(is_alive, family)), "Ray's processes have ended", 90)


def test_a_job_survives_kill_9_and_ctrl_c_with_no_gap_and_no_duplicate(ray_cluster, tmp_path):
    write_catalogue(tmp_path / "in.jsonl", map(article, range(ARTICLES)))

    with caught_in_the_middle(tmp_path) as (driver, worker):
        rival = run(tmp_path, "--overwrite")
        driver.send_signal(signal.SIGKILL)
        driver.wait()
        if is_alive(worker):
            worker.resume()
    assert rival.returncode == 1
    assert f"another run (process {driver.pid} " in rival.stderr
    assert not (tmp_path / "out.jsonl").exists()

    with caught_in_the_middle(tmp_path) as (driver, worker):
        os.killpg(driver.pid, signal.SIGINT)
        worker.resume()
        *progress, last_line = driver.communicate()[1].splitlines()
    assert (driver.returncode, last_line) == (130, "Interrupted. The same command finishes what is missing.")
    assert all(line.startswith(("Reading:", "Summarizing:")) for line in progress), progress

    stored = sum(
        int(stop) - int(start) for start, stop in (path.stem.split("-") for path in results(tmp_path))
    )
    # The last run joins the tests' cluster, whose token and loopback setting are in this environment.
    last = run(tmp_path, "--address", ray.get_runtime_context().gcs_address, environment=dict(os.environ))
    assert (last.returncode, last.stdout) == (0, ""), last.stderr
    assert "Connected to Ray cluster" in (tmp_path / "out.jsonl.ray.log").read_text()
    assert (
        f"6,000 records (6,000 ok, 0 fallback, 0 skipped, 0 failed); {ARTICLES - stored:,} decoded at"
        in last.stderr
    )
    assert [blurb["id"] for blurb in read_lines(tmp_path / "out.jsonl")] == [f"a{n}" for n in range(ARTICLES)]
    assert json.loads((tmp_path / "out.jsonl.report.json").read_text())["resumed"] == stored > 0


def test_too_many_failures_give_status_1_and_a_whole_output(ray_cluster, scibrief, tmp_path):
    write_catalogue(tmp_path / "in.jsonl", [article(0), article(0), "{broken", article(1)])
    arguments = command(tmp_path)[3:]
    status, _, messages = scibrief(*arguments, "--max-failed", "0.2")
    assert status == 1
    assert "warning: repeated ids: 1, such as 'a0'" in messages
    assert "in.jsonl:3: broken_json" in messages
    assert "error: 1 of 4 records failed" in messages
    assert len(read_lines(tmp_path / "out.jsonl")) == 4
    assert scibrief(*arguments, "--max-failed", "0.2")[0] == 1
    status, _, messages = scibrief(*arguments, "--max-failed", "0.25")
    assert status == 0
    assert "is already finished: 4 records" in messages


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "laed-2"], "'laed-2' is not a built-in name"),
        (["--words", "0"], "words"),
        (["--max-failed", "5"], "--max-failed"),
        (["--max-failed", "nan"], "--max-failed"),
        (["--precision", "int4"], "precision"),
        (["absent.jsonl"], "absent.jsonl"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_starts(scibrief, tmp_path, options, message):
    write_catalogue(tmp_path / "in.jsonl", [article(0)])
    status, _, messages = scibrief(*command(tmp_path, *options)[3:])
    assert status == 2
    assert message in messages
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]

import json
import signal
import subprocess
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import ray
from tests.processes import is_alive, users_environment, wait_until

from scibrief.errors import ScibriefError, UsageError
from scibrief.stages.cluster import _start_embedded, cluster_address, ray_session

# Loaded by every Python process under test. It stops a look-up or a connection that would leave this
# machine before anything is sent, so that not even a failing test reaches out.
WATCHER = """
import os, sys

def note(*words):
    with open(os.environ["WATCHER_LOG"], "a") as log:
        print(*words, file=log)

def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("ray_bootstrap_config.yaml"):
        note("config", os.path.basename(sys.argv[0]), os.path.exists(arguments[0]))
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host in (None, "localhost", "127.0.0.1", "::1"):
        note("loopback")
    else:
        note("outward", host)
        raise OSError("stopped by the test")

sys.addaudithook(watch)
"""

DRIVER = """
import json, os, socket, sys
from pathlib import Path

import ray  # first, so that it has read its settings before scibrief can set any

from scibrief.stages.cluster import ray_session

@ray.remote(num_cpus=0)
class Worker:
    def environment(self):
        print("a worker's chatter")
        return dict(os.environ)

with socket.create_server(("127.0.0.1", 0)) as server:
    socket.create_connection(server.getsockname()).close()
with ray_session(log_file=Path(sys.argv[1])):
    worker = Worker.remote()
    seen = {"worker": ray.get(worker.environment.remote()), "home": os.environ["HOME"]}
    os.write(2, b"native chatter")
    print("a message for the user", file=sys.stderr)
    print(json.dumps(seen), flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def embedded(tmp_path_factory, ray_cluster):
    """What was seen of an embedded Ray, started beside the tests' own and then killed outright."""
    folder = tmp_path_factory.mktemp("embedded")
    home, log, watched = folder / "home", folder / "ray.log", folder / "watched.txt"
    home.mkdir()
    watched.touch()
    (folder / "sitecustomize.py").write_text(WATCHER)
    with subprocess.Popen(
        [sys.executable, "-c", DRIVER, log],
        env=users_environment(HOME=home, PYTHONPATH=folder, WATCHER_LOG=watched),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as driver:
        try:
            first_line = driver.stdout.readline()
            assert first_line, log.read_text()
            wait_until(lambda: "config" in watched.read_text(), "Ray has looked for its cluster config")
            wait_until(lambda: "a worker's chatter" in log.read_text(), "the worker's output is logged")
            processes = [psutil.Process(driver.pid), *psutil.Process(driver.pid).children(recursive=True)]
            names, sockets = [], []
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    names.append(process.name())
                    sockets += process.net_connections()
        finally:
            driver.kill()
        terminal = driver.stdout.read() + driver.stderr.read()
    return SimpleNamespace(
        seen=json.loads(first_line),
        home=home,
        log=log.read_text(),
        watched=watched.read_text().splitlines(),
        processes=processes,
        names=names,
        sockets=sockets,
        terminal=terminal,
    )


def test_every_socket_is_on_loopback(embedded):
    assert sum(socket.status == psutil.CONN_LISTEN for socket in embedded.sockets) >= 4
    ends = {end.ip for socket in embedded.sockets for end in (socket.laddr, socket.raddr) if end}
    assert all(ip_address(end.removeprefix("::ffff:")).is_loopback for end in ends), ends
    assert embedded.seen["worker"]["GLOO_SOCKET_IFNAME"].startswith("lo")


def test_nothing_asks_which_cloud_this_is(embedded):
    assert "config dashboard.py True" in embedded.watched
    assert "loopback" in embedded.watched  # the watcher does see connections
    assert [line for line in embedded.watched if line.startswith("outward")] == []


def test_the_home_folder_is_untouched_and_workers_have_it(embedded):
    assert list(embedded.home.iterdir()) == []
    assert Path(embedded.seen["home"]) == Path(embedded.seen["worker"]["HOME"]) == embedded.home


def test_workers_keep_freed_memory(embedded):
    assert embedded.seen["worker"]["MALLOC_MMAP_MAX_"] == "0"


def test_another_ray_on_this_machine_is_not_joined(embedded):
    assert "gcs_server" in embedded.names


def test_chatter_goes_to_the_log_and_messages_do_not(embedded):
    assert embedded.terminal == "a message for the user\n"
    assert "Started a local Ray" in embedded.log
    assert "native chatter" in embedded.log


def test_nothing_outlives_a_killed_driver(embedded):
    assert len(embedded.processes) > 4
    wait_until(lambda: not any(map(is_alive, embedded.processes)), "Ray's processes have ended", 90)


def test_a_failed_start_is_explained_and_leaves_no_process(monkeypatch, tmp_path):
    started = []

    def start_halfway(*_, **__):
        started.append(subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE))
        raise Exception("timed out")

    monkeypatch.setattr(ray, "init", start_halfway)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    with pytest.raises(ScibriefError, match="did not start: timed out"):
        _start_embedded(tmp_path, 1)
    assert len(started) == 3
    for process in started:
        with process:
            assert process.wait(60) == -signal.SIGKILL


def test_a_session_within_a_session_leaves_ray_up(ray_cluster, tmp_path):
    with ray_session(log_file=tmp_path / "ray.log"):
        pass
    assert ray.is_initialized()


@pytest.mark.parametrize(
    ("given", "variable", "joined"),
    [
        (None, "", None),
        (None, "127.0.0.1:6379", "127.0.0.1:6379"),
        ("auto", "", "auto"),
        ("local", "127.0.0.1:6379", None),
    ],
)
def test_which_cluster_is_joined(monkeypatch, given, variable, joined):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    assert cluster_address(given) == joined


def test_a_dashboard_address_is_refused_with_the_way_to_use_it():
    with pytest.raises(UsageError, match="ray job submit"):
        cluster_address("http://127.0.0.1:8265")

"""A running `scibrief serve`, and callers for it. benchmarks/serving.py uses these too."""

import re
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import requests
from tests.processes import end_family, is_alive, users_environment, wait_until


class Caller:
    def __init__(self, url, key=None):
        self.url, self.key = url, key

    def request(self, method, path, headers=(), **options):
        shown = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, self.url + path, headers=shown | dict(headers), timeout=200, **options
            )

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, json=body, **options)

    def results(self, path, body):
        answer = self.post(path, body)
        assert answer.status_code == 200, answer.text
        return answer.json()["results"]


class Service(Caller):
    def __init__(self, url, key, process, folder):
        super().__init__(url, key)
        self.process, self.log, self.messages = process, folder / "serve.log", folder / "messages.txt"
        self.ray_folder = folder / "ray"

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [process for process in [parent, *parent.children(recursive=True)] if is_alive(process)]

    def replicas(self, deployment):
        """Ray names each worker's process after its actor."""
        return [process for process in self.family() if f":{deployment}" in _title(process)]


def _title(process):
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


@contextmanager
def running_service(*arguments, key=None, **variables):
    with tempfile.TemporaryDirectory(prefix="s", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        environment = users_environment(RAY_TMPDIR=folder, **variables)
        environment.pop("SCIBRIEF_API_KEY", None)
        command = [
            sys.executable,
            "-m",
            "scibrief_jobs",
            "serve",
            "--port",
            "0",
            "--log",
            folder / "serve.log",
        ]
        with (
            (messages := folder / "messages.txt").open("w") as stream,
            subprocess.Popen(
                [*command, *map(str, arguments)],
                env=environment | ({"SCIBRIEF_API_KEY": key} if key else {}),
                stdout=stream,
                stderr=stream,
            ) as process,
        ):

            def address():
                assert process.poll() is None, messages.read_text()
                return re.search(r"Serving on (http://[\d.:]+)", messages.read_text())

            try:
                yield Service(wait_until(address, "the service is up", 600)[1], key, process, folder)
            finally:
                end_family(process.pid)


@contextmanager
def steady_load(call, callers):
    """Calls again and again until the block ends. Yields the list that the outcomes are added to."""
    outcomes, done = [], threading.Event()

    def keep_calling():
        while not done.wait(0.05):
            try:
                outcomes.append(call())
            except Exception as error:
                outcomes.append(error)

    threads = [threading.Thread(target=keep_calling) for _ in range(callers)]
    for thread in threads:
        thread.start()
    try:
        yield outcomes
    finally:
        done.set()
        for thread in threads:
            thread.join()

"""A real Ray cluster and a real S3 server on loopback, for the tests and for benchmarks/resilience.py."""

import json
import os
import secrets
import site
import subprocess
import sys
import sysconfig
import tempfile
import venv
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import psutil
import requests
from pyarrow import fs
from tests.processes import end_family, free_port, is_listening, users_environment, wait_until

ROOT = Path(__file__).parents[2]
BUCKET = "catalogues"


class Store:
    """An S3 server. `variables` point every client at it, and keep them from looking anywhere else."""

    def __init__(self, port):
        endpoint = f"http://127.0.0.1:{port}"
        self.variables = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_SESSION_TOKEN": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def open(self):
        """Call with `variables` in the environment, which is where the S3 library reads some of them."""
        self.files = fs.S3FileSystem(
            region="us-east-1", endpoint_override=os.environ["AWS_ENDPOINT_URL"], allow_bucket_creation=True
        )
        self.files.create_dir(BUCKET)

    def put(self, key, content):
        with self.files.open_output_stream(f"{BUCKET}/{key}", compression=None) as file:
            file.write(content)
        return f"s3://{BUCKET}/{key}"

    def put_folder(self, key, folder):
        for path in Path(folder).iterdir():
            self.put(f"{key}/{path.name}", path.read_bytes())
        return f"s3://{BUCKET}/{key}"

    def get(self, key):
        with self.files.open_input_stream(f"{BUCKET}/{key}") as file:
            return file.read()

    def keys(self, folder):
        root = f"{BUCKET}/{folder}"
        entries = self.files.get_file_info(fs.FileSelector(root, recursive=True, allow_not_found=True))
        return sorted(entry.path.removeprefix(f"{root}/") for entry in entries if entry.is_file)


@contextmanager
def s3_store():
    port = free_port()
    store = Store(port)
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    with (
        patch.dict(os.environ, store.variables),
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            wait_until(lambda: is_listening(port), "the S3 server listens")
            store.open()
            yield store
        finally:
            server.kill()


def python_without_scibrief(folder):
    """A virtual environment with all that this one has, but for scibrief."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if "scibrief" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"


class LocalCluster:
    """Behind a token, on loopback, with a home folder whose cluster config stops Ray asking for a cloud."""

    def __init__(self, folder, variables):
        self.folder, self.token = folder, secrets.token_hex(32)
        self.python = python_without_scibrief(folder / "venv")
        (folder / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        self.environment = users_environment(
            **variables,
            HOME=folder,
            XDG_CACHE_HOME=folder / "cache",
            HF_HOME=os.environ.get("HF_HOME", cache / "huggingface"),
            PATH=os.pathsep.join(
                [str(self.python.parent), sysconfig.get_path("scripts"), os.environ["PATH"]]
            ),
            PYTHONPATH="",
            GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
            RAY_TMPDIR=folder,
            RAY_AUTH_MODE="token",
            RAY_AUTH_TOKEN=self.token,
            RAY_USAGE_STATS_ENABLED=0,
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0,
            # For a small and busy machine.
            RAY_enable_worker_prestart=0,
            RAY_prestart_worker_first_driver=0,
            RAY_worker_niceness=0,
            RAY_worker_register_timeout_seconds=300,
            RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S=120,
        )
        self.raylets = []

    def start(self, stack):
        log = stack.enter_context((self.folder / "nodes.log").open("w"))
        self.process = stack.enter_context(
            subprocess.Popen(
                [self.python, "-P", Path(__file__).with_name("nodes.py")],
                env=self.environment,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        )
        stack.callback(end_family, self.process.pid)

    def add_node(self, cpus):
        print(cpus, file=self.process.stdin, flush=True)
        while not (line := self.process.stdout.readline()).startswith("{"):
            assert line, self._errors()
        node = json.loads(line)
        self.dashboard = f"http://{node['dashboard']}"
        self.raylets.append(psutil.Process(node["raylet"]))
        return self.raylets[-1]

    def _errors(self):
        logs = [self.folder / "nodes.log", *self.folder.glob("ray*/session_2*/logs/*.err")]
        return "\n".join(log.read_text()[:2000] for log in logs)

    def api(self, path):
        answer = requests.get(
            f"{self.dashboard}/{path}", headers={"Authorization": f"Bearer {self.token}"}, timeout=120
        )
        answer.raise_for_status()
        return answer.json()

    def command(self, program, *arguments, **variables):
        """Start `ray` or `serve` in the checkout, as a user outside the cluster would."""
        return subprocess.Popen(
            [Path(sysconfig.get_path("scripts"), program), *map(str, arguments)],
            env=self.environment | variables,
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def start_job(self, *arguments, **variables):
        options = ["--address", self.dashboard, "--runtime-env", "jobs/runtime-env.yaml"]
        job = ["python", "-m", "scibrief_jobs", *arguments]
        return self.command("ray", "job", "submit", *options, "--", *job, **variables)

    def run_job(self, *arguments):
        """The job's log, once it has succeeded."""
        return output_of(self.start_job(*arguments))


def with_settings(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def output_of(process):
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return output


@contextmanager
def local_cluster(store, *cpus_of_nodes):
    for tries_left in (2, 1, 0):
        with ExitStack() as stack:
            # Short, since the paths of Ray's sockets may have 107 bytes.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="c", ignore_cleanup_errors=True))
            cluster = LocalCluster(Path(folder), store.variables)
            cluster.start(stack)
            try:
                for cpus in cpus_of_nodes:
                    cluster.add_node(cpus)
            except AssertionError as error:
                # A raylet gives its agent a fixed time to start, which a busy machine can exceed.
                if tries_left and "timed out" in str(error):
                    continue
                raise
            yield cluster
            return

"""Join a Ray cluster, or start an embedded Ray that talks to this machine only."""

import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import ray
import ray.data
from ray._private import ray_constants
from ray._private.utils import get_num_cpus
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from scibrief.allocator import KEEP_FREED_MEMORY
from scibrief.errors import ScibriefError, UsageError
from scibrief.stages.ray_logs import ray_logs_to
from scibrief.stages.temporary import environment, replaced

_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
_START_TRIES = 3
_EMBEDDED_DEFAULTS = {
    # Workers started ahead of time lack the runtime env with the real home, so would never be used.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # Ray's default of 15 lets any other program on the machine starve the job.
    "RAY_worker_niceness": "0",
    "RAY_worker_register_timeout_seconds": "300",  # a busy machine is slow, not broken
}


def cluster_address(address: str | None) -> str | None:
    """The cluster to join, or None for an embedded Ray. Ray sets RAY_ADDRESS for every job that it runs."""
    address = address or os.environ.get("RAY_ADDRESS")
    if not address or address == "local":
        return None
    if "://" in address:
        raise UsageError(
            f"cannot join Ray at {address}: give HOST:PORT or 'auto' on a node of the cluster, "
            "or use `ray job submit` from outside it"
        )
    return address


@contextmanager
def ray_session(address: str | None = None, *, log_file: Path, num_cpus: int | None = None) -> Iterator[None]:
    """Ray for the length of the block, its chatter appended to `log_file`. Does nothing if Ray is up.

    `num_cpus` sizes an embedded Ray, and has no bearing on a cluster that is joined.
    """
    if ray.is_initialized():
        yield
        return
    address = cluster_address(address)
    with ExitStack() as stack:
        stack.enter_context(ray_logs_to(log_file))
        if address is None:
            home = stack.enter_context(_isolation())
        # Waiting matters: the private home must outlive every process that might look into it.
        stack.callback(ray.shutdown, wait_for_processes=True)
        if address is None:
            _start_embedded(home, num_cpus or usable_cpus())
        else:
            _join(address)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        context.print_on_execution_start = False
        yield


def _join(address: str) -> None:
    # Ray refuses a variable that the job's own runtime env also sets.
    unset = {name: value for name, value in KEEP_FREED_MEMORY.items() if name not in os.environ}
    try:
        ray.init(address, runtime_env={"env_vars": unset})
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise ScibriefError(f"cannot join Ray at {address}: {error}") from None


def _start_embedded(home: Path, num_cpus: int) -> None:
    """Ray allows its own processes fixed times to come up, which a burst of load can exceed."""
    for tries_left in reversed(range(_START_TRIES)):
        try:
            _try_embedded(home, num_cpus)
            return
        except Exception as error:
            logging.getLogger("ray").exception("The start failed")
            if not tries_left:
                raise ScibriefError(f"the embedded Ray did not start: {error}") from None
            ray.shutdown()


def _try_embedded(home: Path, num_cpus: int) -> None:
    real_home = str(Path.home())
    earlier_children = set(psutil.Process().children(recursive=True))
    try:
        with environment({**KEEP_FREED_MEMORY, **_EMBEDDED_DEFAULTS, **os.environ, "HOME": str(home)}):
            ray.init(
                "local",  # with no address, Ray would attach to any instance that it finds on this machine
                num_cpus=num_cpus,
                resources={"TPU": 0},  # on a TPU host, detecting the chips asks the metadata server
                include_dashboard=False,
                runtime_env={"env_vars": {"HOME": real_home}},
            )
    except BaseException:
        # Ray forgets the processes of a start that it did not finish, and they must not outlive `home`.
        for process in set(psutil.Process().children(recursive=True)) - earlier_children:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        raise


@contextmanager
def _isolation() -> Iterator[Path]:
    """Keep Ray on loopback, behind a token of its own. Yields the home folder to start it with.

    Even with usage stats off, Ray asks the cloud metadata addresses which cloud it is on, unless
    the home folder holds a cluster config.
    """
    variables = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, "0" means loopback on Linux too
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
        "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    }
    forget_token = AuthenticationTokenLoader.instance().reset_cache
    with (
        tempfile.TemporaryDirectory(prefix="scibrief-ray-", ignore_cleanup_errors=True) as home,
        environment(variables),
        # This process read the variable when it imported Ray, so only its children would see the change.
        replaced(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, Ray would copy the working directory and rebuild the environment for workers.
        replaced(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
    ):
        Path(home, "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
        forget_token()
        try:
            yield Path(home)
        finally:
            forget_token()


def usable_cpus() -> int:
    """Ray's own count heeds a container's quota, but not `taskset` or Slurm."""
    count = max(1, int(get_num_cpus(override_docker_cpu_warning=True)))
    return min(count, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else count

"""The service on this machine, on an embedded Ray."""

import logging
import math
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import ray
from ray import serve
from ray.serve.handle import DeploymentHandle

from scibrief.errors import ScibriefError, UsageError
from scibrief.linkage.registry import describe_linker
from scibrief.model_info import ModelInfo
from scibrief.stages.cluster import ray_session, usable_cpus
from scibrief.stages.resources import plan_pool
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model
from scibrief_serving.access import find_key
from scibrief_serving.app import build

log = logging.getLogger(__name__)

_NAME = "scibrief"
# On a busy machine Serve would kill its proxy for being slow to start, and then the next one, for ever.
_PATIENCE = {"RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "120", "RAY_SERVE_PROXY_HEALTH_CHECK_TIMEOUT_S": "60"}


@dataclass(frozen=True, slots=True, kw_only=True)
class LocalService:
    host: str
    port: int
    summarizers: Mapping[str, str]  # by the name that callers use
    linkers: Mapping[str, str]
    blurbs: SummarySettings
    replicas: int | None
    max_batch: int | None
    allow_no_key: bool
    log_file: Path | None


def run(service: LocalService) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests that are under way."""
    key = find_key(service.host, None, service.allow_no_key)
    port = _free_port(service.host, service.port)
    summarizers = {name: describe_model(one, service.blurbs) for name, one in service.summarizers.items()}
    linkers = {name: describe_linker(one) for name, one in service.linkers.items()}
    log_file = _writable_log(service.log_file)
    log.info(f"Loading the models. The log is {log_file}")
    # Each model may use every core, and the kernel shares them out when several are busy.
    cpus = max(usable_cpus(), service.replicas or 0) * (len(summarizers) + len(linkers))
    os.environ.update(_PATIENCE | dict(os.environ))
    with ray_session("local", log_file=log_file, num_cpus=cpus):
        ingress = _start(service.host, port, _arguments(service, summarizers, linkers), log_file)
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit(1) if stop.is_set() else stop.set())
        host = f"[{service.host}]" if ":" in service.host else service.host
        log.info(f"Serving on http://{host}:{port}, with{'' if key else 'out'} a key. Ctrl-C stops it.")
        stop.wait()
        log.info("Finishing the open requests. Another Ctrl-C abandons them.")
        ingress.drain.remote().result()
        serve.delete(_NAME)


def _free_port(host: str, port: int) -> int:
    """Serve would take half a minute to find that it cannot listen, and say little of why."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
            return int(probe.getsockname()[1])
    except (OSError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot listen on {host}, port {port}: {cause}") from None


def _writable_log(path: Path | None) -> Path:
    try:
        if path is None:
            with tempfile.NamedTemporaryFile(prefix="scibrief-serve-", suffix=".log", delete=False) as file:
                return Path(file.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError as error:
        raise UsageError(f"cannot write the log {error.filename}: {error.strerror}") from None
    return path


def _arguments(
    service: LocalService, summarizers: Mapping[str, ModelInfo], linkers: Mapping[str, ModelInfo]
) -> dict[str, Any]:
    models = [*summarizers.values(), *linkers.values()]
    gpus = ray.cluster_resources().get("GPU", 0)
    # Ray counts GPUs in ten-thousandths, and a replica's share must lie on one of them.
    sharers = math.ceil(sum(model.neural for model in models) * (service.replicas or 1) / gpus) if gpus else 0
    machine = {"CPU": usable_cpus(), "memory": psutil.virtual_memory().available / len(models)}

    def replicas(name: str, model: ModelInfo) -> dict[str, Any]:
        if model.neural and sharers:
            count = service.replicas or 1
            sizes = {"gpus": 10_000 // sharers / 10_000, "min_replicas": count, "max_replicas": count}
        else:
            # Sized as for a full machine: threads that wait for each other are ruinous on shared cores.
            pool = plan_pool(model, nodes=[machine])
            fewest, most = (service.replicas,) * 2 if service.replicas else (1, pool.workers)
            cpus = min(pool.threads, max(1, usable_cpus() // most))
            sizes = {"cpus": cpus, "min_replicas": fewest, "max_replicas": most}
        return {
            "name": name,
            "model": model.name,
            **sizes,
            **({"max_batch": service.max_batch} if service.max_batch else {}),
        }

    blurbs = {"blurbs": service.blurbs} | ({"batch_wait_ms": 0} if service.max_batch == 1 else {})
    return {
        "summarizers": [replicas(name, model) | blurbs for name, model in summarizers.items()],
        "linkers": [replicas(name, model) for name, model in linkers.items()],
        "allow_no_key": service.allow_no_key,
    }


def _start(host: str, port: int, arguments: dict[str, Any], log_file: Path) -> DeploymentHandle:
    application = build(arguments)
    try:
        serve.start(http_options={"host": host, "port": port})
        return serve.run(application, name=_NAME)
    except (RuntimeError, TimeoutError, ray.exceptions.RayError) as error:
        raise ScibriefError(f"the service did not start: {_cause(error)} (see {log_file})") from None


def _cause(error: Exception) -> str:
    """The last line of the traceback that a replica died with."""
    application = serve.status().applications.get(_NAME)
    failed = (
        [one for one in application.deployments.values() if one.status == "DEPLOY_FAILED"]
        if application
        else []
    )
    text = failed[0].message if failed else str(error)
    return text.strip().splitlines()[-1].partition("Error: ")[2] or text.strip().splitlines()[-1]

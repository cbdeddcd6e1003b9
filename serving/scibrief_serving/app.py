"""The Serve application: an ingress before one deployment for each model."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

import ray
from fastapi import FastAPI
from ray import serve
from ray.serve.config import BackpressureConfig
from ray.serve.context import _get_global_client
from ray.serve.handle import DeploymentHandle

from scibrief.allocator import KEEP_FREED_MEMORY
from scibrief.identity import stable_hash
from scibrief_serving.access import find_key
from scibrief_serving.api import create_api
from scibrief_serving.client import Choice, ModelClient
from scibrief_serving.loopback import keep_to_loopback
from scibrief_serving.refusal import RETRY_AFTER_SECONDS
from scibrief_serving.replica import ModelReplica
from scibrief_serving.settings import ReplicaSettings, ServiceSettings

Handles = Mapping[str, DeploymentHandle]

_INGRESS_REQUESTS = 1024
_BATCHES_A_REPLICA = 2  # one at work, and the next one forming
_FEWEST_ITEMS_A_REPLICA = 16  # with less at hand, it would idle while the ingress notices


def build(args: dict[str, Any]) -> serve.Application:
    """`args` are the fields of ServiceSettings."""
    settings = ServiceSettings.checked(args, "args")
    summarizers = {one.name: _model("summarizer", one, settings) for one in settings.summarizers}
    linkers = {one.name: _model("linker", one, settings) for one in settings.linkers}
    ingress = serve.deployment(
        Ingress,
        name="ingress",
        ray_actor_options={"num_cpus": 0},
        # The models' queues fill long before these do, and give the better answer.
        max_ongoing_requests=_INGRESS_REQUESTS,
        max_queued_requests=_INGRESS_REQUESTS,
        backpressure_config=BackpressureConfig(retry_after_s=RETRY_AFTER_SECONDS),
        **_seamless_updates(settings),
    )
    return ingress.bind(settings, summarizers, linkers)


def _seamless_updates(settings: ServiceSettings) -> dict[str, Any]:
    """An old replica stops only once its successor runs, and then finishes what it has begun."""
    return {"max_surge_percent": 25, "graceful_shutdown_timeout_s": settings.timeout_seconds}


def _model(kind: str, own: ReplicaSettings, settings: ServiceSettings) -> serve.Application:
    threads = str(max(1, int(own.cpus)))
    variables = {**KEEP_FREED_MEMORY, "OMP_NUM_THREADS": threads, "RAYON_NUM_THREADS": threads}
    deployment = serve.deployment(
        ModelReplica,
        name=_deployment_name(kind, own.name),
        ray_actor_options={
            "num_cpus": own.cpus,
            "num_gpus": own.gpus,
            "runtime_env": _applications_runtime_env_with(variables),
        },
        max_ongoing_requests=max(_BATCHES_A_REPLICA * own.max_batch, _FEWEST_ITEMS_A_REPLICA),
        max_queued_requests=own.queue,
        autoscaling_config={
            "min_replicas": own.min_replicas,
            "max_replicas": own.max_replicas,
            "target_ongoing_requests": max(1, own.max_batch / 2),
            "look_back_period_s": 20,
            "upscale_delay_s": 5,
            "downscale_delay_s": 300,
        },
        health_check_period_s=5,
        logging_config={"enable_access_log": False},  # a line an item; the ingress writes one a request
        **_seamless_updates(settings),
    )
    return deployment.bind(kind, own)


def _applications_runtime_env_with(variables: dict[str, str]) -> dict[str, Any]:
    """Serve gives a deployment that has a runtime env of its own only the application's working_dir."""
    inherited = dict(ray.get_runtime_context().runtime_env) if ray.is_initialized() else {}
    return inherited | {"env_vars": variables | inherited.get("env_vars", {})}


def _deployment_name(kind: str, name: str) -> str:
    """Goes by the callers' name and not by the weights, so that new weights are an update in place."""
    return f"{kind}-{name if re.fullmatch(r'[A-Za-z0-9_.-]{1,60}', name) else stable_hash(name)}"


@serve.ingress()
class Ingress:
    def __init__(self, settings: ServiceSettings, summarizers: Handles, linkers: Handles) -> None:
        def choice(field: str, handles: Handles) -> Choice:
            seconds = settings.timeout_seconds
            return Choice(field, {name: ModelClient(name, one, seconds) for name, one in handles.items()})

        # Only Serve knows where it listens: a config's host is 0.0.0.0 unless it says otherwise.
        host = _get_global_client().http_config.host or ""
        key = find_key(host, settings.api_key_file, settings.allow_no_key)
        keep_to_loopback()
        self._choices = choice("model", summarizers), choice("linker", linkers)
        self._api = create_api(*self._choices, key)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._api

    async def drain(self) -> None:
        """Serve's own shutdown would cut the open connections first."""
        await asyncio.gather(*(one.close() for choice in self._choices for one in choice.clients.values()))

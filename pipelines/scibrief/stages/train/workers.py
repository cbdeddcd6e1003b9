"""Run the training loop on a group of Ray Train workers."""

import os
import signal
import socket
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import ray
import ray.train
import torch
import torch.distributed as dist
from ray.train.backend import Backend
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from scibrief.errors import ScibriefError
from scibrief.stages.train.data import PreparedData, fetch_shard
from scibrief.training.checkpoints import CheckpointStore
from scibrief.training.config import EngineSettings, TrainConfig
from scibrief.training.events import Event
from scibrief.training.run_folder import RunFolder
from scibrief.training.task import TrainingTask

_THREADS_BESIDE_A_GPU = 4


@dataclass(frozen=True, slots=True)
class WorkerSize:
    gpus: int
    threads: int
    # Whether the cluster has room for all the workers now. If not, Ray waits for it to grow.
    fits: bool


def size_workers(engine: EngineSettings, nodes: Sequence[Mapping[str, float]]) -> WorkerSize:
    """`nodes` holds each node's Ray resources."""
    if engine.gpus_per_worker == "auto":
        gpus = int(sum(node.get("GPU", 0) for node in nodes) >= engine.workers)
    else:
        gpus = engine.gpus_per_worker

    def fits(threads: int) -> bool:
        room = [
            min(node.get("CPU", 0) // threads, node.get("GPU", 0) if gpus else engine.workers)
            for node in nodes
        ]
        return sum(room) >= engine.workers

    most = _THREADS_BESIDE_A_GPU if gpus else int(max(node.get("CPU", 0) for node in nodes))
    threads = engine.threads or next(filter(fits, range(most, 0, -1)), 1)
    return WorkerSize(gpus, threads, fits(threads))


def run_workers(
    config: TrainConfig,
    task: TrainingTask,
    data: PreparedData,
    folder: RunFolder,
    size: WorkerSize,
    on_event: Callable[[Event], None],
) -> None:
    """Blocks until the run ends. `on_event` is called in this process, from another thread."""
    # On the driver's node, so that it outlives any worker's.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    events = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})
    trainer = TorchTrainer(
        partial(_work, config, task, data, folder.checkpoints, size.threads, events),
        torch_config=_OwnRendezvous(),
        scaling_config=ray.train.ScalingConfig(
            num_workers=config.engine.workers,
            use_gpu=bool(size.gpus),
            resources_per_worker={"CPU": size.threads} | ({"GPU": size.gpus} if size.gpus else {}),
        ),
        run_config=ray.train.RunConfig(
            # Never the same twice: what resumes is decided by the checkpoints, not by Ray's own state.
            name=f"attempt-{uuid.uuid4().hex[:8]}",
            storage_path=f"{folder.path}/logs",
            storage_filesystem=folder.filesystem,
            failure_config=ray.train.FailureConfig(max_failures=config.engine.max_restarts),
        ),
    )
    relay = threading.Thread(target=_relay, args=(events, on_event), daemon=True)
    relay.start()
    interrupt_handler = signal.getsignal(signal.SIGINT)
    try:
        problem = trainer.fit().return_value
    except ray.train.TrainingFailedError as error:
        raise ScibriefError(
            f"{_cause(error)}\n{folder.name}/logs/ray.log has the details. "
            "The same command resumes from the last checkpoint"
        ) from error
    except SystemExit:
        raise KeyboardInterrupt from None  # Ray Train answers Ctrl-C by exiting with status 0
    finally:
        if signal.getsignal(signal.SIGINT) is not interrupt_handler:
            signal.signal(signal.SIGINT, interrupt_handler)
        with suppress(ray.exceptions.RayError):  # Ray itself may be what failed
            events.put(None)
        relay.join()
        events.shutdown(force=True)
    if problem:
        raise ScibriefError(problem)


def _cause(error: Exception) -> str:
    for rank, failure in sorted(getattr(error, "worker_failures", {}).items()):
        if isinstance(getattr(failure, "health_check_failure", None), ray.exceptions.RayError):
            return f"worker {rank} died, perhaps for lack of memory or with its node"
    lines = [line for line in str(error).splitlines() if line.strip()]
    return f"training failed: {lines[-1]}"


def _relay(events: Queue, on_event: Callable[[Event], None]) -> None:
    with suppress(ray.exceptions.RayError):
        while (event := events.get()) is not None:
            on_event(event)


def _work(
    config: TrainConfig,
    task: TrainingTask,
    data: PreparedData,
    store: CheckpointStore,
    threads: int,
    events: Queue,
) -> str | None:
    """Returns the message of an error that a restart would only repeat."""
    device = get_device()
    os.environ["DS_ACCELERATOR"] = device.type
    from scibrief.training.loop import TrainingLoop

    torch.set_num_threads(threads)
    _join_process_group(device)
    try:
        TrainingLoop(
            config, task, data.corpus, partial(fetch_shard, data.pairs), store, device, events.put
        ).run()
    except ScibriefError as error:
        return str(error)
    finally:
        dist.destroy_process_group()
    return None


def _join_process_group(device: torch.device) -> None:
    """As Ray Train would, but listening on the node's own address. Left to itself, torch listens on
    every interface, even under an embedded Ray that keeps to loopback."""
    context = ray.train.get_context()
    rank, workers = context.get_world_rank(), context.get_world_size()
    address, listener = None, None
    if rank == 0:
        host = ray.util.get_node_ip_address()
        server = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        address, listener = (host, server.getsockname()[1]), server.detach()
    host, port = broadcast_from_rank_zero(address)
    store = dist.TCPStore(host, port, workers, is_master=rank == 0, master_listen_fd=listener)
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(workers))
    dist.init_process_group(
        "nccl" if device.type == "cuda" else "gloo", store=store, rank=rank, world_size=workers
    )


class _SharedGpus(Backend):
    share_cuda_visible_devices = True  # NCCL must see a node's other GPUs to reach them directly


class _OwnRendezvous(TorchConfig):
    @property
    def backend_cls(self) -> Any:
        return _SharedGpus

"""How many copies of a model to run, and what each one gets."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray.data import ActorPoolStrategy

from scibrief.errors import ScibriefError
from scibrief.model_info import ModelInfo
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import load_summarizer

_MAX_THREADS = 8  # decoding gains next to nothing from more
_MEMORY_SHARE = 0.85  # the rest is for the driver, Ray's own processes and its object store


@dataclass(frozen=True, slots=True)
class Pool:
    workers: int
    threads: int  # of each worker
    gpus: int  # of each worker
    smallest_batch: int  # below this a worker is markedly slower an article
    largest_batch: int  # some seconds of work: what a kill loses, and how often progress moves
    batches_in_flight: int  # of each worker

    def map_options(self) -> dict[str, Any]:
        """Arguments for `Dataset.map_batches`. The actors may take every CPU, leaving none for tasks."""
        return {
            "compute": ActorPoolStrategy(
                size=self.workers, max_tasks_in_flight_per_actor=self.batches_in_flight
            ),
            "num_cpus": self.threads,
            "num_gpus": self.gpus,
        }


def plan_pool(
    model: ModelInfo,
    workers: int | None = None,
    articles: int | None = None,
    nodes: Sequence[Mapping[str, float]] | None = None,
) -> Pool:
    """Size the pool for `nodes` (their Ray resources; by default, those of the running cluster)."""
    if nodes is None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1]
    gpu_nodes = [node for node in nodes if node.get("GPU", 0) >= 1] if model.neural else []
    if gpu_nodes:
        nodes, smallest, largest = gpu_nodes, 64, 512
    else:
        smallest, largest = (16, 64) if model.neural else (256, 1024)

    # Processes scale better than threads, so threads only use the cores that memory or GPUs leave over.
    room = [(int(node["CPU"]), _copies_that_fit(model, node, bool(gpu_nodes))) for node in nodes]
    threads = min([_MAX_THREADS, *(cpus // copies for cpus, copies in room)]) if room else 1
    if not gpu_nodes:
        # Ray places CPU workers by their CPUs alone: ask for so many that no node takes more than fit.
        threads = max([threads, *(cpus // (copies + 1) + 1 for cpus, copies in room)])
    capacity = max(1, sum(min(copies, cpus // threads) for cpus, copies in room))

    if workers is None:
        workers = capacity if articles is None else min(capacity, max(1, math.ceil(articles / smallest)))
    if model.neural and not gpu_nodes:
        threads = _widest(threads, workers, [cpus for cpus, _ in room])
    # A batch queued behind a slow one leaves another worker idle at the end; behind a quick one it
    # hides the scheduler's delay.
    in_flight = 1 if model.neural and not gpu_nodes else 2
    return Pool(workers, threads, int(bool(gpu_nodes)), smallest, largest, in_flight)


def _copies_that_fit(model: ModelInfo, node: Mapping[str, float], on_gpu: bool) -> int:
    memory = _MEMORY_SHARE * (node.get("memory", 0) + node.get("object_store_memory", 0))
    limits = [node["CPU"], memory // model.memory_bytes, node["GPU"] if on_gpu else math.inf]
    return max(1, int(min(limits)))


def _widest(threads: int, workers: int, cpus: Sequence[int]) -> int:
    """The most threads, up to the useful limit, at which all the workers still find a place."""
    for wider in range(max(threads, _MAX_THREADS), 0, -1):
        if sum(count // wider for count in cpus) >= workers:
            return wider
    return 1


def enter_worker(pool: Pool, neural: bool) -> str:
    """Hold one of the pool's actors to its threads, and give its device."""
    if neural:
        os.environ["RAYON_NUM_THREADS"] = str(pool.threads)  # the tokenizer's
        import torch

        torch.set_num_threads(pool.threads)
    return "cuda" if pool.gpus else "cpu"


def require_same_version(model: ModelInfo, loaded_version: str) -> None:
    if loaded_version != model.version:
        raise ScibriefError(
            f"{model.name!r} has version {loaded_version} on a worker, and {model.version} on the driver: "
            "every node needs the same weights and the same scibrief"
        )


def load_in_worker(model: ModelInfo, settings: SummarySettings, pool: Pool) -> Summarizer:
    summarizer = load_summarizer(model.name, device=enter_worker(pool, model.neural), **settings.model_dump())
    require_same_version(model, summarizer.version)
    return summarizer

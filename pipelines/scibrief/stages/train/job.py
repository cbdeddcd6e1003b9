"""`scibrief train`: prepare the data, train or resume, and make the model."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray
from pyarrow import fs

from scibrief.errors import ScibriefError, UsageError
from scibrief.stages.cluster import cluster_address, ray_session, usable_cpus
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.sharing import warn_of_local_paths
from scibrief.stages.train.data import (
    PreparedData,
    SourceFiles,
    list_sources,
    prepare_data,
    training_articles,
)
from scibrief.stages.train.monitor import Monitor
from scibrief.stages.train.workers import WorkerSize, run_workers, size_workers
from scibrief.training.checkpoints import Checkpoint, is_out_of_patience
from scibrief.training.config import EngineSettings, TrainConfig
from scibrief.training.resume import require_same_data
from scibrief.training.run_folder import RunFolder
from scibrief.training.stages import Stage, prepare_start, stages_left
from scibrief.training.task import TrainingTask

log = logging.getLogger(__name__)

# An embedded Ray claims more CPUs than there are, up to this, so that a small machine can try a config.
_MOST_THREADS_A_CORE = 4


def train(config: TrainConfig, output: str, address: str | None = None) -> dict[str, Any]:
    """Write `output`/model, resuming if `output` holds this run. Returns the run's results."""
    run = RunFolder(output)
    stages_left(config, run)  # a wrong call fails before anything slow
    sources = list_sources(config)
    articles = partial(training_articles, sources)
    run.create()
    with exclusive(Location.of(output) / ".lock", run.name), _log_file(run) as log_file:
        first, *later = stages_left(config, run)
        prepare_start(first, articles)
        task = first.task(articles)
        with ray_session(address, log_file=log_file, num_cpus=_embedded_cpus(config.engine)):
            warn_of_local_paths(output, [file.uri for source in sources for file in source.files])
            job = _Job(config, run, sources, can_grow=cluster_address(address) is not None)
            results = job.train(first, task)
            for stage in later:
                results = job.train(stage, stage.task(articles))
        return results


@dataclass(frozen=True)
class _Job:
    config: TrainConfig
    run: RunFolder
    sources: Sequence[SourceFiles]
    can_grow: bool

    def train(self, stage: Stage, task: TrainingTask) -> dict[str, Any]:
        config, saved = stage.config, stage.folder.checkpoints.latest()
        log.info(f"Stage {stage.name}: preparing the data" if stage.name else "Preparing the data")
        data = prepare_data(self.sources, task, config)
        if saved:
            require_same_data(saved, data.corpus.data_hash, self.run.name)
        _describe(data)
        if saved and _is_over(saved, data, config):
            # A limit that was lowered only to finish the run must not go on record as its schedule.
            trained = TrainConfig.checked(saved.config)
            config = config.model_copy(update={"training": trained.training, "engine": trained.engine})
        else:
            size = _size_workers(config.engine, self.can_grow)
            self.run.write_config(self.config)
            steps = data.corpus.total_steps(config)
            with stage.folder.tensorboard() as board, closing(Monitor(steps, board)) as monitor:
                run_workers(config, task, data, stage.folder, size, monitor.show)
        return _finish(config, task, data, stage.folder)


def _embedded_cpus(engine: EngineSettings) -> int:
    cores = usable_cpus()
    return min(max(cores, engine.workers * (engine.threads or 1)), _MOST_THREADS_A_CORE * cores)


@contextmanager
def _log_file(folder: RunFolder) -> Iterator[Path]:
    if folder.is_local:
        yield Path(folder.path, "logs", "ray.log")
        return
    with tempfile.TemporaryDirectory(prefix="scibrief-log-") as scratch:
        log_file = Path(scratch, "ray.log")
        log_file.touch()
        try:
            yield log_file
        finally:
            fs.copy_files(scratch, f"{folder.path}/logs", destination_filesystem=folder.filesystem)


def _describe(data: PreparedData) -> None:
    counts, corpus = data.counts, data.corpus
    log.info(
        f"Data: {len(corpus.train):,} training pairs, {len(corpus.validation):,} validation pairs, "
        f"{counts['test']:,} records held out for test"
    )
    if counts["overlapping"]:
        log.info(f"Training pairs dropped by model.overlap_limit: {counts['overlapping']:,}")
    if counts["empty"]:
        log.warning(f"records dropped for lack of an abstract or a summary: {counts['empty']:,}")
    if counts["unreadable"]:
        log.warning(f"records dropped as unreadable: {counts['unreadable']:,}, such as {data.first_problem}")
    if not len(corpus.validation):
        log.warning("with nothing to validate on, the run cannot stop early, and its last step is the model")


def _is_over(saved: Checkpoint, data: PreparedData, config: TrainConfig) -> bool:
    return saved.step >= data.corpus.total_steps(config) or is_out_of_patience(saved.validations, config)


def _size_workers(engine: EngineSettings, can_grow: bool) -> WorkerSize:
    size = size_workers(engine, [node["Resources"] for node in ray.nodes() if node["Alive"]])
    workers = f"{engine.workers} × ({size.gpus} GPU, {size.threads} CPU)"
    if not size.fits and not can_grow:
        raise UsageError(
            f"this machine has no room for {workers}: lower engine.workers, engine.threads or "
            "engine.gpus_per_worker with --set, or join a cluster with --address"
        )
    log.info(f"Workers: {workers}, ZeRO stage {engine.zero_stage}")
    if not size.fits:
        log.warning("the cluster has no room for them yet, so the run waits for it to grow")
    return size


def _finish(config: TrainConfig, task: TrainingTask, data: PreparedData, folder: RunFolder) -> dict[str, Any]:
    latest = folder.checkpoints.latest()
    if latest is None:
        raise ScibriefError(f"{folder.name} holds no checkpoint. On a cluster, it must be on shared storage")
    best = folder.checkpoints.best(latest, config)
    steps = [score.step for score in (best if config.checkpoints.average else best[:1])] or [latest.step]
    results: dict[str, Any] = {
        "training_pairs": len(data.corpus.train),
        "validation_pairs": len(data.corpus.validation),
        "test_records": data.counts["test"],
        "overlapping_pairs": data.counts["overlapping"],
        "empty_records": data.counts["empty"],
        "unreadable_records": data.counts["unreadable"],
        "planned_steps": data.corpus.total_steps(config),
        "steps": latest.step,
        "model_steps": sorted(steps),
    }
    if best:
        results["best_validation_loss"] = round(best[0].loss, 4)
        results["best_validation_accuracy"] = round(best[0].accuracy, 4)
    provenance = {"data_hash": latest.data_hash, "config": config.model_dump(mode="json"), "results": results}
    folder.write_model(task, steps, provenance)
    return results

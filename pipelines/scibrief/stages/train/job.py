"""`scibrief train`: prepare the data, train or resume, and make the model."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import ray
from pyarrow import fs

from scibrief.errors import ScibriefError, UsageError
from scibrief.stages.cluster import cluster_address, ray_session, usable_cpus
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.sharing import warn_of_local_paths
from scibrief.stages.train.data import PreparedData, list_sources, prepare_data, training_texts
from scibrief.stages.train.monitor import Monitor
from scibrief.stages.train.workers import run_workers, size_workers
from scibrief.training.checkpoints import Checkpoint, is_out_of_patience
from scibrief.training.config import EngineSettings, TrainConfig
from scibrief.training.resume import require_same_data
from scibrief.training.run_folder import RunFolder
from scibrief.training.task import TrainingTask
from scibrief.training.tasks import build_task

log = logging.getLogger(__name__)

# An embedded Ray claims more CPUs than there are, up to this, so that a small machine can try a config.
_MOST_THREADS_A_CORE = 4


def train(config: TrainConfig, output: str, address: str | None = None) -> dict[str, Any]:
    """Write `output`/model, resuming if `output` holds this run. Returns the run's results."""
    folder = RunFolder(output)
    folder.resume_point(config)  # a wrong call fails before anything slow
    sources = list_sources(config)
    log.info("Preparing the data")
    task = build_task(config.model, config.optimizer, config.seed, lambda: training_texts(sources))
    folder.create()
    with exclusive(Location.of(output) / ".lock", folder.name), _log_file(folder) as log_file:
        saved = folder.resume_point(config)
        with ray_session(address, log_file=log_file, num_cpus=_embedded_cpus(config.engine)):
            warn_of_local_paths(output, [file.uri for source in sources for file in source.files])
            data = prepare_data(sources, task, config)
            if saved:
                require_same_data(saved, data.corpus.data_hash, folder.name)
            _describe(data)
            if saved and _is_over(saved, data, config):
                # A limit that was lowered only to finish the run must not go on record as its schedule.
                trained = TrainConfig.checked(saved.config)
                config = config.model_copy(update={"training": trained.training, "engine": trained.engine})
            else:
                _run(config, task, data, folder, can_grow=cluster_address(address) is not None)
        return _finish(config, task, data, folder)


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


def _run(
    config: TrainConfig, task: TrainingTask, data: PreparedData, folder: RunFolder, can_grow: bool
) -> None:
    size = size_workers(config.engine, [node["Resources"] for node in ray.nodes() if node["Alive"]])
    workers = f"{config.engine.workers} × ({size.gpus} GPU, {size.threads} CPU)"
    if not size.fits and not can_grow:
        raise UsageError(
            f"this machine has no room for {workers}: lower engine.workers, engine.threads or "
            "engine.gpus_per_worker with --set, or join a cluster with --address"
        )
    log.info(f"Workers: {workers}, ZeRO stage {config.engine.zero_stage}")
    if not size.fits:
        log.warning("the cluster has no room for them yet, so the run waits for it to grow")
    folder.write_config(config)
    with folder.tensorboard() as board, closing(Monitor(data.corpus.total_steps(config), board)) as monitor:
        run_workers(config, task, data, folder, size, monitor.show)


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

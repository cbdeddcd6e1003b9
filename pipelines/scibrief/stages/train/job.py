"""`scibrief train`: prepare the data, train or resume, and make the model."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
from pyarrow import fs

from scibrief.errors import ScibriefError
from scibrief.stages.cluster import ray_session, usable_cpus
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.train.data import PreparedData, list_sources, prepare_data, training_texts
from scibrief.stages.train.monitor import Monitor, say
from scibrief.stages.train.workers import run_workers, size_workers
from scibrief.training.checkpoints import Checkpoint, is_out_of_patience
from scibrief.training.config import TrainConfig
from scibrief.training.resume import require_same_data
from scibrief.training.run_folder import RunFolder
from scibrief.training.task import TrainingTask
from scibrief.training.tasks import build_task


def train(config: TrainConfig, output: str, address: str | None = None) -> dict[str, Any]:
    """Write `output`/model, resuming if `output` holds this run. Returns the run's results."""
    folder = RunFolder(output)
    folder.resume_point(config)  # a wrong call fails before anything slow
    sources = list_sources(config)
    task = build_task(config.model, config.optimizer, config.seed, lambda: training_texts(sources))
    folder.create()
    cpus = max(usable_cpus(), config.engine.workers * (config.engine.threads or 1))
    with exclusive(Location.of(output) / ".lock", folder.name), _log_file(folder) as log_file:
        saved = folder.resume_point(config)
        with ray_session(address, log_file=log_file, num_cpus=cpus):
            data = prepare_data(sources, task, config)
            if saved:
                require_same_data(saved, data.corpus.data_hash, folder.name)
            folder.write_config(config)
            _describe(data)
            if not (saved and _is_over(saved, data, config)):
                _run(config, task, data, folder, saved.step if saved else 0, log_file)
        return _finish(config, task, data, folder)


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
            fs.copy_files(
                str(log_file), f"{folder.path}/logs/ray.log", destination_filesystem=folder.filesystem
            )


def _describe(data: PreparedData) -> None:
    counts, corpus = data.counts, data.corpus
    say(
        f"Data: {len(corpus.train):,} training pairs, {len(corpus.validation):,} validation pairs, "
        f"{counts['test']:,} records held out for test"
    )
    if counts["empty"]:
        say(f"Dropped {counts['empty']:,} records that lack an abstract or a summary")
    if counts["unreadable"]:
        say(f"Dropped {counts['unreadable']:,} unreadable records, such as {data.first_problem}")
    if not len(corpus.validation):
        say("With nothing to validate on, the run cannot stop early, and the model is its last step's")


def _is_over(saved: Checkpoint, data: PreparedData, config: TrainConfig) -> bool:
    return saved.step >= data.corpus.total_steps(config) or is_out_of_patience(saved.validations, config)


def _run(
    config: TrainConfig, task: TrainingTask, data: PreparedData, folder: RunFolder, done: int, log_file: Path
) -> None:
    size = size_workers(config.engine, [node["Resources"] for node in ray.nodes() if node["Alive"]])
    each = f"{size.gpus} GPU and {size.threads} CPU" if size.gpus else f"{size.threads} CPU"
    say(f"Workers: {config.engine.workers} × {each}, ZeRO stage {config.engine.zero_stage}")
    if not size.fits:
        say("The cluster has no room for them yet, so the run waits for it to grow")
    with folder.tensorboard() as log, Monitor(data.corpus.total_steps(config), done, log) as monitor:
        run_workers(config, task, data, folder, size, monitor.show)


def _finish(config: TrainConfig, task: TrainingTask, data: PreparedData, folder: RunFolder) -> dict[str, Any]:
    latest = folder.checkpoints.latest()
    if latest is None:
        raise ScibriefError(f"{folder.name} holds no checkpoint. On a cluster, it must be on shared storage")
    best = folder.checkpoints.best(latest, config)
    steps = [score.step for score in (best if config.checkpoints.average else best[:1])] or [latest.step]
    results = {
        "training_pairs": len(data.corpus.train),
        "validation_pairs": len(data.corpus.validation),
        "test_records": data.counts["test"],
        "empty_records": data.counts["empty"],
        "unreadable_records": data.counts["unreadable"],
        "steps": latest.step,
        "stopped_early": latest.step < data.corpus.total_steps(config),
        "model_steps": sorted(steps),
    }
    if best:
        results |= {
            "best_validation_loss": round(best[0].loss, 4),
            "best_validation_accuracy": round(best[0].accuracy, 4),
        }
    provenance = {"data_hash": latest.data_hash, "config": config.model_dump(mode="json"), "results": results}
    folder.write_model(task, steps, provenance)
    return results

"""The trials, on Ray Tune.

Each result is stored as it comes in, and a new start runs only the trials without one. Tune's own
`restore` would need a pickle of the whole experiment, and its snapshots lag behind by seconds.
"""

import json
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ray import tune

from scibrief.errors import ScibriefError
from scibrief.identity import stable_hash
from scibrief.linkage.tuning.labelled import Key
from scibrief.linkage.tuning.predictors import Point, Predictor
from scibrief.metrics.links.scoring import f1
from scibrief.stages.progress import Progress
from scibrief.stages.resumable.location import Location
from scibrief.stages.temporary import environment

_MOST_AT_ONCE = 4  # trials are so short that Tune's own loop cannot feed more
_QUIET_TUNE = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",
    "RAY_AIR_NEW_OUTPUT": "0",  # the new output prints tables whatever the verbosity
}


@dataclass(frozen=True, slots=True)
class Trial:
    point: Point
    counts: np.ndarray  # [papers, (right, answered, gold)]
    seconds: float

    def f1(self, papers: np.ndarray) -> float:
        return float(f1(self.counts[papers].sum(axis=0)))


def run_trials(
    points: Sequence[Point], predictor: Predictor, key: Key, ledger: Location, start_ray: Callable[[], None]
) -> list[Trial]:
    ledger.make_folder()
    done = set(ledger.names())
    if missing := [point for point in points if _name(point) not in done]:
        start_ray()
        with (
            tempfile.TemporaryDirectory(prefix="scibrief-tune-") as scratch,
            environment(_QUIET_TUNE),
            Progress("Trials", len(points), "trials", completed=len(points) - len(missing)) as progress,
        ):
            outcome = tune.Tuner(
                tune.with_parameters(_Trainable, predictor=predictor, key=key),
                param_space={"point": tune.grid_search(missing)},
                tune_config=tune.TuneConfig(reuse_actors=True, max_concurrent_trials=_MOST_AT_ONCE),
                run_config=tune.RunConfig(
                    storage_path=scratch,
                    verbose=0,
                    callbacks=[_Recorder(ledger, progress)],
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                ),
            ).fit()
            for error in outcome.errors:
                cause = str(error).strip().splitlines()[-1]
                raise ScibriefError(f"a trial failed: {cause}. The same command runs the unfinished ones")
    return [_stored(point, ledger) for point in points]


class _Trainable(tune.Trainable):
    """An actor fetches what is shared once, and then runs one trial after another."""

    def setup(self, config: dict[str, Any], predictor: Predictor, key: Key) -> None:
        self._predictor, self._key = predictor, key

    def step(self) -> dict[str, Any]:
        started = time.process_time()
        counts = self._key.counts(self._predictor(self.config["point"]).chosen)
        return {
            "outcome": json.dumps({"counts": counts.tolist(), "seconds": time.process_time() - started}),
            "done": True,
        }

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class _Recorder(tune.Callback):
    def __init__(self, ledger: Location, progress: Progress) -> None:
        self._ledger, self._progress = ledger, progress

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any
    ) -> None:
        (self._ledger / _name(trial.config["point"])).write(result["outcome"].encode())
        self._progress.advance()

    def __getstate__(self) -> dict[str, Any]:
        return {}  # Tune pickles its settings into its scratch folder, and a progress bar holds locks


def _name(point: Point) -> str:
    return f"{stable_hash(dict(point))}.json"


def _stored(point: Point, ledger: Location) -> Trial:
    if (content := (ledger / _name(point)).read()) is None:
        raise ScibriefError("Ray Tune ended before its trials did. The same command runs the unfinished ones")
    outcome = json.loads(content)
    return Trial(point, np.array(outcome["counts"]), outcome["seconds"])

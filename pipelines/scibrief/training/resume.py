"""What must stay the same for a run to go on from its checkpoint."""

import json
from collections.abc import Iterator
from typing import Any

from scibrief.errors import UsageError
from scibrief.training.checkpoints import Checkpoint
from scibrief.training.config import TrainConfig

# The data is compared by its tokens instead, so files may move.
_FIXED = (
    "seed.",
    "model.",
    "optimizer.",
    "training.clip_norm.",
    "validation.metric.",
    "validation.max_examples.",
)
# These are only stored with the model.
_FREE = ("model.credits.", "model.length_penalty.", "model.keyword_bonus.", "model.rerank.")


def require_same_settings(saved: Checkpoint, config: TrainConfig, folder: str) -> None:
    # Reading the old config again gives it the defaults of any setting that was added since.
    before = TrainConfig.checked(saved.config, f"the checkpoint in {folder}")
    old, new = (dict(_leaves(settings.model_dump(mode="json"))) for settings in (before, config))
    changes = [
        f"{key.rstrip('.')} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
        for key in {**old, **new}
        if key.startswith(_FIXED) and key not in _FREE and old.get(key) != new.get(key)
    ]
    if changes:
        more = f", and {len(changes) - 5} more" if len(changes) > 5 else ""
        raise UsageError(
            f"{folder} holds a run with other settings: {'; '.join(changes[:5])}{more}. "
            f"Resume it with its own config, {folder}/config.yaml, or train into a new folder"
        )
    if before.pairs_per_step != config.pairs_per_step:
        raise UsageError(
            f"{folder} holds a run of {before.pairs_per_step} pairs a step, but engine.workers × "
            f"training.micro_batch × training.accumulation is now {config.pairs_per_step}. "
            f"To resume it, add {_same_batch(before.pairs_per_step, config)}"
        )


def require_same_data(saved: Checkpoint, data_hash: str, folder: str) -> None:
    if saved.data_hash != data_hash:
        raise UsageError(
            f"{folder} holds a run on other data: its pairs hashed to {saved.data_hash}, and these to "
            f"{data_hash}. Restore the files and the splits in {folder}/config.yaml, "
            "or train into a new folder"
        )


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}{name}.")
    else:
        yield key, value


def _same_batch(pairs: int, config: TrainConfig) -> str:
    """The options that restore the size of a step, with no more workers and no larger micro-batch."""
    workers = _largest_divisor(pairs, config.engine.workers)
    micro_batch = _largest_divisor(pairs // workers, config.training.micro_batch)
    settings = {
        "engine.workers": (workers, config.engine.workers),
        "training.micro_batch": (micro_batch, config.training.micro_batch),
        "training.accumulation": (pairs // workers // micro_batch, config.training.accumulation),
    }
    return " ".join(f"--set {key}={needed}" for key, (needed, given) in settings.items() if needed != given)


def _largest_divisor(number: int, limit: int) -> int:
    return next(divisor for divisor in range(min(number, limit), 0, -1) if number % divisor == 0)

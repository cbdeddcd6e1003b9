"""The models that the trainer can train. Importing their settings loads no torch."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from scibrief.training.tasks.settings import ModelSettings, OptimizerSettings

if TYPE_CHECKING:
    from scibrief.training.task import TrainingTask

__all__ = ["ModelSettings", "OptimizerSettings", "build_task"]


def build_task(
    model: ModelSettings, optimizer: OptimizerSettings, seed: int, texts: Callable[[], Iterable[str]]
) -> "TrainingTask":
    """`texts` yields the training text. Only a model built from scratch reads it, to learn a tokenizer."""
    if model.kind == "sciberta":
        from scibrief.training.tasks.sciberta import SciBertaTask

        return SciBertaTask(model, optimizer, seed, texts)

    from scibrief.training.tasks.seq2seq import Seq2SeqTask

    return Seq2SeqTask(model, optimizer, seed, texts)

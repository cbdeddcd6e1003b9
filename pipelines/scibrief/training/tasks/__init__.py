"""The models that the trainer can train. Importing their settings loads no torch."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from scibrief.records import Article
from scibrief.training.tasks.settings import ModelSettings, OptimizerSettings

if TYPE_CHECKING:
    from scibrief.training.task import TrainingTask

__all__ = ["Articles", "ModelSettings", "OptimizerSettings", "build_task"]

# Yields the training articles, each time that it is called.
Articles = Callable[[], Iterable[Article]]


def build_task(
    model: ModelSettings,
    optimizer: OptimizerSettings,
    seed: int,
    articles: Articles,
    start: str = "",
    stage: str = "",
) -> "TrainingTask":
    """Only a Transformer from scratch reads `articles`, to learn a tokenizer.

    A recurrent model goes on from the folder `start`: its `stage`'s forerunner, or that of `write_start`.
    """

    def texts() -> Iterator[str]:
        return (text for one in articles() for text in (one.title, one.abstract, *one.reference_summaries))

    if model.kind == "pgn":
        from scibrief.training.tasks.recurrent.pgn import PgnTask

        return PgnTask(model, optimizer, seed, start)
    if model.kind == "rl-ea":
        from scibrief.training.tasks.recurrent.rl_ea import TASKS

        return TASKS[stage](model, optimizer, seed, start)
    if model.kind == "sciberta":
        from scibrief.training.tasks.sciberta import SciBertaTask

        return SciBertaTask(model, optimizer, seed, texts)

    from scibrief.training.tasks.seq2seq import Seq2SeqTask

    return Seq2SeqTask(model, optimizer, seed, texts)

"""Training PGN, and with a frozen encoder PGN-E."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from scibrief.records import Article
from scibrief.summarizers.recurrent.architecture import PgnArchitecture
from scibrief.summarizers.recurrent.context import Context, copy_context, load_context
from scibrief.summarizers.recurrent.pointer import PointerGenerator
from scibrief.summarizers.recurrent.storage import read_architecture, with_weights
from scibrief.summarizers.recurrent.words import RunningText, Words
from scibrief.summarizers.sources import resolve_model
from scibrief.text.sentences import count_words
from scibrief.training.task import Example
from scibrief.training.tasks.recurrent.base import RecurrentTask
from scibrief.training.tasks.recurrent.pointer_loss import longest_first, pointer_batch, pointer_loss
from scibrief.training.tasks.settings import OptimizerSettings, PgnSettings


class PgnTask(RecurrentTask):
    shape: PgnArchitecture

    def __init__(self, settings: PgnSettings, optimizer: OptimizerSettings, seed: int, start: str) -> None:
        super().__init__(settings, optimizer, seed, start)
        self.settings = settings
        shape = read_architecture(resolve_model(start), PgnArchitecture)
        self.shape = shape.model_copy(update={"coverage": settings.coverage > 0})

    def _pairs(self, article: Article, summary: str) -> list[Example]:
        text = RunningText(article)
        source = text.prompt(self.layout, count_words(summary)).cut(self.layout.max_input_tokens)
        target = Words.of(" ".join(text.sentences_of(summary)))
        return [self._copying_pair(source, target, source.strings() if self.shape.context else ())]

    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        return {**pointer_batch(examples), "words": [example.texts for example in longest_first(examples)]}

    def _build_model(self) -> nn.Module:
        shape = self.shape.context
        context = cache(partial(load_context, resolve_model(self.start), shape, "auto")) if shape else None
        return PgnLoss(self._starting_network(), self.settings.coverage, context)

    def _starting_network(self) -> PointerGenerator:
        network = PointerGenerator(len(self.vocabulary), self.shape, self.settings.dropout)
        return with_weights(network, resolve_model(self.start))

    def _save_weights(self, trained: Mapping[str, Tensor], folder: Path) -> None:
        super()._save_weights(trained, folder)
        if self.shape.context:
            copy_context(self.shape.context, resolve_model(self.start).folder, folder)

    def _method(self) -> str:
        frozen = self.shape.context and {"elmo": "ELMo", "bert": "BERT"}[self.shape.context.kind]
        name = f"PGN-E on a frozen {frozen}" if frozen else "PGN"
        return f"{name}, {'with' if self.shape.coverage else 'without'} coverage"


class PgnLoss(nn.Module):
    """The frozen encoder is no submodule, or DeepSpeed would cast it and cut it up."""

    def __init__(
        self, network: PointerGenerator, coverage: float, context_on: Callable[[torch.device], Context] | None
    ) -> None:
        super().__init__()
        self.network, self._coverage, self._context_on = network, coverage, context_on

    def forward(self, sources: Tensor, targets: Tensor, words: list[Sequence[str]]) -> tuple[Tensor, Tensor]:
        with torch.autocast(sources.device.type, enabled=False):
            context = self._context_on(sources.device)(words) if self._context_on else None
        return pointer_loss(self.network, sources, targets, context, self._coverage)

"""What the tasks that train a summarizer share: clean pairs, the optimizer and the folder's records."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from scibrief.errors import UsageError
from scibrief.identity import record_key, split_fraction
from scibrief.records import Article
from scibrief.summarizers.card import read_credits, write_card
from scibrief.summarizers.folder import Manifest, PromptFormat, write_manifest
from scibrief.summarizers.sources import ModelSource, resolve_model
from scibrief.text.cleaning import clean_text
from scibrief.text.sentences import with_full_stop
from scibrief.training.task import Example, OptimizerPlan, TrainingTask
from scibrief.training.tasks.optimizer import plan_optimizer
from scibrief.training.tasks.settings import OptimizerSettings, SummarizerSettings, TransformerSettings


def resolve_base(settings: SummarizerSettings) -> ModelSource | None:
    if settings.base is None:
        return None
    source = resolve_model(settings.base, settings.revision)
    if source.manifest and source.manifest.kind != settings.kind:
        kind = source.manifest.kind
        raise UsageError(f"model.base: {settings.base!r} is a {kind} model, so model.kind must be {kind}")
    if not source.manifest and not isinstance(settings, TransformerSettings):
        raise UsageError(f"model.base: {settings.base!r} is not the folder of a {settings.kind} model")
    return source


def cleaned(article: Article) -> Article:
    return replace(article, title=clean_text(article.title), abstract=clean_text(article.abstract))


class SummarizationTask(TrainingTask):
    def __init__(self, settings: SummarizerSettings, optimizer: OptimizerSettings, seed: int) -> None:
        self.common, self.optimizer, self.seed = settings, optimizer, seed
        self.layout = PromptFormat(
            title=settings.title_dropout < 1,
            length_control=settings.length_control,
            max_input_tokens=settings.max_input_tokens,
        )
        self._pinned_base: tuple[str, str | None] | None = None
        if settings.base is not None and (source := resolve_base(settings)):
            # Workers have another working directory, and may be on another machine.
            is_portable = source.revision is not None or settings.base == "default" or "://" in settings.base
            self._pinned_base = (settings.base if is_portable else str(source.folder), source.revision)

    def find_base(self) -> ModelSource | None:
        """The files that training starts from, on this machine; None from scratch."""
        return resolve_model(*self._pinned_base) if self._pinned_base else None

    def encode(self, article: Article) -> list[Example]:
        # The prefix keeps this draw apart from the one that splits the data.
        draw = split_fraction(f"title of {record_key(article.id, article.doi)}", self.seed)
        article = cleaned(replace(article, title="") if draw < self.common.title_dropout else article)
        summaries = filter(None, map(clean_text, article.reference_summaries)) if article.abstract else ()
        return [pair for summary in summaries for pair in self._pairs(article, with_full_stop(summary))]

    def build_model(self) -> nn.Module:
        # Every worker, and `save`, must draw the same initial weights.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            return self._build_model().train()

    def build_optimizer(self, model: nn.Module, total_steps: int) -> OptimizerPlan:
        return plan_optimizer(model, self.optimizer, total_steps)

    def save(self, trained: Mapping[str, Tensor], folder: Path, provenance: Mapping[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._save_weights({name.removeprefix("network."): value for name, value in trained.items()}, folder)
        base = self.find_base()
        manifest = Manifest(
            kind=self.common.kind,
            base_model=base.whole.name if base else None,
            base_revision=base.whole.revision if base else None,
            prompt=self.layout,
            length_penalty=self.common.length_penalty,
            keyword_bonus=self.common.keyword_bonus if isinstance(self.common, TransformerSettings) else 0.0,
            data_hash=provenance["data_hash"],
            training={name: value for name, value in provenance.items() if name != "data_hash"},
        )
        write_manifest(folder, manifest)
        credits = "\n\n".join(dict.fromkeys([self.common.credits.strip(), read_credits(base)]))
        start = f"from `{self.common.base}`" if base else "from scratch"
        write_card(folder, manifest, f"{self._method()}, {start}", credits, provenance["results"])

    @abstractmethod
    def _pairs(self, article: Article, summary: str) -> list[Example]:
        """Both are cleaned, and neither is empty."""

    @abstractmethod
    def _build_model(self) -> nn.Module:
        """The loss module, which holds the model as `network`, or a part of it under that part's name."""

    @abstractmethod
    def _save_weights(self, trained: Mapping[str, Tensor], folder: Path) -> None:
        """`trained` is named from the network down."""

    @abstractmethod
    def _method(self) -> str:
        """A few words for the model card."""

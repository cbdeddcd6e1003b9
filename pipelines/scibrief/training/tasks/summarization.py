"""What the tasks that train a summarizer share: pairs, batches, the optimizer and the folder's records."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scibrief.errors import UsageError
from scibrief.identity import record_key, split_fraction
from scibrief.records import Article
from scibrief.summarizers.card import read_credits, write_card
from scibrief.summarizers.folder import Manifest, PromptFormat, write_manifest
from scibrief.summarizers.seq2seq.prompt import encode_prompt
from scibrief.summarizers.sources import ModelSource, resolve_model
from scibrief.text.cleaning import clean_text
from scibrief.text.sentences import with_full_stop
from scibrief.training.task import Example, OptimizerPlan, TrainingTask
from scibrief.training.tasks.optimizer import plan_optimizer
from scibrief.training.tasks.packing import IGNORED_LABEL
from scibrief.training.tasks.settings import OptimizerSettings, SummarizerSettings


class SummarizationTask(TrainingTask):
    kind: ClassVar[Literal["seq2seq", "sciberta"]]
    tokenizer: Any

    def __init__(self, settings: SummarizerSettings, optimizer: OptimizerSettings, seed: int) -> None:
        self.common, self.optimizer, self.seed = settings, optimizer, seed
        self.layout = PromptFormat(
            title=settings.title_dropout < 1,
            length_control=settings.length_control,
            max_input_tokens=settings.max_input_tokens,
        )
        self._pinned_base: tuple[str, str | None] | None = None
        if settings.base is not None:
            source = resolve_model(settings.base, settings.revision)
            if source.manifest and source.manifest.kind != self.kind:
                raise UsageError(
                    f"model.base: {settings.base!r} is a {source.manifest.kind} model, "
                    f"so model.kind must be {source.manifest.kind}"
                )
            # Workers have another working directory, and may be on another machine.
            is_portable = source.revision is not None or settings.base == "default" or "://" in settings.base
            self._pinned_base = (settings.base if is_portable else str(source.folder), source.revision)

    def find_base(self) -> ModelSource | None:
        """The files that training starts from, on this machine; None from scratch."""
        return resolve_model(*self._pinned_base) if self._pinned_base else None

    def encode(self, article: Article) -> list[Example]:
        # The prefix keeps this draw apart from the one that splits the data.
        draw = split_fraction(f"title of {record_key(article.id, article.doi)}", self.seed)
        title = "" if draw < self.common.title_dropout else clean_text(article.title)
        article = replace(article, title=title, abstract=clean_text(article.abstract))
        if not article.abstract:
            return []
        return [
            Example(
                encode_prompt(self.tokenizer, self.layout, article, len(summary.split())).token_ids,
                # A cut target loses its end token too, so the model never learns to stop in mid-sentence.
                self._encode_target(with_full_stop(summary))[: self.common.max_target_tokens],
            )
            for summary in map(clean_text, article.reference_summaries)
            if summary
        ]

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        sources = [torch.tensor(example.source_ids, dtype=torch.long) for example in examples]
        targets = [torch.tensor(example.target_ids, dtype=torch.long) for example in examples]
        return {
            "input_ids": pad_sequence(sources, batch_first=True, padding_value=self.tokenizer.pad_token_id),
            "attention_mask": pad_sequence([torch.ones_like(ids) for ids in sources], batch_first=True),
            "labels": pad_sequence(targets, batch_first=True, padding_value=IGNORED_LABEL),
        }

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
            kind=self.kind,
            base_model=base.whole.name if base else None,
            base_revision=base.whole.revision if base else None,
            prompt=self.layout,
            length_penalty=self.common.length_penalty,
            data_hash=provenance["data_hash"],
            training={name: value for name, value in provenance.items() if name != "data_hash"},
        )
        write_manifest(folder, manifest)
        credits = "\n\n".join(dict.fromkeys([self.common.credits.strip(), read_credits(base)]))
        start = f"from `{self.common.base}`" if base else "from scratch"
        write_card(folder, manifest, f"{self._method()}, {start}", credits, provenance["results"])

    def _check_places(self, places: int | None) -> None:
        for name in ("max_input_tokens", "max_target_tokens"):
            if places is not None and getattr(self.common, name) > places:
                raise UsageError(f"model.{name}: {self.common.base!r} takes at most {places} tokens")

    @abstractmethod
    def _encode_target(self, summary: str) -> list[int]: ...

    @abstractmethod
    def _build_model(self) -> nn.Module:
        """The loss module, which holds the model as `network`."""

    @abstractmethod
    def _save_weights(self, trained: Mapping[str, Tensor], folder: Path) -> None:
        """`trained` is named from the network down."""

    @abstractmethod
    def _method(self) -> str:
        """A few words for the model card."""

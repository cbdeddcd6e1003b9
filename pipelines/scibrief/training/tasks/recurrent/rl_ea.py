"""Training RL-EA: first the abstractor and the extractor by likelihood, then the extractor by reward."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from scibrief.metrics.rouge import rouge_l_recall
from scibrief.records import Article
from scibrief.summarizers.recurrent.architecture import RlEaArchitecture
from scibrief.summarizers.recurrent.extractor import NO_CHOICE, STOP, article_tables
from scibrief.summarizers.recurrent.layers import padded
from scibrief.summarizers.recurrent.rl_ea import Abstractor, RlEa, Sentences, read_sentences
from scibrief.summarizers.recurrent.storage import read_architecture, with_weights
from scibrief.summarizers.recurrent.words import BREAK, RunningText, Words
from scibrief.summarizers.sources import resolve_model
from scibrief.text.sentences import count_words
from scibrief.training.task import Example
from scibrief.training.tasks.recurrent.actor_critic import ActorCritic, Episode
from scibrief.training.tasks.recurrent.base import RecurrentTask
from scibrief.training.tasks.recurrent.pointer_loss import pointer_batch, pointer_loss
from scibrief.training.tasks.settings import OptimizerSettings, RlEaSettings


def proxy_labels(sentences: Sequence[str], summary: Sequence[str]) -> list[int]:
    """For each summary sentence, the unused sentence with the best ROUGE-L recall, while any is left."""
    left, labels = list(range(len(sentences))), []
    for reference in summary[: len(sentences)]:
        labels.append(max(left, key=lambda place: rouge_l_recall(sentences[place], reference)))
        left.remove(labels[-1])
    return labels


class _RlEaTask(RecurrentTask):
    shape: RlEaArchitecture

    def __init__(self, settings: RlEaSettings, optimizer: OptimizerSettings, seed: int, start: str) -> None:
        super().__init__(settings, optimizer, seed, start)
        self.settings = settings
        decoding = {"rewrite_tokens": settings.max_target_tokens, "rerank": settings.rerank}
        self.shape = read_architecture(resolve_model(start), RlEaArchitecture).model_copy(update=decoding)

    def _read(self, article: Article, summary: str) -> tuple[Sentences, list[str]]:
        """The article, and the summary's sentences."""
        text = RunningText(article)
        return read_sentences(text, self.layout, count_words(summary)), text.sentences_of(summary)

    def _table(self, article: Sentences) -> list[int]:
        """The rows end to end. Their breaks keep them apart."""
        return [id_ for row in article.rows(self.vocabulary) for id_ in row]

    def _starting_network(self) -> RlEa:
        network = RlEa(len(self.vocabulary), self.shape, self.settings.dropout)
        return with_weights(network, resolve_model(self.start)).requires_grad_(False)


class AbstractorTask(_RlEaTask):
    def _pairs(self, article: Article, summary: str) -> list[Example]:
        read, references = self._read(article, summary)
        labels = proxy_labels([sentence.text for sentence in read.sentences], references)
        return [
            self._copying_pair(read.sentences[label], Words.of(reference))
            for label, reference in zip(labels, references, strict=False)
        ]

    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        return pointer_batch(examples)

    def _build_model(self) -> nn.Module:
        return _AbstractorLoss(self._starting_network())

    def _method(self) -> str:
        return "RL-EA with only its abstractor trained"


class ExtractorTask(_RlEaTask):
    def _pairs(self, article: Article, summary: str) -> list[Example]:
        read, references = self._read(article, summary)
        labels = proxy_labels([sentence.text for sentence in read.sentences], references)
        return [Example(self._table(read), [label + 1 for label in labels])]

    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        labels = padded([example.target_ids for example in examples], NO_CHOICE)
        return {"tables": _tables(examples), "labels": labels}

    def _build_model(self) -> nn.Module:
        return _ExtractorLoss(self._starting_network())

    def _method(self) -> str:
        return "RL-EA trained by likelihood only"


class ReinforcementTask(_RlEaTask):
    def _pairs(self, article: Article, summary: str) -> list[Example]:
        read, references = self._read(article, summary)
        # With one target token each, all articles weigh the same.
        return [Example(self._table(read), [STOP], [*(one.text for one in read.sentences), *references])]

    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        episodes = []
        for example in examples:
            sentences = example.source_ids.count(BREAK) - 1
            episodes.append(Episode(example.texts[:sentences], example.texts[sentences:]))
        return {"tables": _tables(examples), "episodes": episodes}

    def _build_model(self) -> nn.Module:
        @cache
        def abstractor_on(device: torch.device) -> Abstractor:
            return Abstractor(
                self._starting_network().to(device), self.vocabulary, self.common.length_penalty
            )

        return ActorCritic(self._starting_network(), abstractor_on, self.settings.discount)

    def _method(self) -> str:
        return "RL-EA"


TASKS: dict[str, Callable[..., _RlEaTask]] = dict(
    zip(RlEaSettings.stages, [AbstractorTask, ExtractorTask, ReinforcementTask], strict=True)
)


def _tables(examples: Sequence[Example]) -> Tensor:
    def rows(ids: Sequence[int]) -> list[Sequence[int]]:
        ends = [place for place, id_ in enumerate(ids, 1) if id_ == BREAK]
        return [ids[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    return article_tables([rows(example.source_ids) for example in examples])


class _AbstractorLoss(nn.Module):
    def __init__(self, network: RlEa) -> None:
        super().__init__()
        self.abstractor = network.abstractor.requires_grad_(True)
        self.abstractor.covered.requires_grad_(False)

    def forward(self, sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        return pointer_loss(self.abstractor, sources, targets)


class _ExtractorLoss(nn.Module):
    def __init__(self, network: RlEa) -> None:
        super().__init__()
        self.extractor = network.extractor.requires_grad_(True)
        self.extractor.stop.requires_grad_(False)  # when to stop is learned from rewards

    def forward(self, tables: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        log_probs = self.extractor.log_probs(self.extractor.read(tables), labels[:, :-1], can_stop=False)
        loss = nn.functional.nll_loss(
            log_probs.transpose(1, 2), labels, ignore_index=NO_CHOICE, reduction="sum"
        )
        return loss, (log_probs.argmax(2) == labels).sum().float()

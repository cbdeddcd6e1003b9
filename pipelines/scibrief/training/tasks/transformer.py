"""What the tasks of the Transformer models share: a subword tokenizer, and its batches."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from scibrief.errors import UsageError
from scibrief.records import Article
from scibrief.summarizers.seq2seq.prompt import encode_prompt
from scibrief.text.sentences import count_words
from scibrief.training.task import Example
from scibrief.training.tasks.packing import IGNORED_LABEL
from scibrief.training.tasks.summarization import SummarizationTask


class TransformerTask(SummarizationTask):
    tokenizer: Any

    def _pairs(self, article: Article, summary: str) -> list[Example]:
        prompt = encode_prompt(self.tokenizer, self.layout, article, count_words(summary))
        # A cut target loses its end token too, so the model never learns to stop in mid-sentence.
        return [Example(prompt.token_ids, self._encode_target(summary)[: self.common.max_target_tokens])]

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        sources = [torch.tensor(example.source_ids, dtype=torch.long) for example in examples]
        targets = [torch.tensor(example.target_ids, dtype=torch.long) for example in examples]
        return {
            "input_ids": pad_sequence(sources, batch_first=True, padding_value=self.tokenizer.pad_token_id),
            "attention_mask": pad_sequence([torch.ones_like(ids) for ids in sources], batch_first=True),
            "labels": pad_sequence(targets, batch_first=True, padding_value=IGNORED_LABEL),
        }

    def _check_places(self, places: int | None) -> None:
        for name in ("max_input_tokens", "max_target_tokens"):
            if places is not None and getattr(self.common, name) > places:
                raise UsageError(f"model.{name}: {self.common.base!r} takes at most {places} tokens")

    @abstractmethod
    def _encode_target(self, summary: str) -> list[int]: ...

"""The frozen encoder of PGN-E, ELMo or a BERT in its place, and its files in a model folder."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from scibrief.decoding.encoder import FastEncoder
from scibrief.decoding.kernels import Kernels, choose_kernels
from scibrief.summarizers.bert import Bert, load_bert
from scibrief.summarizers.folder import read_json_object
from scibrief.summarizers.recurrent.architecture import ContextShape
from scibrief.summarizers.recurrent.elmo import Elmo, ElmoOptions
from scibrief.summarizers.sources import BERT_FILES, ModelSource

# From texts, as lists of words, to [layers, texts, words, width].
Context = Callable[[Sequence[Sequence[str]]], Tensor]

_ELMO_OPTIONS, _ELMO_WEIGHTS = "elmo.json", "model-elmo.safetensors"
_FILES = {"elmo": (_ELMO_OPTIONS, _ELMO_WEIGHTS), "bert": BERT_FILES}


class BertContext:
    """A word's vector is the mean of its pieces' top states. A long text is read window by window."""

    def __init__(self, bert: Bert, kernels: Kernels) -> None:
        self._tokenizer, self._encoder = bert.tokenizer, FastEncoder(bert.stack(), kernels)
        self._opening, self._closing = bert.tokenizer.encode("").ids
        self._window = bert.config["max_position_embeddings"] - 2
        self._width, self._device = bert.config["hidden_size"], kernels.device

    def __call__(self, texts: Sequence[Sequence[str]]) -> Tensor:
        vectors = torch.zeros(len(texts), max(map(len, texts)), self._width, device=self._device)
        for row, words in enumerate(texts):
            pieces = self._tokenizer.encode(list(words), is_pretokenized=True, add_special_tokens=False)
            if pieces.ids:
                owners = torch.tensor(pieces.word_ids, device=self._device)
                vectors[row].index_add_(0, owners, self._states(pieces.ids))
                vectors[row] /= owners.bincount(minlength=vectors.shape[1]).clamp(min=1)[:, None]
        return vectors[None]

    def _states(self, ids: list[int]) -> Tensor:
        windows = [
            [self._opening, *ids[start : start + self._window], self._closing]
            for start in range(0, len(ids), self._window)
        ]
        return torch.cat([self._encoder([window], [[0] * len(window)])[1:-1] for window in windows]).float()


def load_context(source: ModelSource, shape: ContextShape, precision: str, device: torch.device) -> Context:
    """`precision` is for a BERT. ELMo runs in fp32."""
    if shape.kind == "bert":
        return BertContext(load_bert(source), choose_kernels(precision, device))
    elmo = Elmo(ElmoOptions.model_validate(read_json_object(source.folder / _ELMO_OPTIONS)))
    elmo.load_state_dict(load_file(source.folder / _ELMO_WEIGHTS))
    return elmo.to(device)


def store_elmo(elmo: Elmo, folder: Path) -> ContextShape:
    (folder / _ELMO_OPTIONS).write_text(elmo.options.model_dump_json(indent=2) + "\n", encoding="utf-8")
    save_file(elmo.state_dict(), folder / _ELMO_WEIGHTS)
    lstm = elmo.options.lstm
    return ContextShape(kind="elmo", layers=lstm.n_layers + 1, width=2 * lstm.projection_dim)


def store_bert(bert: ModelSource, folder: Path) -> ContextShape:
    width = read_json_object(bert.folder / "config.json")["hidden_size"]
    shape = ContextShape(kind="bert", layers=1, width=width)
    copy_context(shape, bert.folder, folder)
    return shape


def copy_context(shape: ContextShape, origin: Path, folder: Path) -> None:
    for name in _FILES[shape.kind]:
        shutil.copyfile(origin / name, folder / name)

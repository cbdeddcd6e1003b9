"""From a model's name to a Summarizer. Only a neural model makes this import torch."""

import importlib
import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from scibrief.identity import stable_hash
from scibrief.model_info import ModelInfo
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.lead import Lead
from scibrief.summarizers.method import Method, SummarySettings
from scibrief.summarizers.sources import ModelSource, check_summarizer, resolve_model
from scibrief.summarizers.sumbasic import SumBasic

# By a manifest's kind: the module whose `load_method(source, settings, device)` builds the method.
_NEURAL = {
    "seq2seq": "scibrief.summarizers.seq2seq.method",
    "sciberta": "scibrief.summarizers.sciberta.method",
    "pgn": "scibrief.summarizers.recurrent.pgn",
    "rl-ea": "scibrief.summarizers.recurrent.rl_ea",
}
_TEXTRANK_WITH_FILE = "textrank:"

_PYTHON_BYTES = 2**28
_TORCH_AND_CACHES_BYTES = 2**30


class _Found(NamedTuple):
    load: Callable[[SummarySettings, str], Method]  # given the settings and the device
    fingerprint: str
    neural: bool = False
    memory_bytes: int = _PYTHON_BYTES


def describe_model(model: str, settings: SummarySettings) -> ModelInfo:
    """Check the name, and download what is missing."""
    found = _find(model)
    return ModelInfo(model, _version(found.fingerprint, settings), found.neural, found.memory_bytes)


def load_summarizer(
    model: str | os.PathLike[str] = "default", *, device: str = "auto", **settings: Any
) -> Summarizer:
    """Load a built-in name, a model folder or a hub id, to run in this process.

    The names are `default`, `lead-2`, `sumbasic`, `textrank` and `textrank:FILE`, with word vectors.
    `settings` are `words`, `sentences`, `beams`, `guard` and `precision`, as on the command line.
    `device` is `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    name, checked = os.fspath(model), SummarySettings.checked(settings)
    found = _find(name)
    version = _version(found.fingerprint, checked)
    return Summarizer(found.load(checked, device), checked, name, version, found.fingerprint)


def with_words(summarizer: Summarizer, words: int) -> Summarizer:
    """As if loaded with this length, but at once, and sharing the weights."""
    settings = SummarySettings.checked(summarizer.settings.model_dump() | {"words": words})
    method, fingerprint = summarizer.method.with_words(words), summarizer.fingerprint
    return Summarizer(method, settings, summarizer.name, _version(fingerprint, settings), fingerprint)


def _find(name: str) -> _Found:
    if rule := {"lead-2": Lead, "sumbasic": SumBasic}.get(name):
        return _Found(lambda settings, device: rule(settings), name)
    if name == "textrank" or name.startswith(_TEXTRANK_WITH_FILE):
        return _find_textrank(name)
    source = resolve_model(name)
    check_summarizer(source)
    # While it loads, a process holds the weights as read and as packed.
    memory_bytes = _TORCH_AND_CACHES_BYTES + 2 * source.weight_bytes
    return _Found(partial(_load_neural, source), source.fingerprint(), True, memory_bytes)


def _find_textrank(name: str) -> _Found:
    from scibrief.summarizers.textrank.method import TextRank
    from scibrief.summarizers.textrank.vector_file import VectorFile

    if name == "textrank":
        return _Found(lambda settings, device: TextRank(settings), name)
    file = VectorFile(name.removeprefix(_TEXTRANK_WITH_FILE))

    def load(settings: SummarySettings, device: str) -> Method:
        vectors = file.read()
        return TextRank(settings, lambda word: vectors.get(word, vectors.get(word.lower())))

    memory_bytes = 2 * _PYTHON_BYTES + file.most_bytes()
    return _Found(load, file.fingerprint(), False, memory_bytes)


def _load_neural(source: ModelSource, settings: SummarySettings, device: str) -> Method:
    module = importlib.import_module(_NEURAL[source.manifest.kind if source.manifest else "seq2seq"])
    return module.load_method(source, settings, device)


def _version(fingerprint: str, settings: SummarySettings) -> str:
    return stable_hash([fingerprint, settings.model_dump()])

"""From a model's name to a Summarizer. Only a neural model makes this import torch."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from scibrief.identity import stable_hash
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.lead import Lead
from scibrief.summarizers.method import Method, SummarySettings
from scibrief.summarizers.sources import ModelSource, check_summarizer, resolve_model

if TYPE_CHECKING:
    from scibrief.summarizers.seq2seq.neural import NeuralMethod

_BUILT_IN: dict[str, Callable[[SummarySettings], Method]] = {"lead-2": Lead}
# By a manifest's kind: the module whose `load_method(source, settings, device)` builds the method.
_NEURAL = {
    "seq2seq": "scibrief.summarizers.seq2seq.method",
    "sciberta": "scibrief.summarizers.sciberta.method",
}

_PYTHON_BYTES = 2**28
_TORCH_AND_CACHES_BYTES = 2**30


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What is known of a model without loading its weights."""

    name: str
    version: str  # a hash of the weights and the settings
    neural: bool
    memory_bytes: int  # the peak of one process that runs it


def describe_model(model: str, settings: SummarySettings) -> ModelInfo:
    """Check the name, and download what is missing."""
    return _describe(model, _find(model), settings)


def load_summarizer(
    model: str | os.PathLike[str] = "default", *, device: str = "auto", **settings: Any
) -> Summarizer:
    """Load `default`, `lead-2`, a model folder or a hub id, to run in this process.

    `settings` are `words`, `sentences`, `beams`, `guard` and `precision`, as on the command line.
    `device` is `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    name, checked = os.fspath(model), SummarySettings.checked(settings)
    source = _find(name)
    if source is None:
        method = _BUILT_IN[name](checked)
    else:
        module = importlib.import_module(_NEURAL[source.manifest.kind if source.manifest else "seq2seq"])
        method = module.load_method(source, checked, device)
    fingerprint = _fingerprint(name, source)
    return Summarizer(method, checked, name, _version(fingerprint, checked), fingerprint)


def with_words(summarizer: Summarizer, words: int) -> Summarizer:
    """As if loaded with this length, but at once, and sharing the weights."""
    name, fingerprint = summarizer.name, summarizer.fingerprint
    settings = SummarySettings.checked(summarizer.settings.model_dump() | {"words": words})
    if name in _BUILT_IN:
        method = _BUILT_IN[name](settings)
    else:
        method = cast("NeuralMethod", summarizer.method).with_words(words)
    return Summarizer(method, settings, name, _version(fingerprint, settings), fingerprint)


def _find(name: str) -> ModelSource | None:
    if name in _BUILT_IN:
        return None
    source = resolve_model(name)
    check_summarizer(source)
    return source


def _fingerprint(name: str, source: ModelSource | None) -> str:
    return source.fingerprint() if source else name


def _version(fingerprint: str, settings: SummarySettings) -> str:
    return stable_hash([fingerprint, settings.model_dump()])


def _describe(name: str, source: ModelSource | None, settings: SummarySettings) -> ModelInfo:
    version = _version(_fingerprint(name, source), settings)
    if source is None:
        return ModelInfo(name, version, False, _PYTHON_BYTES)
    # While it loads, a process holds the weights as read and as packed.
    return ModelInfo(name, version, True, _TORCH_AND_CACHES_BYTES + 2 * source.weight_bytes)

"""Blurbs and citation links for scientific articles. The names exported here are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scibrief.errors import ScibriefError
from scibrief.records import Article, Blurb, Citance, Digest, Link, Paper, Sentence, Source, Span

if TYPE_CHECKING:
    from scibrief.linkage.base import Linker
    from scibrief.linkage.registry import load_linker
    from scibrief.summarizers.base import Summarizer
    from scibrief.summarizers.registry import load_summarizer

__all__ = [
    "Article",
    "Blurb",
    "Citance",
    "Digest",
    "Link",
    "Linker",
    "Paper",
    "ScibriefError",
    "Sentence",
    "Source",
    "Span",
    "Summarizer",
    "load_linker",
    "load_summarizer",
]

# Imported on first use, so that `scibrief.decoding` needs nothing but torch.
_MODULES = {
    "Linker": "linkage.base",
    "load_linker": "linkage.registry",
    "Summarizer": "summarizers.base",
    "load_summarizer": "summarizers.registry",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

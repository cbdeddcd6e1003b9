"""Blurbs and citation links for scientific articles. The names exported here are the public API."""

from scibrief.errors import ScibriefError
from scibrief.linkage.base import Linker
from scibrief.linkage.registry import load_linker
from scibrief.records import Article, Blurb, Citance, Digest, Link, Paper, Sentence, Source, Span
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

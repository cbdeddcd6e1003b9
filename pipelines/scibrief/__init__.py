"""Table-of-contents blurbs for scientific articles. The names exported here are the public API."""

from scibrief.errors import ScibriefError
from scibrief.records import Article, Blurb, Source, Span
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.registry import load_summarizer

__all__ = ["Article", "Blurb", "ScibriefError", "Source", "Span", "Summarizer", "load_summarizer"]

"""The records that pass between readers, summarizers and writers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "fallback", "edited", "skipped", "failed"]


@dataclass(frozen=True, slots=True)
class Source:
    """Where a record was read. `position` counts from 1: the line of a text file, else the row."""

    file: str
    position: int

    def __str__(self) -> str:
        return f"{self.file}:{self.position}"


@dataclass(frozen=True, slots=True)
class Span:
    """Markup over the characters `start:end` of an article's title or abstract."""

    field: Literal["title", "abstract"]
    start: int
    end: int
    style: Literal["sub", "sup", "italic"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Article:
    id: str
    title: str = ""
    abstract: str = ""
    doi: str | None = None
    journal: str | None = None
    year: int | None = None
    reference_summaries: Sequence[str] = ()
    spans: Sequence[Span] = ()
    source: Source | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class BrokenRecord:
    """Stands in for a record that could not be read, so that it still gets its line in the output."""

    source: Source
    reason: str
    detail: str
    id: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Blurb:
    id: str
    doi: str | None = None
    title: str = ""
    summary: str = ""
    summary_html: str = ""
    status: Status
    reason: str | None = None
    detail: str | None = None
    flags: tuple[str, ...] = ()
    model: str
    model_version: str
    input_hash: str = ""
    source: Source | None = None

"""The records that pass between readers, summarizers, linkers and writers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["ok", "fallback", "edited", "skipped", "failed"]
Facet = Literal["Aim", "Hypothesis", "Implication", "Method", "Result"]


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentence:
    id: int
    text: str
    section: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Citance:
    """A sentence of another paper that cites this one. Linkers never see the gold fields."""

    id: str
    text: str
    citing_paper_id: str | None = None
    gold_sentence_ids: Sequence[int] = ()
    gold_facets: Sequence[Facet] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Paper:
    """A cited paper. Without `sentences`, its `text` is split, and the sentences are numbered from 0."""

    id: str
    sentences: Sequence[Sentence] = ()
    text: str = ""
    citances: Sequence[Citance] = ()
    doi: str | None = None
    title: str = ""
    reference_summaries: Mapping[str, str] = field(default_factory=dict)  # by kind, to score digests
    source: Source | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """The sentences that one citance refers to, best first."""

    paper_id: str
    citance_id: str
    sentence_ids: tuple[int, ...] = ()
    sentences: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    facets: tuple[Facet, ...] = ()
    status: Literal["ok", "skipped", "failed"]
    reason: str | None = None
    detail: str | None = None
    linker: str
    linker_version: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Digest:
    """What a paper is cited for, in its own sentences. `facets` has one entry for each of them."""

    paper_id: str
    summary: str = ""
    sentence_ids: tuple[int, ...] = ()
    facets: tuple[Facet, ...] = ()

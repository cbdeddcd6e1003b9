"""A full text, as far as citations go."""

from dataclasses import dataclass

from scibrief.records import Paper, Source


@dataclass(frozen=True, slots=True, kw_only=True)
class Work:
    """How a paper describes itself, or how a reference list describes one."""

    doi: str | None = None
    title: str = ""
    year: int | None = None
    surnames: tuple[str, ...] = ()
    printed: str = ""  # the whole reference, where its title is not tagged


@dataclass(frozen=True, slots=True)
class Reference:
    work: Work
    sentence_ids: tuple[int, ...]  # of the sentences that cite it


@dataclass(frozen=True, slots=True, kw_only=True)
class FullText:
    paper: Paper  # without citances, which come from other papers
    work: Work
    references: tuple[Reference, ...]
    markers: int
    unresolved_markers: int

    @property
    def source(self) -> Source | None:
        return self.paper.source

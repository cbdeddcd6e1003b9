"""What the readers of papers share."""

import re
from dataclasses import dataclass

from scibrief.formats.problems import Unreadable
from scibrief.records import BrokenRecord, Facet, Source
from scibrief.text.cleaning import tidy

_FACET_STARTS: dict[str, Facet] = {
    "aim": "Aim",
    "hypothes": "Hypothesis",
    "implication": "Implication",
    "method": "Method",
    "result": "Result",
}
_NO_FACET = ("citation", "na", "and")


@dataclass(frozen=True, slots=True, kw_only=True)
class BrokenPaper(BrokenRecord):
    """Each citance that could be made out still gets its line in the output."""

    citance_ids: tuple[str, ...] = ()


def broken_paper(
    problem: Unreadable, source: Source, paper_id: str = "", citance_ids: tuple[str, ...] = ()
) -> BrokenPaper:
    detail = tidy(problem.detail)
    return BrokenPaper(
        id=paper_id, source=source, reason=problem.reason, detail=detail, citance_ids=citance_ids
    )


def parse_facets(text: str) -> tuple[Facet, ...]:
    """From any spelling: `Method`, `Results_Citation`, `['Aim_Citation', 'method citation']`."""
    facets = set()
    for word in re.findall(r"[^\W_]+", text.lower()):
        if facet := next((name for start, name in _FACET_STARTS.items() if word.startswith(start)), None):
            facets.add(facet)
        elif word not in _NO_FACET:
            names = ", ".join(_FACET_STARTS.values())
            raise Unreadable("wrong_type", f"{word[:40]!r} is not a facet ({names})")
    return tuple(sorted(facets))

"""What a linking method provides. `Linker` adds everything that all methods share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, get_args

from scibrief.linkage.document import Document
from scibrief.records import Facet

FACETS: tuple[Facet, ...] = get_args(Facet)
MAX_LINKED = 5  # sentences for one citance, as in the shared task


@dataclass(frozen=True, slots=True)
class Choice:
    """A method's answer for one citance: places in the document, best first. None, if nothing is like it."""

    places: Sequence[int] = ()
    scores: Sequence[float] = ()


# The facets of a citance that refers to the sentences at these places.
FacetModel = Callable[[Document, str, Sequence[int]], tuple[Facet, ...]]


class Method(Protocol):
    def choose(self, document: Document, citances: Sequence[str]) -> list[Choice]:
        """One choice for each citance, in order. The citances are cleaned, distinct and not empty."""
        ...

    @property
    def facets(self) -> FacetModel: ...


@dataclass(frozen=True, slots=True)
class FacetExample:
    document: Document
    citance: str
    places: Sequence[int]
    facets: Sequence[Facet]


def always_method(document: Document, citance: str, places: Sequence[int]) -> tuple[Facet, ...]:
    """The baseline of facets: three citances in four are about a method."""
    return ("Method",)

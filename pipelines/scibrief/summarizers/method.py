"""What a summarization method provides. `Summarizer` adds everything that all methods share."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field

from scibrief.records import Article
from scibrief.settings import Settings


class SummarySettings(Settings):
    words: int = Field(default=30, ge=5, le=200)
    sentences: int = Field(default=2, ge=1, le=10)
    beams: int = Field(default=5, ge=1, le=32)
    guard: bool = True
    precision: Literal["auto", "int8", "bf16", "fp16", "fp32"] = "auto"


@dataclass(frozen=True, slots=True)
class Draft:
    """A method's raw output for one article."""

    candidates: Sequence[str]  # best first; may be too long, or stop in mid-sentence
    truncated: bool = False  # the method did not read the whole article


class Method(ABC):
    verbatim = False  # whether it only copies whole sentences, which are printed as they are

    def __init__(self, settings: SummarySettings) -> None:
        self.settings = settings

    def with_words(self, words: int) -> Self:
        """The same method and weights, aiming for another length."""
        other = copy.copy(self)
        other.settings = self.settings.model_copy(update={"words": words})
        return other

    @abstractmethod
    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        """One draft for each article, in order. The articles are cleaned, and each has an abstract."""

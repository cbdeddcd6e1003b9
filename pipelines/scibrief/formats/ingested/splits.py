"""The seeded rule that puts each article in train, validation or test."""

from typing import Literal, Self

from pydantic import Field, model_validator

from scibrief.identity import record_key, split_fraction
from scibrief.records import Article
from scibrief.settings import Settings

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


class SplitSettings(Settings):
    """The share of articles held out for validation and for test."""

    validation: float = Field(default=0.1, ge=0, le=1)
    test: float = Field(default=0.1, ge=0, le=1)
    seed: int = 0

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.validation + self.test > 1:
            raise ValueError("validation and test add up to more than 1")
        return self

    def split_of(self, article: Article) -> Split:
        return self.split_of_key(record_key(article.id, article.doi))

    def split_of_key(self, key: str) -> Split:
        # Test takes the lowest places, so it stays the same whatever the validation share is.
        place = split_fraction(key, self.seed)
        if place < self.test:
            return "test"
        return "validation" if place < self.test + self.validation else "train"

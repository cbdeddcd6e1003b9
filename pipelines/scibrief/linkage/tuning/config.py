"""The settings of a sweep: one class for each section of its YAML file."""

import math
import random
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from scibrief.linkage.nudt.settings import Ensemble, NudtSettings
from scibrief.linkage.ranker.settings import RankerSettings, Selection
from scibrief.settings import Settings

_DRAWS_A_TRIAL = 100  # many combinations cannot be, such as a threshold above the number of forests


class PaperSet(Settings):
    """Files, folders or globs of papers. `only` and `without` go by the papers' ids."""

    inputs: tuple[str, ...] = Field(min_length=1)
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_inputs(cls, value: object) -> object:
        value = {"inputs": value} if isinstance(value, str | list) else value
        has_one = isinstance(value, dict) and isinstance(value.get("inputs"), str)
        return {**value, "inputs": [value["inputs"]]} if isinstance(value, dict) and has_one else value


class DataSettings(Settings):
    train: PaperSet
    test: PaperSet | None = None  # scored once at the end, and taken out of `train`
    corpus: PaperSet | None = None  # text for word2vec and the topics; by default, that of `train`


class SearchSettings(Settings):
    folds: int = Field(default=5, ge=2, le=100)
    # `test` is how the NUDT paper chose its forests and thresholds. Reports mark it.
    select_on: Literal["cross-validation", "test"] = "cross-validation"
    trials: int = Field(default=200, ge=1, le=100_000)  # a larger space is sampled
    space: dict[str, Annotated[tuple[int | float, ...], Field(min_length=1, max_length=1000)]]

    @field_validator("space", mode="before")
    @classmethod
    def _accept_one_value(cls, space: object) -> object:
        if not isinstance(space, dict):
            return space
        return {
            name: [values] if isinstance(values, int | float) else values for name, values in space.items()
        }


class SweepConfig(Settings):
    seed: int = Field(default=0, ge=0, lt=2**31)
    linker: Annotated[NudtSettings | RankerSettings, Field(discriminator="kind")]
    data: DataSettings
    search: SearchSettings
    credits: str = ""  # whose data this is, in Markdown, for the linker's card

    @model_validator(mode="after")
    def _can_be_searched(self) -> Self:
        if self.search.select_on == "test" and self.data.test is None:
            raise ValueError("search.select_on: test needs data.test")
        if isinstance(self.linker, NudtSettings):
            if max(self.search.space.get("forests", [0])) > self.linker.forests.pool:
                raise ValueError(f"search.space.forests: the pool has only {self.linker.forests.pool}")
        elif self.data.corpus:
            raise ValueError("data.corpus is for linkers of kind nudt")
        self.points()
        return self

    def points(self) -> list[dict[str, Any]]:
        """Every valid combination, or a seeded sample of them, which more trials extend."""
        point_type = Ensemble if self.linker.kind == "nudt" else Selection
        space = {name: list(dict.fromkeys(values)) for name, values in sorted(self.search.space.items())}
        size, chance = math.prod(map(len, space.values())), random.Random(self.seed)
        points, drawn, refusal = list[dict[str, Any]](), set[int](), ""
        while len(points) < self.search.trials and len(drawn) < min(
            size, _DRAWS_A_TRIAL * self.search.trials
        ):
            if (number := chance.randrange(size)) in drawn:
                continue
            drawn.add(number)
            point = {}
            for name, values in space.items():
                number, place = divmod(number, len(values))
                point[name] = values[place]
            try:
                points.append(point_type.model_validate(point).model_dump())
            except ValidationError as error:
                problem = error.errors()[0]
                refusal = problem["msg"].removeprefix("Value error, ")
                if problem["loc"]:  # a value that is wrong in any combination
                    fields = ", ".join(point_type.model_fields)
                    raise ValueError(f"search.space.{problem['loc'][0]}: {refusal} (of {fields})") from None
        if not points:
            raise ValueError(f"search.space: no combination is valid: {refusal}")
        return points

"""The base of every typed settings class."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from scibrief.errors import UsageError


class Settings(BaseModel):
    """Immutable, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: str = "settings") -> Self:
        """Build the settings, or raise a UsageError that names each wrong field and the rule it breaks."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = [
                ": ".join(filter(None, [".".join(map(str, problem["loc"])), _plain_message(problem)]))
                for problem in error.errors()
            ]
            raise UsageError(f"{origin}: {'; '.join(problems)}") from None


def _plain_message(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        return "unknown key"
    return str(problem["msg"]).removeprefix("Value error, ")

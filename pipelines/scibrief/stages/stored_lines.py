"""A file of JSON lines, each with its format version, that is replaced as a whole or not at all."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from scibrief.errors import ScibriefError
from scibrief.formats.writing import write_json_lines
from scibrief.stages.resumable.location import Location

_Line = TypeVar("_Line", bound=BaseModel)


@dataclass(frozen=True)
class StoredLines(Generic[_Line]):
    file: Location
    kind: type[_Line]
    format_version: int

    def read(self) -> list[_Line]:
        """Nothing if there is no file. A damaged line is an error, since writing again would lose it."""
        lines = (self.file.read() or b"").splitlines()
        return [self._parse(line, number) for number, line in enumerate(lines, 1) if line.strip()]

    def write(self, lines: Iterable[_Line]) -> None:
        content = io.BytesIO()
        rows = ({"format_version": self.format_version, **line.model_dump(mode="json")} for line in lines)
        write_json_lines(rows, content)
        self.file.write(content.getvalue())

    def _parse(self, line: bytes, number: int) -> _Line:
        try:
            fields = json.loads(line)
            if (version := fields.pop("format_version")) <= self.format_version:
                return self.kind.model_validate(fields)
            problem = f"has format version {version}, and this scibrief reads up to {self.format_version}: "
            problem += "upgrade scibrief"
        except ValidationError as error:
            problem = "is damaged ({loc[0]}: {msg}): mend or delete the line".format_map(error.errors()[0])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            problem = "is damaged, or was not written by scibrief: mend or delete the line"
        raise ScibriefError(f"{self.file}, line {number}, {problem}")

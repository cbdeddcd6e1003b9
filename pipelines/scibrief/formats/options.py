"""What the user can settle about how files are read."""

import io
from typing import Literal

from pydantic import field_validator

from scibrief.settings import Settings

FieldName = Literal["id", "title", "abstract", "doi", "journal", "year", "summary"]
FormatName = Literal[
    "arxiv", "bibtex", "crossref", "csv", "jats", "json", "medline", "openalex", "parquet",
    "pubmed", "ris", "tei", "wos", "xlsx",
]  # fmt: skip


class ReadOptions(Settings):
    """Whatever is left unset is found from each file's content."""

    format: FormatName | None = None
    columns: dict[FieldName, str] = {}  # noqa: RUF012 - pydantic copies defaults
    encoding: str | None = None
    delimiter: str | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known text encoding") from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", r"\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n '):
            raise ValueError("must be 'tab' or one character other than a quote or a space")
        return delimiter

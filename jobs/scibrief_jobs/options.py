"""The arguments and options of every command that reads articles."""

from typing import Annotated, get_args

import typer

from scibrief.errors import UsageError
from scibrief.formats.options import FieldName, FormatName, ReadOptions

_PANEL = "Reading"
_FIELDS = ", ".join(get_args(FieldName))

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="Files, archives, folders or globs, local or s3://, ingested or not.",
        show_default=False,
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help=f"The format, if it is not found from the content: {', '.join(get_args(FormatName))}.",
        rich_help_panel=_PANEL,
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help=f"The column that holds a field ({_FIELDS}), if its name is unusual. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="Encoding of text files. UTF-8, UTF-16 and Windows-1252 are found without it.",
        rich_help_panel=_PANEL,
    ),
]
Delimiter = Annotated[
    str | None,
    typer.Option(
        "--delimiter",
        metavar="CHAR",
        help="Cell separator of tables. Comma, semicolon, tab and bar are found without it.",
        rich_help_panel=_PANEL,
    ),
]


def read_options(
    columns: list[str] | None, encoding: str | None, delimiter: str | None, format: str | None = None
) -> ReadOptions:
    named: dict[str, str] = {}
    for pair in columns or []:
        field, _, name = pair.partition("=")
        field = field.strip().lower()
        if not name or field not in get_args(FieldName):
            raise UsageError(f"--column {pair!r}: expected FIELD=NAME, where FIELD is one of {_FIELDS}")
        if named.setdefault(field, name) != name:
            raise UsageError(f"--column: {field} is named twice")
    values = {
        "format": format and format.lower(),
        "columns": named,
        "encoding": encoding,
        "delimiter": delimiter,
    }
    return ReadOptions.checked(values, "options")

"""Sheets for people to fill in: written as a workbook or CSV, and read back however a program saved them."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import xlsxwriter

from scibrief.formats.fields.columns import plain_name
from scibrief.formats.fields.headers import HEADER_ROWS, Row
from scibrief.formats.files.archives import is_zip, readable, zip_folder
from scibrief.formats.files.content import Content
from scibrief.formats.files.encoding import BAD_BYTE, decode, unicode_encoding
from scibrief.formats.inputs import InputFile, ReadOptions
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.cells import Rows
from scibrief.formats.syntax.sheets import Workbook
from scibrief.formats.writing import escape_formula, unescape_formula, write_csv
from scibrief.identity import stable_hash
from scibrief.text.cleaning import tidy

SUFFIXES = (".xlsx", ".csv")
ITEM = "item"  # the first column of every sheet: a code by which a row is known, wherever it is moved
MAX_CELL_CHARS = 32_000  # Excel's limit, less a margin

_DELIMITERS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=.', re.IGNORECASE)
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
# No program takes a run of these for a number, a date or a word to correct.
_CODE_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    width: int  # in characters
    prompt: str = ""  # marks a column to fill in. A workbook shows it beside the selected cell
    highest: int | None = None  # for a column of numbers from 0


class SheetRow(NamedTuple):
    file: str
    number: int | None  # as a spreadsheet program numbers rows
    cells: Mapping[str, str]  # by the columns' names in lower case
    problem: str = ""  # instead of cells

    @property
    def place(self) -> str:
        return f"{self.file}, row {self.number}" if self.number else self.file

    @property
    def item(self) -> str:
        return self.cells.get(ITEM, "").lower()


def item_code(content: object) -> str:
    return stable_hash(content)[:12].translate(_CODE_LETTERS)


def render_sheet(suffix: str, columns: Sequence[Column], rows: Iterable[Mapping[str, str]]) -> bytes:
    """Every cell is text, and none is run as a formula."""
    table = [[_fitted(row.get(column.name, "")) for column in columns] for row in rows]
    file = _Unclosable()
    if suffix == ".csv":
        write_csv([column.name for column in columns], table, file)
    else:
        _write_workbook(columns, table, file)
    return file.getvalue()


def read_sheet(
    file: InputFile, names: Sequence[str], encoding: str | None = None, *, needs_text: bool = True
) -> Iterator[SheetRow]:
    """The rows under a header that has ITEM and `names`. What cannot be read comes as a row with a problem.

    Without `needs_text` only ASCII matters, so that a file in any encoding will do.
    """
    names = [ITEM, *names]
    content = Content(file, ReadOptions(encoding=encoding))
    try:
        with readable():
            if content.head.startswith(_OLD_WORKBOOK):
                raise _other_format()
            if is_zip(content):
                yield from _workbook_rows(content, names)
                return
            if not needs_text:
                content = Content(file, ReadOptions(encoding=unicode_encoding(content.head, None) or "utf-8"))
            yield from _delimited_rows(content, names)
    except Unreadable as problem:
        yield SheetRow(file.name, None, {}, problem.detail)


def is_unicode(file: InputFile) -> bool:
    """False for CSV as Excel saves it by default, which has lost what the machine's code page lacks."""
    content = Content(file, ReadOptions())
    with suppress(Unreadable), readable():  # `read_sheet` reports it
        if is_zip(content) or unicode_encoding(content.head, None):
            return True
        # Text in a code page is next to never valid UTF-8. Plain ASCII may have been anything.
        texts = decode(content.chunks(), "utf-8", allow_legacy=False)
        return BAD_BYTE not in next((text for text in texts if not text.isascii()), BAD_BYTE)
    return False


class _Unclosable(io.BytesIO):
    def close(self) -> None:
        pass


def _fitted(text: str) -> str:
    text = tidy(text)
    return text if len(text) <= MAX_CELL_CHARS else f"{text[:MAX_CELL_CHARS]}…"


def _write_workbook(columns: Sequence[Column], table: Sequence[Sequence[str]], file: io.BytesIO) -> None:
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("scibrief")
        sheet.write_row(0, 0, [column.name for column in columns], workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), len(columns) - 1)
        for place, column in enumerate(columns):
            sheet.set_column(place, place, column.width)
            style = workbook.add_format(_style(column))
            for number, cells in enumerate(table, 1):
                if cells[place]:
                    sheet.write_string(number, place, _as_workbook_text(cells[place]), style)
                else:
                    sheet.write_blank(number, place, None, style)
            if column.prompt and table:
                sheet.data_validation(1, place, len(table), place, _validation(column))


def _style(column: Column) -> dict[str, Any]:
    style: dict[str, Any] = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#d5dae1"}
    if column.highest is None:
        style["num_format"] = "@"  # so that a typed "-SH groups" is no formula either
    if column.prompt:
        style["bg_color"] = "#fff9e5"
    return style


def _validation(column: Column) -> dict[str, Any]:
    prompt = {"input_title": column.name, "input_message": column.prompt}
    if column.highest is None:
        return {"validate": "any", **prompt}
    return {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": column.highest, **prompt}


def _as_workbook_text(text: str) -> str:
    if text.startswith("<r>"):  # XlsxWriter would take it for XML of its own
        return f" {text}"
    # A workbook may have been a CSV file, so reading takes an escaping apostrophe off here too.
    return escape_formula(text) if text.startswith("'") else text


def _workbook_rows(content: Content, names: Sequence[str]) -> Iterator[SheetRow]:
    with zip_folder(content) as parts:
        if not parts.is_workbook():
            raise _other_format()
        workbook = Workbook(parts)
        tabs = workbook.visible_sheets()
        tops = {tab: list(islice(workbook.rows(part), HEADER_ROWS)) for tab, part in tabs.items()}
        _require_header(chain.from_iterable(tops.values()), names)
        for tab, part in tabs.items():
            if _best_header(tops[tab], names)[0] == len(names):
                where = f"{content.file.name}, tab {tab!r}" if len(tabs) > 1 else content.file.name
                yield from _table_rows(workbook.rows(part), names, where, is_padded=False)


def _delimited_rows(content: Content, names: Sequence[str]) -> Iterator[SheetRow]:
    def rows(delimiter: str) -> Iterator[Row]:
        # A spreadsheet program hides a line that names the separator, and counts rows, not lines.
        lines = islice(content.lines(), bool(_SEPARATOR_LINE.match(content.head_text)), None)
        return enumerate((cells for _, cells in Rows(lines, delimiter)), 1)

    tops = {delimiter: list(islice(rows(delimiter), HEADER_ROWS)) for delimiter in _DELIMITERS}
    delimiter = max(tops, key=lambda delimiter: _best_header(tops[delimiter], names)[0])
    _require_header(tops[delimiter], names)
    return _table_rows(rows(delimiter), names, content.file.name, is_padded=True)


def _best_header(top: Iterable[Row], names: Sequence[str]) -> tuple[int, list[str]]:
    """How many of the names one row has at most, and that row."""
    rows = ([plain_name(_plain(cell)) for cell in cells] for _, cells in top if isinstance(cells, list))
    return max(((len(set(names).intersection(row)), row) for row in rows), default=(0, []))


def _require_header(top: Iterable[Row], names: Sequence[str]) -> None:
    header = _best_header(top, names)[1]
    if missing := [name for name in names if name not in header]:
        raise Unreadable("unknown_columns", f"no header names the column {', '.join(map(repr, missing))}")
    if repeated := [name for name in names if header.count(name) > 1]:
        raise Unreadable("unknown_columns", f"two columns are named {repeated[0]!r}; rename or delete one")


def _table_rows(rows: Iterable[Row], names: Sequence[str], where: str, is_padded: bool) -> Iterator[SheetRow]:
    """`is_padded` says that a program would have made the header as long as the longest row."""
    header: list[str] = []
    for number, cells in rows:
        if isinstance(cells, Unreadable):
            yield SheetRow(where, number, {}, cells.detail)
        elif (best := _best_header([(number, cells)], names))[0] == len(names):
            header = best[1]
        elif not header or not any(map(str.strip, cells)):
            continue
        elif is_padded and any(map(str.strip, cells[len(header) :])):
            problem = (
                f"the row has {len(cells)} cells and the header {len(header)}; is a comma not in quotes?"
            )
            yield SheetRow(where, number, {}, problem)
        else:
            texts = (unescape_formula(cell).strip() for cell in chain(cells, repeat("")))
            yield SheetRow(where, number, dict(zip(header, texts, strict=False)))


def _plain(cell: str) -> str:
    """A workbook's italics come as tags."""
    return re.sub("</?i>", "", cell[:100])


def _other_format() -> Unreadable:
    return Unreadable(
        "unsupported_format", "this is neither an .xlsx workbook nor CSV; save it as one of them"
    )

"""CSV and TSV, as programs export them and as people save them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice

from scibrief.formats.fields.columns import Columns, find_columns, missing_fields, plain_name, unknown_columns
from scibrief.formats.fields.rows import to_broken, to_record
from scibrief.formats.files.content import Content, numbered_lines
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.cells import Rows
from scibrief.records import Article, BrokenRecord, Source

# Tab comes first, so that a table of one column is not cut at the commas of its sentences.
_DELIMITERS = "\t,;|"
_HEADER_LINES = 50
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;]*[\r\n]', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SENTENCE_END = re.compile(r"""[.!?]["”’)\]]*\s*$""")


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]
    columns: Columns

    @cached_property
    def width(self) -> int:
        """Up to the last cell that has a name."""
        return max(place for place, name in enumerate(self.names, 1) if name.strip())

    def merit(self) -> tuple[int, int, int]:
        """More fields are better, and then a higher row. But one field alone may be a narrow title."""
        return len(self.columns), self.width if len(self.columns) == 1 else 0, -self.line


def recognises(content: Content) -> bool:
    """Any text may be a table. If it is none, the complaint about its columns shows what it holds."""
    head = content.head_text[:4096]
    return len(_CONTROL.findall(head)) <= 1 + len(head) // 50


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    header = _find_header(content)
    places = {name: header.names.index(name) for name in header.columns.values()}
    for number, cells in dropwhile(lambda row: row[0] <= header.line, _rows(content, header.delimiter)):
        source = Source(content.file.name, number)
        if not isinstance(cells, Unreadable):
            if _is_layout(cells, header):
                continue
            cells = _fitted(cells, header)
        if isinstance(cells, Unreadable):
            yield to_broken(cells, source)
        else:
            row = {name: cells[place] for name, place in places.items() if place < len(cells)}
            yield to_record(row, header.columns, source)


def _rows(content: Content, delimiter: str) -> Rows:
    return Rows(numbered_lines(content.text(allow_legacy=True)), delimiter)


def _find_header(content: Content) -> _Header:
    """The row near the top, under any delimiter, that names the most fields."""
    options = content.options
    declared = _SEPARATOR_LINE.match(content.head_text)
    lines = []
    try:
        for line in islice(numbered_lines(content.text(allow_legacy=True)), _HEADER_LINES):
            lines.append(line)  # One by one, to keep those that precede damage.
    except Unreadable:
        if not lines:
            raise
    candidates = [
        _Header(number, delimiter, names, find_columns(names, options))
        for delimiter in options.delimiter or (declared[1] if declared else _DELIMITERS)
        for number, names in Rows(lines[bool(declared) :], delimiter)
        if isinstance(names, list) and any(map(str.strip, names))
    ]
    if not candidates:
        raise Unreadable("unknown_columns", f"the first {_HEADER_LINES} lines hold no header row")
    header = max(candidates, key=lambda row: (row.merit(), row.width))
    if missing := missing_fields(header.columns, options):
        hint = ", or the cells' separator with --delimiter" if len(header.names) == 1 else ""
        raise unknown_columns(missing[0], header.names, options, hint)
    for field, name in header.columns.items():
        if field in ("title", "abstract") and header.names.count(name) > 1:
            raise Unreadable("unknown_columns", f"two columns are named {name!r}; rename or delete one")
    return header


def _is_layout(cells: list[str], header: _Header) -> bool:
    """An empty row, a rule, a comment, or the header again where two files were joined."""
    if not any(character.isalnum() for cell in cells for character in cell):
        return True
    if cells[0].startswith("# ") and not any(cells[1:]) and len(header.names) > 1:
        return True
    return (
        len(cells) == len(header.names)
        and cells[1:] == header.names[1:]
        and (plain_name(cells[0]) == plain_name(header.names[0]))
    )


def _fitted(cells: list[str], header: _Header) -> list[str] | Unreadable:
    """A row with more cells than the header is kept, unless the surplus seems to come out of its text."""
    width = header.width
    if len(cells) <= width:
        return cells
    if header.names[-1] == "EID" and cells[-1].startswith("2-s2.0-"):
        # Scopus adds funding cells that its header lacks, between the abstract and the closing id.
        return [*cells[: width - 1], cells[-1]]
    abstract = cells[header.names.index(header.columns["abstract"])]
    cut_short = (
        abstract and not _SENTENCE_END.search(abstract) and any(map(str.strip, cells[len(header.names) :]))
    )
    # The comma of a sentence has a space after it.
    cut_at_a_comma = header.delimiter in ",;" and _has_indent(cells) and not _has_indent(header.names)
    if cut_short or cut_at_a_comma:
        return Unreadable(
            "ragged_row",
            f"the row has {len(cells)} cells and the header {width}; "
            f"quote the cells that hold {header.delimiter!r}",
        )
    return cells


def _has_indent(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and not cell.isspace() for cell in cells[1:])

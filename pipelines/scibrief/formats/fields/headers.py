"""Finding the header among the first rows of a table, and reading the rows below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from scibrief.formats.fields.columns import Columns, find_columns, missing_fields, plain_name, unknown_columns
from scibrief.formats.fields.markup import read_formulas, read_markup
from scibrief.formats.fields.rows import to_article, to_broken
from scibrief.formats.options import FieldName, ReadOptions
from scibrief.formats.problems import Unreadable
from scibrief.records import Article, BrokenRecord, Source

HEADER_ROWS = 50
SENTENCE_END = re.compile(r"""[.!?]["”’)\]]*\s*$""")

# Columns of bibliographic exports that are wordy, and no abstract.
_NO_ABSTRACT = re.compile(
    "author|editor|affiliation|address|keyword|mesh|reference|citation|funding|sponsor|publisher|conference"
    "|title|journal|source|copyright|chemical|categor|license|licence"
)
# Scopus, Web of Science and Lens pass on the TeX of publishers.
_IDS_OF_INDEXES = ("eid", "ut", "utuniquewosid", "lensid")
_TOTAL = re.compile(r"\s*(?:grand )?total:?\s*", re.IGNORECASE)
_PROSE = re.compile(r"[a-zß-ÿа-я]{2}[.!?]\s*$|。|(?:\S++\s++){25}")

Row = tuple[int, list[str] | Unreadable]


@dataclass(frozen=True)
class Header:
    row: int
    names: list[str]
    columns: Columns

    @cached_property
    def width(self) -> int:
        """Up to the last cell that has a name."""
        return max(place for place, name in enumerate(self.names, 1) if name.strip())

    @cached_property
    def places(self) -> dict[FieldName, int]:
        return {field: self.names.index(name) for field, name in self.columns.items()}

    def merit(self) -> tuple[int, int, int, int]:
        """More fields are better, and then a higher row. But one field alone may be a narrow title."""
        return len(self.columns), self.width if len(self.columns) == 1 else 0, -self.row, self.width


def has_cells(top: Sequence[Row]) -> bool:
    return next(_filled(top), None) is not None


def best_header(top: Sequence[Row], options: ReadOptions) -> Header:
    return max(
        (Header(row, names, find_columns(names, options)) for row, names in _filled(top)), key=Header.merit
    )


def no_header() -> Unreadable:
    return Unreadable("unknown_columns", f"the first {HEADER_ROWS} lines hold no header row")


def check_header(header: Header, top: Sequence[Row], options: ReadOptions, hint: str = "") -> None:
    missing = missing_fields(header.columns, options)
    if missing and not (missing == ["abstract"] and _is_list_of_titles(header, top)):
        raise unknown_columns(missing[0], header.names, options, hint)
    for field, name in header.columns.items():
        if field in ("title", "abstract") and header.names.count(name) > 1:
            raise Unreadable("unknown_columns", f"two columns are named {name!r}; rename or delete one")


def table_records(rows: Iterable[Row], header: Header, file: str) -> Iterator[Article | BrokenRecord]:
    is_index = plain_name(header.columns.get("id", "")) in _IDS_OF_INDEXES
    read_text = read_formulas if is_index else read_markup
    for number, cells in rows:
        if number <= header.row:
            continue
        if isinstance(cells, Unreadable):
            yield to_broken(cells, Source(file, number))
        elif not is_layout(cells, header):
            values = {field: cells[place] for field, place in header.places.items() if place < len(cells)}
            yield to_article(values, Source(file, number), read_text)


def is_layout(cells: list[str], header: Header) -> bool:
    """An empty row, a rule, a comment, a total, or the header again where two files were joined."""
    if not any(character.isalnum() for cell in cells for character in cell):
        return True
    if cells[0].startswith("# ") and not any(cells[1:]) and len(header.names) > 1:
        return True
    if _TOTAL.fullmatch(cells[0]) and not any(
        character.isalpha() for cell in cells[1:] for character in cell
    ):
        return True
    return (
        len(cells) == len(header.names)
        and cells[1:] == header.names[1:]
        and (plain_name(cells[0]) == plain_name(header.names[0]))
    )


def _filled(rows: Iterable[Row]) -> Iterator[tuple[int, list[str]]]:
    return ((row, cells) for row, cells in rows if isinstance(cells, list) and any(map(str.strip, cells)))


def _is_list_of_titles(header: Header, top: Sequence[Row]) -> bool:
    """An export that was made without abstracts, as opposed to one that has them under an unknown name."""
    if "title" not in header.columns or not {"doi", "journal", "year"} & header.columns.keys():
        return False
    claimed = {place for field, place in header.places.items() if field != "summary"}
    claimed |= {place for place, name in enumerate(header.names) if _NO_ABSTRACT.search(plain_name(name))}
    return not any(
        _PROSE.search(cell[:400]) or len(cell) > 400
        for row, cells in _filled(top)
        for place, cell in enumerate(cells)
        if row > header.row and place not in claimed
    )

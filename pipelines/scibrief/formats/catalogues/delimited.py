"""CSV and TSV, as programs export them and as people save them."""

import re
from collections.abc import Iterator
from itertools import islice

from scibrief.formats.fields.headers import (
    HEADER_ROWS,
    SENTENCE_END,
    Header,
    best_header,
    check_header,
    has_cells,
    is_layout,
    no_header,
    table_records,
)
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.cells import Rows
from scibrief.records import Article, BrokenRecord

# Tab comes first, so that a table of one column is not cut at the commas of its sentences.
_DELIMITERS = "\t,;|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;]*[\r\n]', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def recognises(content: Content) -> bool:
    """Any text may be a table. If it is none, the complaint about its columns shows what it holds."""
    head = content.head_text[:4096]
    return len(_CONTROL.findall(head)) <= 1 + len(head) // 50


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    header, delimiter = _find_header(content)
    rows = (
        (number, cells if isinstance(cells, Unreadable) else _fitted(cells, header, delimiter))
        for number, cells in Rows(content.lines(), delimiter)
    )
    return table_records(rows, header, content.file.name)


def _find_header(content: Content) -> tuple[Header, str]:
    """The row near the top, under any delimiter, that names the most fields."""
    options = content.options
    declared = _SEPARATOR_LINE.match(content.head_text)
    lines = []
    try:
        for line in islice(content.lines(), HEADER_ROWS):
            lines.append(line)  # One by one, to keep those that precede damage.
    except Unreadable:
        if not lines:
            raise
    tops = {
        delimiter: list(Rows(lines[bool(declared) :], delimiter))
        for delimiter in options.delimiter or (declared[1] if declared else _DELIMITERS)
    }
    candidates = [(best_header(top, options), delimiter) for delimiter, top in tops.items() if has_cells(top)]
    header, delimiter = max(candidates, key=lambda pair: pair[0].merit(), default=(None, ""))
    if header is None:
        raise no_header()
    hint = ", or the cells' separator with --delimiter" if len(header.names) == 1 else ""
    check_header(header, tops[delimiter], options, hint)
    return header, delimiter


def _fitted(cells: list[str], header: Header, delimiter: str) -> list[str] | Unreadable:
    """A row with more cells than the header is kept, unless the surplus seems to come out of its text."""
    width = header.width
    if len(cells) <= width or is_layout(cells, header):
        return cells
    if header.names[-1] == "EID" and cells[-1].startswith("2-s2.0-"):
        # Scopus adds funding cells that its header lacks, between the abstract and the closing id.
        return [*cells[: width - 1], cells[-1]]
    abstract = cells[header.places["abstract"]] if "abstract" in header.places else ""
    cut_short = (
        abstract and not SENTENCE_END.search(abstract) and any(map(str.strip, cells[len(header.names) :]))
    )
    # The comma of a sentence has a space after it.
    cut_at_a_comma = delimiter in ",;" and _has_indent(cells) and not _has_indent(header.names)
    if cut_short or cut_at_a_comma:
        return Unreadable(
            "ragged_row",
            f"the row has {len(cells)} cells and the header {width}; quote the cells that hold {delimiter!r}",
        )
    return cells


def _has_indent(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and not cell.isspace() for cell in cells[1:])

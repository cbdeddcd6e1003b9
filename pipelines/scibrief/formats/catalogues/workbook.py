"""Excel workbooks: every visible sheet that holds a table of articles."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import chain, islice

from scibrief.formats.fields.headers import (
    HEADER_ROWS,
    Header,
    Row,
    best_header,
    check_header,
    has_cells,
    no_header,
    table_records,
)
from scibrief.formats.files.archives import is_zip, zip_folder
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.sheets import Workbook
from scibrief.records import Article, BrokenRecord

_DAY_ZERO = date(1899, 12, 30)


def recognises(content: Content) -> bool:
    if not is_zip(content):
        return False
    with zip_folder(content) as parts:
        return parts.is_workbook()


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    problems, tables = [], 0
    with zip_folder(content) as parts:
        workbook = Workbook(parts)
        for sheet, part in workbook.visible_sheets().items():
            rows = workbook.rows(part)
            top = list(islice(rows, HEADER_ROWS))
            if not has_cells(top):
                problems += [cells for _, cells in top if isinstance(cells, Unreadable)]
                continue
            header = best_header(top, content.options)
            try:
                check_header(header, top, content.options)
            except Unreadable as problem:
                problems.append(Unreadable(problem.reason, f"sheet {sheet!r}: {problem.detail}"))
                continue
            name = f"{content.file.name}/{sheet}" if tables else content.file.name
            yield from table_records((_with_year(row, header) for row in chain(top, rows)), header, name)
            tables += 1
    if not tables:
        raise problems[0] if problems else no_header()


def _with_year(row: Row, header: Header) -> Row:
    """Excel stores a date as a count of days."""
    cells, place = row[1], header.places.get("year")
    if isinstance(cells, list) and place is not None and place < len(cells):  # noqa: SIM102
        if days := re.fullmatch(r"([0-9]{5})(?:\.[0-9]+)?", cells[place]):
            cells[place] = str((_DAY_ZERO + timedelta(int(days[1]))).year)
    return row

"""Cutting delimited text into rows of cells.

Given a quote that is never closed, the csv module and Arrow both take the following rows into the cell,
often without a word. This costs the one row, and goes on with the next line.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from scibrief.formats.files.content import Line
from scibrief.formats.problems import MAX_RECORD_CHARS, Unreadable, oversized_record

_QUOTED_TEXT = re.compile(r'(?:[^"]++|"")*+')


class Rows:
    """Yields each row with the number of its first line."""

    def __init__(self, lines: Iterable[Line], delimiter: str) -> None:
        self._lines = iter(lines)
        self._put_back: deque[Line] = deque()
        self._delimiter = delimiter
        escaped = re.escape(delimiter)
        self._opening = re.compile(' *+"')
        self._closing = re.compile(rf'" *+(?={escaped}|[\r\n]|\Z)')
        self._bare = re.compile(rf"[^{escaped}\r\n]*+")

    def __iter__(self) -> Iterator[tuple[int, list[str] | Unreadable]]:
        while (numbered := self._next_line()) is not None:
            number, line = numbered
            if isinstance(line, Unreadable):
                yield number, line
            elif '"' not in line:
                yield number, line.rstrip("\r\n").split(self._delimiter)
            else:
                yield number, self._cells(line)

    def _next_line(self) -> Line | None:
        return self._put_back.popleft() if self._put_back else next(self._lines, None)

    def _cells(self, line: str) -> list[str] | Unreadable:
        cells, at, size = [], 0, 0
        while True:
            opening = self._opening.match(line, at)
            if opening and (quoted := self._quoted(line, opening.end())):
                cell, line, at = quoted
            else:
                cell = _matched(self._bare, line, at)
                at += len(cell)
                # '"Click" chemistry' is an unquoted cell that happens to start with a quote.
                if opening and cell.count('"') % 2:
                    return Unreadable("unclosed_quote", f"the quote that opens {cell[:40]!r} is not closed")
            cells.append(cell)
            size += len(cell) + 1
            if size > MAX_RECORD_CHARS:
                return oversized_record()
            if not line.startswith(self._delimiter, at):
                return cells
            at += 1

    def _quoted(self, line: str, start: int) -> tuple[str, str, int] | None:
        """The cell, the line on which it ends and the place after it. None if no proper quote ends it."""
        parts: list[str] = []
        taken: list[Line] = []
        size = 0
        while size <= MAX_RECORD_CHARS:
            parts.append(_matched(_QUOTED_TEXT, line, start))
            end = start + len(parts[-1])
            if end < len(line):
                if closing := self._closing.match(line, end):
                    return "".join(parts).replace('""', '"'), line, closing.end()
                break
            if (following := self._next_line()) is None:
                break
            taken.append(following)
            if isinstance(following[1], Unreadable):
                break
            line, start, size = following[1], 0, size + len(following[1])
        self._put_back.extendleft(reversed(taken))
        return None


def _matched(pattern: re.Pattern[str], line: str, start: int) -> str:
    found = pattern.match(line, start)
    return found[0] if found else ""

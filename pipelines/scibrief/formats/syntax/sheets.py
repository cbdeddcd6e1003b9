"""The sheets of an Excel workbook, row by row.

Spreadsheet libraries either level a raised exponent, so that 10¹⁴ comes out as 1014, or hold a whole
sheet in memory. Here raised, lowered and italic runs come out as markup, and rows are streamed.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from scibrief.formats.fields.nodes import Node
from scibrief.formats.files.archives import ZipFolder
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import XmlRecords

_MAX_COLUMNS = 16_384
_COLUMN = re.compile("[A-Z]{1,3}")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SCRIPT_TAGS = {"superscript": "sup", "subscript": "sub"}

Row = tuple[int, list[str] | Unreadable]


class Workbook:
    def __init__(self, parts: ZipFolder) -> None:
        self._parts = parts

    def visible_sheets(self) -> dict[str, str]:
        """The part that holds each, by its name."""
        links = self._whole("xl/_rels/workbook.xml.rels", "Relationships")
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        return {
            sheet.get("name", ""): posixpath.normpath(targets.get(_link_of(sheet), "/"))[1:]
            for sheet in self._whole("xl/workbook.xml", "sheets")
            if sheet.get("state", "visible") == "visible"
        }

    def rows(self, part: str) -> Iterator[Row]:
        number = 0
        for row in self._elements(part, "row"):
            if isinstance(row, Unreadable):
                number += 1
                yield number, row
            else:
                number = int(given) if re.fullmatch("[0-9]{1,9}", given := row.get("r", "")) else number + 1
                yield number, self._cells(row)

    @cached_property
    def _shared_strings(self) -> list[str]:
        part = next((name for name in self._parts.names() if name.lower() == "xl/sharedstrings.xml"), None)
        return [_rich_text(string) for string in self._sound_elements(part, "si")] if part else []

    def _cells(self, row: Node) -> list[str] | Unreadable:
        cells: list[str] = []
        for cell in row.iterfind("{*}c"):
            try:
                text = self._text(cell)
            except (ValueError, IndexError):
                return Unreadable(
                    "damaged_file", f"cell {cell.get('r')} names a text that the workbook lacks"
                )
            letters = _COLUMN.match(cell.get("r", ""))
            if letters and text:
                cells += [""] * (min(_column_index(letters[0]), _MAX_COLUMNS) - len(cells))
            if text or not letters:
                cells.append(text)
        return cells

    def _text(self, cell: Node) -> str:
        kind, value = cell.get("t"), cell.findtext("{*}v") or ""
        if kind == "inlineStr":
            return "".join(map(_rich_text, cell.iterfind("{*}is")))
        if kind == "s" and value:
            return self._shared_strings[int(value)]
        if kind in (None, "n") and re.fullmatch(r"-?[0-9]+\.[0-9]+", value):
            return f"{float(value):.15g}"  # as Excel shows it
        return "" if kind == "e" else _unescaped(value)

    def _elements(self, part: str, name: str) -> Iterator[Node | Unreadable]:
        records = XmlRecords(self._parts.content(part), [name])
        for record in records:
            try:
                yield record if isinstance(record, Unreadable) else records.parse(record)
            except Unreadable as problem:
                yield problem

    def _sound_elements(self, part: str, name: str) -> Iterator[Node]:
        for element in self._elements(part, name):
            if isinstance(element, Unreadable):
                raise Unreadable(element.reason, f"in {part}: {element.detail}")
            yield element

    def _whole(self, part: str, name: str) -> list[Node]:
        return [child for element in self._sound_elements(part, name) for child in element.iterfind("*")]


def _link_of(sheet: Node) -> str | None:
    return next((value for name, value in sheet.items() if name.endswith("}id")), None)


def _column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _rich_text(string: Node) -> str:
    texts = [string.findtext("{*}t") or ""]
    for run in string.iterfind("{*}r"):
        text = run.findtext("{*}t") or ""
        for align in run.iterfind("{*}rPr/{*}vertAlign"):
            if tag := _SCRIPT_TAGS.get(align.get("val")):
                text = f"<{tag}>{text}</{tag}>"
        if any(italic.get("val") not in ("0", "false") for italic in run.iterfind("{*}rPr/{*}i")):
            text = f"<i>{text}</i>"
        texts.append(text)
    return _unescaped("".join(texts))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)

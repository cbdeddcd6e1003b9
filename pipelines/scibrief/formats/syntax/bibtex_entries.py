"""BibTeX's entries, one at a time. An entry with a lost brace ends where the next one begins."""

import re
from collections.abc import Iterable, Iterator

from scibrief.formats.files.content import Line
from scibrief.formats.problems import (
    MAX_FIELD_CHARS,
    MAX_RECORD_CHARS,
    Unreadable,
    oversized_field,
    oversized_record,
)

KEY = "@key"  # No field can have this name.
ENTRY_LINE = re.compile(
    r"[ \t\ufeff]*+@[ \t]*+(?:(?P<directive>string|preamble|comment)\s*+[{(]"
    r"|[a-z]++(?:\s*+[{(][^=,{}\r\n]*+(?:,|[\r\n]|\})|[ \t]*+[\r\n]))",
    re.IGNORECASE,
)
_OPENING = re.compile(r"[\s,\ufeff]*+@\s*+([A-Za-z]++)\s*+([{(])")
_KEY = re.compile(r"([^,={}]{0,500}?)\s*+(?:,|(?=[})]\s*+(?:@|%|\Z)))")
_FILLER = re.compile(r"(?:[\s,]++|%[^\r\n]*+)*+")
_FIELD_NAME = re.compile(r"([^\s=,{}\"#]++)\s*+=\s*+")
_BARE_VALUE = re.compile(r"[^\s,{}()\"#]*+")
_JOINED = re.compile(r"\s*+#\s*+")
_AFTER_VALUE = re.compile(r"\s*+[,#})%]")
_DELIMITER = re.compile(r'\\[\\{}"]|[{}"]')

Entry = dict[str, str]


def bibtex_entries(lines: Iterable[Line]) -> Iterator[tuple[int, Entry | Unreadable]]:
    """Each entry's first line, and its fields by their names in lower case."""
    strings = _Strings()
    for number, block in _blocks(lines):
        try:
            if isinstance(block, Unreadable):
                raise block
            for entry in _Block(block, strings).entries():
                yield number, entry
        except Unreadable as problem:
            yield number, problem


def _blocks(lines: Iterable[Line]) -> Iterator[Line]:
    """The text from each line that opens an entry up to the next such line."""
    first, size, comment_depth = 0, 0, 0
    taken: list[str] = []

    def block() -> Iterator[Line]:
        if first:
            yield first, oversized_record() if size > MAX_RECORD_CHARS else "".join(taken)

    for number, line in lines:
        if isinstance(line, Unreadable):
            yield from block() if taken and _is_balanced("".join(taken)) else ()
            first, size, taken = number, MAX_RECORD_CHARS + 1, []
            continue
        opening = ENTRY_LINE.match(line) if comment_depth <= 0 else None
        if opening:
            yield from block()
            first, size, taken = number, 0, []
        if comment_depth > 0 or (opening and (opening["directive"] or "").lower() == "comment"):
            comment_depth = max(comment_depth, 0) + line.count("{") - line.count("}")
        elif first and (size := size + len(line)) <= MAX_RECORD_CHARS:
            taken.append(line)
    if comment_depth > 0:
        yield first, Unreadable("broken_entry", "a @comment is never closed, and hides the rest of the file")
    else:
        yield from block()


def _is_balanced(text: str) -> bool:
    return text.count("{") == text.count("}")


class _Strings:
    """The file's @string macros. They can double each other, so their size is capped."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self._size = 0

    def define(self, fields: Entry) -> None:
        self._size += sum(map(len, fields.values()))
        if self._size > MAX_RECORD_CHARS:
            raise oversized_record()
        self.values |= fields


class _Block:
    def __init__(self, text: str, strings: _Strings) -> None:
        self._text, self._at, self._strings = text, 0, strings
        self._room = MAX_RECORD_CHARS
        self._escapes_count = False

    def entries(self) -> Iterator[Entry]:
        """Usually one. What follows the last is a comment."""
        while opening := self._take(_OPENING):
            kind, closer = opening[1].lower(), "}" if opening[2] == "{" else ")"
            if kind in ("comment", "preamble"):
                return
            if kind == "string":
                self._strings.define(self._fields(closer))
                continue
            key, self._escapes_count = self._take(_KEY), False
            entry = self._fields(closer) | {KEY: key[1].strip() if key else ""}
            if re.match(r"\s*+,\s*+[\w-]++\s*+=", self._text[self._at : self._at + 200]):
                raise Unreadable("broken_entry", "a brace too many ends the entry before its last field")
            yield entry

    def _fields(self, closer: str) -> Entry:
        fields: Entry = {}
        while self._take(_FILLER) and not self._text.startswith(closer, self._at):
            if not (name := self._take(_FIELD_NAME)):
                found = self._text[self._at : self._at + 30]
                cause = f"expected a field at {found!r}" if found else "the entry is never closed"
                raise Unreadable("broken_entry", cause)
            fields.setdefault(name[1].lower(), self._value(name[1]))
        self._at += 1
        return fields

    def _value(self, field: str) -> str:
        parts = [self._part(field)]
        while self._take(_JOINED):
            parts.append(self._part(field))
        size = sum(map(len, parts))
        self._room -= size
        if self._room < 0 or (len(parts) > 1 and size > MAX_FIELD_CHARS):
            raise oversized_field(field)
        return "".join(parts)

    def _part(self, field: str) -> str:
        start, opener = self._at, self._text[self._at : self._at + 1]
        if opener not in ("{", '"'):
            word = self._text[start : bare.end() if (bare := self._take(_BARE_VALUE)) else start]
            return self._strings.values.get(word.lower(), word)
        end = self._closer(start)
        if not self._escapes_count and (end is None or not _AFTER_VALUE.match(self._text, end + 1)):
            # To BibTeX, \{ is a brace. Exporters mostly mean a literal one, but end Windows paths with \}.
            self._escapes_count = True
            end = self._closer(start)
        if end is None:
            raise Unreadable("broken_entry", f"the value of {field[:40]!r} is never closed")
        self._at = end + 1
        return self._text[start + 1 : end]

    def _closer(self, start: int) -> int | None:
        depth, closer = 0, "}" if self._text[start] == "{" else '"'
        for delimiter in _DELIMITER.finditer(self._text, start + 1):
            sign = delimiter[0][-1] if self._escapes_count and delimiter[0] != '\\"' else delimiter[0]
            if depth == 0 and sign == closer:
                return delimiter.end() - 1
            depth += (sign == "{") - (sign == "}")
        return None

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

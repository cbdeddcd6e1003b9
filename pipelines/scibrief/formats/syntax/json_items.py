"""Cutting a JSON array, or a run of indented objects, into its items without holding all of it."""

import json
import re
from collections.abc import Iterable, Iterator

from scibrief.formats.problems import MAX_RECORD_CHARS, Unreadable, oversized_record

# A string ends with its line at the latest, so that a lost quote spoils one item and not all that follow.
STRING = r'"(?:[^"\\\r\n]++|\\.?)*+"?'
_TOKEN = re.compile(rf'{STRING}|[\[\]{{}},]|[^\s"\[\]{{}},][^\r\n"\[\]{{}},]*+')
_DEPTH_CHANGE = {"{": 1, "[": 1, "}": -1, "]": -1}
_LIST_KEY = re.compile(r'"(?:items|results|articles)"\s*+:\s*+(?=\[\s*+[{\]])')
_ARTICLE_KEY = re.compile(r'"(?:title|abstract|doi)"\s*+:', re.IGNORECASE)
_ENVELOPE_CHARS = 65_536
_find_end = json.JSONDecoder().raw_decode


def json_items(chunks: Iterable[str]) -> Iterator[str]:
    """The text of each item, whether it is valid JSON or not. An API's envelope gives the items in it."""
    return _Cutter(chunks).items()


def envelope_at(text: str, start: int) -> tuple[int, int] | None:
    """If the object at `start` wraps a list of records: where that list opens, and how deep it lies."""
    field = _ARTICLE_KEY.search(text, start, start + _ENVELOPE_CHARS)
    key = _LIST_KEY.search(text, start, field.start() if field else start + _ENVELOPE_CHARS)
    if key is None or not text.startswith("{", start):
        return None
    depth = 0
    for token in _TOKEN.finditer(text, start, key.start()):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if depth == 0:
            return None  # The list belongs to a later object.
    return (key.end(), depth) if depth <= 2 else None


class _Cutter:
    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._buffer, self._kept_from, self._at = "", 0, 0

    def items(self) -> Iterator[str]:
        # For each array that is open, how deep it lies in its envelope.
        open_arrays: list[int] = []
        while token := self._start_item():
            if token == "]" and open_arrays:
                self._skip_out(open_arrays.pop())
            elif token == "[" and not open_arrays:
                open_arrays.append(0)
            elif token not in (",", "]"):
                end = self._valid_end() if token == "{" else None
                if token == "{" and not any(open_arrays) and (depth := self._enter_envelope(end)):
                    open_arrays.append(depth)
                    continue
                if end is None:
                    self._skip_out(_DEPTH_CHANGE.get(token, 0))
                else:
                    self._at = end
                yield self._buffer[self._kept_from : self._at]
        if open_arrays:
            raise Unreadable("broken_json", "the array is never closed, so the file may be cut off")

    def _start_item(self) -> str | None:
        self._kept_from = self._at
        token = self._token()
        self._kept_from = self._at - len(token or "")
        return token

    def _enter_envelope(self, end: int | None) -> int:
        if end is not None and not _LIST_KEY.search(self._buffer, self._at, end):
            return 0
        while len(self._buffer) - self._kept_from < _ENVELOPE_CHARS and self._fill():
            pass
        if (found := envelope_at(self._buffer, self._kept_from)) is None:
            return 0
        self._at = found[0] + 1
        return found[1]

    def _valid_end(self) -> int | None:
        """Where the object ends, if it is valid and all here. Many times quicker than token by token."""
        try:
            return _find_end(self._buffer, self._kept_from)[1]
        except (ValueError, RecursionError):
            return None

    def _skip_out(self, depth: int) -> None:
        while depth > 0:
            if (token := self._token()) is None:
                raise Unreadable(
                    "broken_json", "a bracket in this item is never closed, or the file is cut off"
                )
            depth += _DEPTH_CHANGE.get(token, 0)

    def _token(self) -> str | None:
        while True:
            token = _TOKEN.search(self._buffer, self._at)
            is_whole = token and (token.end() < len(self._buffer) or token[0] in _DEPTH_CHANGE)
            if is_whole or not self._fill():
                self._at = token.end() if token else len(self._buffer)
                return token[0] if token else None

    def _fill(self) -> bool:
        if len(self._buffer) - self._kept_from > MAX_RECORD_CHARS:
            raise oversized_record()
        if (chunk := next(self._chunks, None)) is None:
            return False
        self._buffer = self._buffer[self._kept_from :] + chunk
        self._at, self._kept_from = self._at - self._kept_from, 0
        return True

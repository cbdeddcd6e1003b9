"""Cutting a JSON array, or a run of indented objects, into its items without holding all of it."""

import re
from collections.abc import Iterable, Iterator

from scibrief.formats.problems import MAX_RECORD_CHARS, Unreadable, oversized_record

# A string ends with its line at the latest, so that a lost quote spoils one item and not all that follow.
STRING = r'"(?:[^"\\\r\n]++|\\.?)*+"?'
_TOKEN = re.compile(rf'{STRING}|[\[\]{{}},]|[^\s"\[\]{{}},][^\r\n"\[\]{{}},]*+')
_DEPTH_CHANGE = {"{": 1, "[": 1, "}": -1, "]": -1}


def json_items(chunks: Iterable[str]) -> Iterator[str]:
    """The text of each item, whether it is valid JSON or not."""
    buffer, scanned = "", 0
    depth, in_array = 0, False
    for chunk, is_last in _with_end(chunks):
        buffer, item_start = buffer + chunk, 0
        for token in _TOKEN.finditer(buffer, scanned):
            text = token[0]
            if token.end() == len(buffer) and not is_last and text not in _DEPTH_CHANGE:
                break  # It may go on in the next chunk.
            scanned = token.end()
            if depth == 0:
                item_start = token.start()
                if text in (",", "]") or (text == "[" and not in_array):
                    in_array = in_array if text == "," else text == "["
                    continue
            depth = max(depth + _DEPTH_CHANGE.get(text, 0), 0)
            if depth == 0:
                yield buffer[item_start:scanned]
        keep_from = item_start if depth else scanned
        buffer, scanned = buffer[keep_from:], scanned - keep_from
        if len(buffer) > MAX_RECORD_CHARS:
            raise oversized_record()
    if depth:
        raise Unreadable("broken_json", "a bracket in this item is never closed, or the file is cut off")
    if in_array:
        raise Unreadable("broken_json", "the array is never closed, so the file may be cut off")


def _with_end(chunks: Iterable[str]) -> Iterator[tuple[str, bool]]:
    for chunk in chunks:
        yield chunk, False
    yield "", True

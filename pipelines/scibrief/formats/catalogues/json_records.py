"""JSON lines, JSON arrays, indented JSON objects, and the responses of APIs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import Any

from scibrief.formats.catalogues.json_dialects import find_dialect
from scibrief.formats.fields.columns import (
    Columns,
    find_columns,
    missing_fields,
    unknown_columns,
    with_sentence_list,
)
from scibrief.formats.fields.rows import describe_kind, to_article, to_broken, to_record
from scibrief.formats.files.content import Content, numbered_lines
from scibrief.formats.options import FieldName, ReadOptions
from scibrief.formats.problems import MAX_NESTING, Unreadable, nested_too_deep
from scibrief.formats.syntax.json_items import STRING, envelope_at, json_items
from scibrief.records import Article, BrokenRecord, Source

_Row = dict[str, Any]

# Decimal keeps the last zero of an id such as 2101.00010. Raw tabs in strings do no harm.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_PREAMBLE = re.compile(r"\A(?:\s*+(?://|#|```)[^\r\n]*+)*+")
_OPENS_AS_JSON = re.compile(r"""\s*+(?:\{\s*+(?:["'}]|$)|\[\s*+(?:[\[\]{"\d]|null|$))""")
_OBJECT_LINE = re.compile(r'(?:^|[\r\n])\{[ \t]*+"[^\r\n]*\}[ \t]*+(?=[\r\n]|$)')
_OPENS_AN_ARRAY = re.compile(r"\s*+\[\s*+[{\]]")
_OPENS_INDENTED_OBJECT = re.compile(r'\s*+\{[ \t]*+(?:"[^\r\n]*,[ \t]*+)?[\r\n]\s*+"')
_STRINGS_AND_SCALARS = re.compile(rf'{STRING}|[^"\[\]{{}}]++')
_PROSE_WORDS = 4


def recognises(content: Content) -> bool:
    head = _PREAMBLE.sub("", content.head_text)
    if _OPENS_AS_JSON.match(head) or re.search(r"\.(?:jsonl|ndjson)(?:\.gz)?$", content.file.name.lower()):
        return True
    # The first lines may be the broken ones.
    return len(_OBJECT_LINE.findall(head)) * 2 >= len(re.findall(r"\S[^\r\n]*", head))


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    _require_columns(content)
    for position, row in json_rows(content):
        source = Source(content.file.name, position)
        yield to_broken(row, source) if isinstance(row, Unreadable) else _record(row, content.options, source)


def _record(row: _Row, options: ReadOptions, source: Source) -> Article | BrokenRecord:
    columns = _columns(row, options)
    if dialect := find_dialect(row, options.format):
        named = {field: row[key] for field, key in columns.items() if field in (*options.columns, "summary")}
        try:
            return to_article({**dialect.values(row), **named}, source, dialect.read_text)
        except Unreadable as problem:
            return to_broken(problem, source)
    if not columns:
        return to_broken(unknown_columns("abstract", list(row), options), source)
    return to_record(row, columns, source)


def _columns(row: _Row, options: ReadOptions) -> Columns:
    lists = (key for key, value in row.items() if isinstance(value, list))
    return with_sentence_list(find_columns(row, options), lists)


def _require_columns(content: Content) -> None:
    """Refuses a file whose abstracts seem to be under an unknown key, rather than skip all its records.

    The first record usually settles it. But a catalogue may open with decades that have no abstracts.
    """
    found: set[FieldName] = set()
    keys: dict[str, None] = {}
    has_unclaimed_prose = False
    with suppress(Unreadable):  # Reading meets the same damage, and reports it in its place.
        for _, row in json_rows(content):
            if isinstance(row, Unreadable):
                continue
            if find_dialect(row, content.options.format):
                return
            columns = _columns(row, content.options)
            found.update(columns)
            if not missing_fields(found, content.options):
                return
            if len(keys) < 1000:
                keys.update(dict.fromkeys(row))
            claimed = [column for field, column in columns.items() if field != "summary"]
            has_unclaimed_prose |= any(_is_prose(value) for key, value in row.items() if key not in claimed)
    missing = missing_fields(found, content.options)
    if keys and (missing != ["abstract"] or has_unclaimed_prose or not found):
        raise unknown_columns(missing[0], list(keys), content.options)


def _is_prose(value: object) -> bool:
    if isinstance(value, list | dict):
        return any(map(_is_prose, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and value.count(" ") + 1 >= _PROSE_WORDS


def json_rows(content: Content) -> Iterator[tuple[int, _Row | Unreadable]]:
    if _is_one_document(_PREAMBLE.sub("", content.head_text)):
        for number, item in enumerate(json_items(content.text()), 1):
            yield number, _parse(item)
        return
    for number, line in numbered_lines(content.text()):
        if isinstance(line, Unreadable):
            yield number, line
        # Joined files leave byte-order marks within, and an array cut into lines leaves commas.
        elif line := line.strip().lstrip("\ufeff").removesuffix(",").strip("\x1a"):
            yield number, _parse(line)


def _is_one_document(head: str) -> bool:
    if envelope_at(head.lstrip(), 0):
        return True
    if _OPENS_AN_ARRAY.match(head):
        first_line, *others = head.strip().splitlines()
        return not (first_line.rstrip().endswith("]") and others)
    if head.lstrip().startswith("["):
        return not _OBJECT_LINE.search(head)
    return bool(_OPENS_INDENTED_OBJECT.match(head))


def _parse(text: str) -> _Row | Unreadable:
    if text.count("[") + text.count("{") > MAX_NESTING and _nests_too_deep(text):
        return nested_too_deep()
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at")
        return Unreadable("broken_json", f"not valid JSON: {problem} at character {error.pos + 1}")
    except (ValueError, ArithmeticError):
        return Unreadable("broken_json", "a number in the record is too large")
    if not isinstance(value, dict):
        return Unreadable("not_an_object", f"the record is {describe_kind(value)}, not a JSON object")
    # Crossref wraps even a single work.
    is_wrapped = "message-type" in value and isinstance(value.get("message"), dict)
    return dict(value["message"]) if is_wrapped else value


def _nests_too_deep(text: str) -> bool:
    brackets = _STRINGS_AND_SCALARS.sub("", text)
    return any(depth > MAX_NESTING for depth in accumulate(1 if c in "[{" else -1 for c in brackets))

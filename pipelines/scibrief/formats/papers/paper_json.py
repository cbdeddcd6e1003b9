"""Papers as JSON lines, a JSON array, or indented JSON objects."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from scibrief.formats.catalogues.json_records import json_rows
from scibrief.formats.fields.rows import checked_text, describe_kind, identifier
from scibrief.formats.files.content import Content
from scibrief.formats.papers.fields import BrokenPaper, broken_paper, parse_facets
from scibrief.formats.problems import Unreadable
from scibrief.identity import bare_doi, stable_hash
from scibrief.records import Citance, Paper, Sentence, Source

_WHOLE_NUMBER = re.compile(r"\s*(-?[0-9]{1,18})(?:\.0+)?\s*")


def read(content: Content) -> Iterator[Paper | BrokenPaper]:
    for position, row in json_rows(content):
        source = Source(content.file.name, position)
        yield broken_paper(row, source) if isinstance(row, Unreadable) else to_paper(row, source)


def to_paper(row: Mapping[str, Any], source: Source) -> Paper | BrokenPaper:
    """A sentence or a citance may be plain text. Without an id, it is numbered by its place."""
    row, paper_id = _with_plain_keys(row), ""
    citance_ids: tuple[str, ...] = ()
    try:
        doi = bare_doi(_text(row, "doi")) or None
        paper_id = identifier(row.get("id")) or doi or ""
        if "citances" not in row:
            raise Unreadable("unknown_columns", f"no citances among the keys ({_keys(row)}): not a paper")
        entries = _objects(row, "citances")
        citance_ids = tuple(identifier(entry.get("id")) or str(n) for n, entry in enumerate(entries, 1))
        if "sentences" not in row and "text" not in row:
            raise Unreadable("unknown_columns", f"neither sentences nor text among the keys ({_keys(row)})")
        sentences = tuple(_sentence(entry, n) for n, entry in enumerate(_objects(row, "sentences")))
        text = "" if sentences else _text(row, "text")
        return Paper(
            id=paper_id or stable_hash([text, *(sentence.text for sentence in sentences)]),
            sentences=sentences,
            text=text,
            citances=tuple(map(_citance, entries, citance_ids)),
            doi=doi,
            title=_text(row, "title"),
            reference_summaries=_summaries(row.get("reference_summaries")),
            source=source,
        )
    except Unreadable as problem:
        return broken_paper(problem, source, paper_id, citance_ids)


def _sentence(entry: Mapping[str, Any], place: int) -> Sentence:
    try:
        id = place if entry.get("id") is None else _whole_number(entry["id"], "id")
        return Sentence(id=id, text=_required_text(entry), section=_text(entry, "section"))
    except Unreadable as problem:
        raise Unreadable(problem.reason, f"sentences[{place}]: {problem.detail}") from None


def _citance(entry: Mapping[str, Any], id: str) -> Citance:
    try:
        gold_ids, facets = (_one_or_many(entry.get(key)) for key in ("gold_sentence_ids", "gold_facets"))
        return Citance(
            id=id,
            text=_required_text(entry),
            citing_paper_id=identifier(entry.get("citing_paper_id")) or None,
            gold_sentence_ids=tuple(_whole_number(value, "gold_sentence_ids") for value in gold_ids),
            gold_facets=parse_facets(" ".join(checked_text(value, "gold_facets") for value in facets)),
        )
    except Unreadable as problem:
        raise Unreadable(problem.reason, f"citance {id[:40]!r}: {problem.detail}") from None


def _summaries(value: object) -> dict[str, str]:
    if not isinstance(value, dict | None):
        raise Unreadable("wrong_type", "reference_summaries must be an object of texts, by kind")
    return {checked_text(kind, "summary's kind"): _text(value or {}, kind) for kind in value or {}}


def _objects(row: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    if not isinstance(value := row.get(key), list | None):
        raise Unreadable("wrong_type", f"{key} holds {describe_kind(value)} where a list belongs")
    return [_with_plain_keys(item) if isinstance(item, dict) else {"text": item} for item in value or ()]


def _required_text(entry: Mapping[str, Any]) -> str:
    """Text under another key must not pass for no text."""
    if "text" not in entry:
        raise Unreadable("unknown_columns", f"no text among the keys ({_keys(entry)})")
    return _text(entry, "text")


def _text(entry: Mapping[str, Any], key: str) -> str:
    value = entry.get(key)
    if value is None or value != value:  # pandas writes NaN for a missing text
        return ""
    is_heading_number = key == "section" and isinstance(value, int | Decimal)
    return str(value) if is_heading_number else checked_text(value, key)


def _whole_number(value: object, key: str) -> int:
    if isinstance(value, str | int | Decimal) and (number := _WHOLE_NUMBER.fullmatch(str(value))):
        return int(number[1])
    raise Unreadable("wrong_type", f"{key} holds {ascii(value)[:40]} where a whole number belongs")


def _one_or_many(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _with_plain_keys(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in entry.items()}


def _keys(entry: Mapping[str, Any]) -> str:
    return ", ".join(entry)[:200] or "none"

"""From one row's values to an Article. Every reader of named values ends here."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from scibrief.formats.fields.boilerplate import abstract_content
from scibrief.formats.fields.columns import Columns
from scibrief.formats.fields.markup import read_markup
from scibrief.formats.files.encoding import BAD_BYTE
from scibrief.formats.problems import MAX_FIELD_CHARS, Unreadable
from scibrief.identity import bare_doi, stable_hash
from scibrief.records import Article, BrokenRecord, Source, Span
from scibrief.text.cleaning import tidy

# How R, pandas, databases and spreadsheets write an empty cell.
_NULLS = frozenset(["NA", "N/A", "n/a", "<NA>", "nan", "NaN", "None", "null", "NULL", "\\N", "-", "#N/A"])
_DOI = re.compile(r"10\.[\w.]+/\S+")
_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|2[01]\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {bool: "true or false", dict: "an object", list: "a list", int: "a number", Decimal: "a number"}


def to_record(row: Mapping[str, object], columns: Columns, source: Source) -> Article | BrokenRecord:
    values = {field: row.get(column) for field, column in columns.items()}
    record_id = ""
    try:
        record_id = _identifier(values.get("id"))
        doi = _doi(_text(values.get("doi"), "doi")) or _doi(record_id)
        record_id = record_id or doi or ""
        title = read_markup(_text(values.get("title"), "title"))
        abstract = abstract_content(read_markup(_text(values.get("abstract"), "abstract")))
        summaries = [read_markup(text).text for text in _texts(values.get("summary"), "summary")]
        journal = _journal(values.get("journal"))
    except Unreadable as problem:
        return to_broken(problem, source, record_id)
    return Article(
        id=record_id or stable_hash([title.text, abstract.text]),
        title=title.text,
        abstract=abstract.text,
        doi=doi,
        journal=journal,
        year=_year(values.get("year")),
        reference_summaries=tuple(filter(None, summaries)),
        spans=(
            *(Span("title", *run) for run in title.runs),
            *(Span("abstract", *run) for run in abstract.runs),
        ),
        source=source,
    )


def to_broken(problem: Unreadable, source: Source, record_id: str = "") -> BrokenRecord:
    return BrokenRecord(id=record_id, source=source, reason=problem.reason, detail=tidy(problem.detail))


def describe_kind(value: object) -> str:
    if value is None:
        return "null"
    return "text" if isinstance(value, str) else _KINDS.get(type(value), f"a {type(value).__name__} value")


def _identifier(value: object) -> str:
    if _is_null(value):
        return ""
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        # One missing id makes pandas write all the others as 17.0.
        value = str(value).removesuffix(".0")
    return tidy(_checked_text(value, "id"))


def _doi(text: str) -> str | None:
    """A placeholder such as "none" must not become a key that many articles share."""
    doi = bare_doi(tidy(text))
    return doi if _DOI.fullmatch(doi) else None


def _journal(value: object) -> str | None:
    """No blurb depends on it, so an unusable value costs the journal's name and not the article."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("title")
    try:
        return read_markup(next(iter(_texts(value, "journal")), "")).text or None
    except Unreadable:
        return None


def _year(value: object) -> int | None:
    if isinstance(value, date):
        return value.year
    if not isinstance(value, str | int | float | Decimal):
        return None
    found = _YEAR.search(re.sub(r"^(\d)[,.\s'](?=\d{3}$)", r"\1", str(value)[:100]))
    return int(found[1]) if found else None


def _text(value: object, field: str) -> str:
    """A list is taken as the text's sentences or paragraphs."""
    return " ".join(_texts(value, field))


def _texts(value: object, field: str) -> list[str]:
    parts = value if isinstance(value, list) else [value]
    texts = [_checked_text(part, field) for part in parts if not _is_null(part)]
    if sum(map(len, texts)) > MAX_FIELD_CHARS:
        raise Unreadable("oversized_record", f"the {field} is longer than {MAX_FIELD_CHARS:,} characters")
    return [text for text in texts if text.strip() not in _NULLS]


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def _checked_text(value: object, field: str) -> str:
    if isinstance(value, bytes):
        value = value.decode("utf-8", "surrogateescape")
        value = _SURROGATE.sub(BAD_BYTE, value)
    if not isinstance(value, str):
        raise Unreadable("wrong_type", f"the {field} holds {describe_kind(value)} where text belongs")
    if len(value) > MAX_FIELD_CHARS:
        raise Unreadable("oversized_record", f"the {field} is longer than {MAX_FIELD_CHARS:,} characters")
    if not value.isascii() and (found := _SURROGATE.search(value)):
        place = f"after {value[max(found.start() - 20, 0) : found.start()]!r}"
        if found[0] == BAD_BYTE:
            raise Unreadable(
                "bad_bytes",
                f"the {field} has bytes that are not text, {place}; if the file is not UTF-8, use --encoding",
            )
        raise Unreadable("lone_surrogate", f"the {field} has half a character, {found[0]!a}, {place}")
    return value

"""From one row's values to an Article. Every reader of named values ends here."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal

from scibrief.formats.fields.boilerplate import abstract_content
from scibrief.formats.fields.columns import Columns
from scibrief.formats.fields.markup import read_markup
from scibrief.formats.fields.styled import StyledText
from scibrief.formats.files.encoding import BAD_BYTE
from scibrief.formats.options import FieldName
from scibrief.formats.problems import MAX_FIELD_CHARS, Unreadable, oversized_field
from scibrief.identity import bare_doi, stable_hash
from scibrief.records import Article, BrokenRecord, Source, Span
from scibrief.text.cleaning import tidy

# How R, pandas, databases and spreadsheets write an empty cell.
_NULLS = frozenset(["NA", "N/A", "n/a", "<NA>", "nan", "NaN", "None", "null", "NULL", "\\N", "-", "#N/A"])
_DOI = re.compile(r"10\.[\w.]+/\S+")
_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|2[01]\d\d)(?:[01]\d[0-3]\d)?(?!\d)")
_WITH_THOUSANDS = re.compile(r"\d[,.\s']\d{3}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBERS = (int, float, Decimal)
_KINDS = {bool: "true or false", dict: "an object", list: "a list", int: "a number", Decimal: "a number"}

Values = Mapping[FieldName, object]
TextReader = Callable[[str], StyledText]


def to_record(row: Mapping[str, object], columns: Columns, source: Source) -> Article | BrokenRecord:
    return to_article({field: row.get(column) for field, column in columns.items()}, source)


def to_article(values: Values, source: Source, read: TextReader = read_markup) -> Article | BrokenRecord:
    """A title or an abstract that is not styled text yet goes through `read`."""
    record_id = ""
    try:
        record_id = identifier(values.get("id"))
        doi = valid_doi(_text(values.get("doi"), "doi")) or valid_doi(record_id)
        record_id = record_id or doi or ""
        title = _styled(values.get("title"), "title", read)
        abstract = abstract_content(_styled(values.get("abstract"), "abstract", read))
        summaries = [read(text).text for text in _texts(values.get("summary"), "summary")]
        journal = _journal(values.get("journal"), read)
    except Unreadable as problem:
        return to_broken(problem, source, record_id)
    return Article(
        id=record_id or stable_hash([title.text, abstract.text]),
        title=title.text,
        abstract=abstract.text,
        doi=doi,
        journal=journal,
        year=year_in(values.get("year")),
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


def identifier(value: object) -> str:
    if _is_null(value):
        return ""
    if isinstance(value, _NUMBERS) and not isinstance(value, bool):
        # One missing id makes pandas write all the others as 17.0.
        value = str(value).removesuffix(".0")
    return tidy(checked_text(value, "id"))


def valid_doi(text: str) -> str | None:
    """A placeholder such as "none" must not become a key that many articles share."""
    doi = bare_doi(tidy(text))
    return doi if _DOI.fullmatch(doi) else None


def _journal(value: object, read: TextReader) -> str | None:
    """No blurb depends on it, so an unusable value costs the journal's name and not the article."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("title")
    try:
        name = (
            next(iter(_texts(value, "journal")), "") if isinstance(value, list) else _text(value, "journal")
        )
        return read(name).text or None
    except Unreadable:
        return None


def year_in(value: object) -> int | None:
    if isinstance(value, date):
        return value.year
    if not isinstance(value, (str, *_NUMBERS)):
        return None
    text = str(value)[:100]
    found = _YEAR.search(text[0] + text[2:] if _WITH_THOUSANDS.fullmatch(text) else text)
    return int(found[1]) if found else None


def _styled(value: object, field: str, read: TextReader) -> StyledText:
    if not isinstance(value, StyledText):
        return read(_text(value, field))
    if len(value.text) > MAX_FIELD_CHARS:
        raise oversized_field(field)
    return value


def _text(value: object, field: str) -> str:
    """A list is taken as the text's sentences or paragraphs."""
    if isinstance(value, str):
        return "" if checked_text(value, field).strip() in _NULLS else value
    return " ".join(_texts(value, field))


def _texts(value: object, field: str) -> list[str]:
    if value is None:
        return []
    parts = value if isinstance(value, list) else [value]
    texts = [checked_text(part, field) for part in parts if not _is_null(part)]
    if sum(map(len, texts)) > MAX_FIELD_CHARS:
        raise oversized_field(field)
    return [text for text in texts if text.strip() not in _NULLS]


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def checked_text(value: object, field: str) -> str:
    if isinstance(value, bytes):
        value = value.decode("utf-8", "surrogateescape")
        value = _SURROGATE.sub(BAD_BYTE, value)
    if not isinstance(value, str):
        raise Unreadable("wrong_type", f"the {field} holds {describe_kind(value)} where text belongs")
    if len(value) > MAX_FIELD_CHARS:
        raise oversized_field(field)
    if not value.isascii() and (found := _SURROGATE.search(value)):
        place = f"after {value[max(found.start() - 20, 0) : found.start()]!r}"
        if found[0] == BAD_BYTE:
            raise Unreadable(
                "bad_bytes",
                f"the {field} has bytes that are not text, {place}; if the file is not UTF-8, use --encoding",
            )
        raise Unreadable("lone_surrogate", f"the {field} has half a character, {found[0]!a}, {place}")
    return value

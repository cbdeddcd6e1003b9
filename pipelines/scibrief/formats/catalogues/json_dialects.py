"""The records of Crossref, OpenAlex and arXiv. Each is known by its own keys, so one file can mix them."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from scibrief.formats.fields.markup import read_formulas, read_tex
from scibrief.formats.fields.rows import TextReader, Values
from scibrief.formats.options import FormatName
from scibrief.formats.problems import MAX_FIELD_CHARS, Unreadable, oversized_field

_Row = Mapping[str, Any]

_CROSSREF_KEYS = {"container-title", "issued", "indexed", "deposited", "is-referenced-by-count", "member"}
_CROSSREF_DATES = ("issued", "published", "published-print", "published-online", "posted")
_ARXIV_KEYS = {"journal-ref", "report-no", "authors_parsed"}


class Dialect(NamedTuple):
    recognises: Callable[[_Row], bool]
    values: Callable[[_Row], Values]
    read_text: TextReader


def find_dialect(row: _Row, named: FormatName | None) -> Dialect | None:
    if named is not None:
        return _DIALECTS.get(named)
    return next((dialect for dialect in _DIALECTS.values() if dialect.recognises(row)), None)


def _is_crossref(row: _Row) -> bool:
    return "DOI" in row and (isinstance(row.get("title"), list) or not _CROSSREF_KEYS.isdisjoint(row))


def _crossref(row: _Row) -> Values:
    years = (_at(row, name, "date-parts", 0, 0) for name in _CROSSREF_DATES)
    return {
        "id": row.get("id"),  # CSL JSON has the same shape, and this besides.
        "doi": row.get("DOI"),
        "title": _first(row.get("title")) or _first(row.get("original-title")),
        "abstract": row.get("abstract"),
        "journal": row.get("container-title"),
        "year": next(filter(None, years), None),
    }


def _is_openalex(row: _Row) -> bool:
    if "abstract_inverted_index" in row:
        return True
    return "abstract" not in row and str(row.get("id")).startswith("https://openalex.org/W")


def _openalex(row: _Row) -> Values:
    index = row.get("abstract_inverted_index")
    return {
        "id": row.get("id"),
        "doi": row.get("doi") or _at(row, "ids", "doi"),
        "title": row.get("title") or row.get("display_name"),
        "abstract": _uninverted(index) if index else row.get("abstract"),
        "journal": _at(row, "primary_location", "source", "display_name")
        or _at(row, "host_venue", "display_name"),
        "year": row.get("publication_year") or row.get("publication_date"),
    }


def _uninverted(index: Any) -> str:
    try:
        index = json.loads(index) if isinstance(index, str) else index
        if isinstance(index.get("InvertedIndex"), dict):
            index = index["InvertedIndex"]
        if sum((len(word) + 1) * len(places) for word, places in index.items()) > MAX_FIELD_CHARS:
            raise oversized_field("abstract")
        words = [(float(place), word) for word, places in index.items() for place in places]
    except (AttributeError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise Unreadable("wrong_type", "the inverted index does not map words to their positions") from None
    return " ".join(word for _, word in sorted(words))


def _is_arxiv(row: _Row) -> bool:
    return "abstract" in row and (not _ARXIV_KEYS.isdisjoint(row) or {"categories", "versions"} <= row.keys())


def _arxiv(row: _Row) -> Values:
    doi = row.get("doi")
    return {
        "id": row.get("id"),
        # An erratum's DOI may follow the article's.
        "doi": next(iter(doi.split()), "").rstrip(",;") if isinstance(doi, str) else doi,
        "title": row.get("title"),
        "abstract": row.get("abstract"),
        "year": _at(row, "versions", 0, "created"),
    }


def _first(value: object) -> object:
    return next(filter(None, value), None) if isinstance(value, list) else value


def _at(value: Any, *path: str | int) -> object:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


_DIALECTS: dict[FormatName, Dialect] = {
    "openalex": Dialect(_is_openalex, _openalex, read_formulas),
    "crossref": Dialect(_is_crossref, _crossref, read_formulas),
    "arxiv": Dialect(_is_arxiv, _arxiv, partial(read_tex, use="prose")),
}

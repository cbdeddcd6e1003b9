"""Which column holds which field."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from scibrief.formats.options import FieldName, ReadOptions
from scibrief.formats.problems import Unreadable

Columns = Mapping[FieldName, str]

# Best first, as `plain_name` spells them. A bare "source" is provenance far more often than text.
_USUAL_NAMES: dict[FieldName, str] = {
    "id": "id articleid paperid recordid uid utuniquewosid eid pmid arxivid lensid identifier key",
    "title": "title articletitle papertitle documenttitle itemtitle primarytitle",
    "abstract": "abstract abstracttext abstractnote articleabstract paperabstract abstracts",
    "doi": "doi articledoi itemdoi doiurl doilink",
    "journal": "journal journaltitle journalname sourcetitle publicationtitle containertitle venue",
    "year": "year publicationyear pubyear publicationdate published date",
    "summary": "summary target referencesummaries summaries blurb tldr",
}
# Web of Science names its columns by tags, of which ID holds keywords.
_WEB_OF_SCIENCE_TAGS: dict[FieldName, str] = {
    "id": "ut",
    "title": "ti",
    "abstract": "ab",
    "doi": "di",
    "journal": "so",
    "year": "py",
}
_NOT_A_LETTER = re.compile(r"[\W_]+")


def plain_name(name: str) -> str:
    """The same for "Paper ID", "paper_id" and "paperId"."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


def find_columns(names: Iterable[str], options: ReadOptions) -> Columns:
    return _find_columns(tuple(names), tuple(options.columns.items()))


@lru_cache(maxsize=32)
def _find_columns(names: tuple[str, ...], named: tuple[tuple[FieldName, str], ...]) -> Columns:
    by_plain_name = {plain_name(name): name for name in reversed(names)}
    columns: dict[FieldName, str] = {}
    for field, name in named:
        if found := name if name in names else by_plain_name.get(plain_name(name) or name):
            columns[field] = found
    usual_names = _WEB_OF_SCIENCE_TAGS if {"ti", "ab"} <= by_plain_name.keys() else _USUAL_NAMES
    free = {plain: name for plain, name in by_plain_name.items() if name not in columns.values()}
    for field, candidates in usual_names.items():
        found = next((free[plain] for plain in candidates.split() if plain in free), None)
        if found and field not in dict(named):
            columns[field] = found
    return columns


def with_sentence_list(columns: Columns, list_columns: Iterable[str]) -> Columns:
    """Adds SciTLDR's abstract: a list of sentences named `source`, beside a `paper_id` or a `target`."""
    if "abstract" not in columns and {"paperid", "target"} & set(map(plain_name, columns.values())):
        for name in list_columns:
            if plain_name(name) == "source":
                return {**columns, "abstract": name}
    return columns


def missing_fields(found: Iterable[FieldName], options: ReadOptions) -> list[FieldName]:
    """A file needs a column of abstracts, and every column that the user named."""
    needed: list[FieldName] = [*options.columns, "abstract"]
    return [field for field in needed if field not in set(found)]


def unknown_columns(
    field: FieldName, names: Sequence[str], options: ReadOptions, hint: str = ""
) -> Unreadable:
    shown = [repr(name[:40]) for name in names if name.strip()]
    listed = ", ".join(shown[:50]) + (f" and {len(shown) - 50} more" if len(shown) > 50 else "") or "none"
    if field in options.columns:
        problem = f"no column {options.columns[field]!r}, which --column names for the {field}"
    else:
        problem = f"no column of {field}s was recognised; name it with --column {field}=NAME"
    return Unreadable("unknown_columns", f"{problem}{hint}. Columns found: {listed}")

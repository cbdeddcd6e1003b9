"""BibTeX and BibLaTeX."""

import re
from collections.abc import Iterator
from functools import partial

from scibrief.formats.fields.markup import read_tex
from scibrief.formats.fields.rows import Values, to_article, to_broken
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.bibtex_entries import KEY, Entry, bibtex_entries
from scibrief.records import Article, BrokenRecord, Source

_OPENING = re.compile(
    r"(?:\A|[\r\n])[ \t]*+@[ \t]*+(?:(?:string|preamble|comment)\s*+[{(]"
    r"|[a-z]++\s*+[{(][^=,{}]{0,500}+,\s*+(?:%[^\r\n]*+\s*+)*+[\w:-]++\s*+=)",
    re.IGNORECASE,
)
_read_text = partial(read_tex, use="bibtex")


def recognises(content: Content) -> bool:
    return bool(_OPENING.search(content.head_text))


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    for line, entry in bibtex_entries(content.lines()):
        source = Source(content.file.name, line)
        if isinstance(entry, Unreadable):
            yield to_broken(entry, source)
        else:
            yield to_article(_values(entry), source, _read_text)


def _values(entry: Entry) -> Values:
    return {
        "id": entry[KEY],
        "doi": re.sub(r"\\url|[\\{}\s]", "", entry.get("doi", "").replace(r"\textunderscore", "_")),
        "title": entry.get("title"),
        "abstract": entry.get("abstract") or entry.get("abstractnote"),
        "journal": entry.get("journal") or entry.get("journaltitle") or entry.get("booktitle"),
        "year": entry.get("year") or entry.get("date"),
    }

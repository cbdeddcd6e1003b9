"""Which reader a file needs, going by its content.

To add a format, write a module with the two functions of `Reader`, and give it a name and a place here.
"""

import re
from collections.abc import Iterator
from typing import Protocol

from scibrief.formats.catalogues import (
    bibtex,
    delimited,
    jats,
    json_records,
    parquet,
    pubmed,
    tagged,
    tei,
    workbook,
)
from scibrief.formats.files.content import Content
from scibrief.formats.options import FormatName
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import root_name
from scibrief.records import Article, BrokenRecord


class Reader(Protocol):
    def recognises(self, content: Content) -> bool: ...

    def read(self, content: Content) -> Iterator[Article | BrokenRecord]:
        """One record for each in the file. Raises Unreadable if the rest of the file is beyond it."""


# Within each group, the first to recognise a file reads it.
_BINARY: dict[FormatName, Reader] = {"parquet": parquet, "xlsx": workbook}
_XML: dict[FormatName, Reader] = {"pubmed": pubmed, "tei": tei, "jats": jats}
_TEXT: dict[FormatName, Reader] = {
    "medline": tagged.MEDLINE,
    "ris": tagged.RIS,
    "wos": tagged.WEB_OF_SCIENCE,
    "bibtex": bibtex,
    "json": json_records,
    "csv": delimited,
}
_DIALECTS: dict[FormatName, Reader] = {
    "crossref": json_records,
    "openalex": json_records,
    "arxiv": json_records,
}

_UNSUPPORTED = {
    "an office document other than an Excel workbook; save a table as .xlsx or .csv": rb"PK\x03\x04",
    "an Excel 97 workbook, or one with a password; save it as .xlsx or .csv": rb"\xd0\xcf\x11\xe0",
    "a PDF; convert it to TEI with GROBID": rb"%PDF-",
    "an Arrow file; save it as Parquet": rb"ARROW1",
    "compressed with bzip2, xz, zstd, 7-Zip or RAR; use gzip, zip or tar": (
        rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a"
    ),
    "gzipped twice": rb"\x1f\x8b",
}


def find_reader(content: Content) -> Reader:
    """A named format does not overrule a binary signature, so that it can serve a folder of mixed files."""
    if not content.head_text.strip() and len(content.head) < 1024:
        raise Unreadable("empty_file", "the file is empty")
    if reader := _first_of(_BINARY, content):
        return reader
    for kind, signature in _UNSUPPORTED.items():
        if re.match(signature, content.head):
            raise _unsupported(kind)
    if content.options.format:
        return (_BINARY | _XML | _TEXT | _DIALECTS)[content.options.format]
    root = root_name(content)
    if reader := _first_of(_TEXT if root is None else _XML, content):
        return reader
    if root is None:
        raise _unsupported("binary data")
    raise _unsupported(
        f"XML or HTML with the root <{root[:40]}>, and not JATS, TEI or PubMed XML; see --format"
    )


def _first_of(readers: dict[FormatName, Reader], content: Content) -> Reader | None:
    return next((reader for reader in readers.values() if reader.recognises(content)), None)


def _unsupported(kind: str) -> Unreadable:
    return Unreadable("unsupported_format", f"the file is {kind}")

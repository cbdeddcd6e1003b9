"""Which reader a file needs, going by its content.

To add a format, write a module with the two functions of `Reader`, list it in `_READERS`, and take its
signature out of the unsupported ones.
"""

import re
from collections.abc import Iterator
from typing import Protocol

from scibrief.formats.catalogues import delimited, json_records, parquet
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.records import Article, BrokenRecord


class Reader(Protocol):
    def recognises(self, content: Content) -> bool: ...

    def read(self, content: Content) -> Iterator[Article | BrokenRecord]:
        """One record for each in the file. Raises Unreadable if the rest of the file is beyond it."""


# The first to recognise a file reads it.
_READERS: tuple[Reader, ...] = (parquet, json_records, delimited)

_UNSUPPORTED_BYTES = {
    "an Excel workbook or another zip archive": rb"PK\x03\x04",
    "an Excel 97 workbook or another Office file": rb"\xd0\xcf\x11\xe0",
    "a tar archive": rb"(?s).{257}ustar[\x00 ]",
    "a PDF": rb"%PDF-",
    "an Arrow file": rb"ARROW1",
    "compressed with bzip2, xz or zstd": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
    "gzipped twice": rb"\x1f\x8b",
}
_UNSUPPORTED_TEXT = {
    "XML or HTML": r"\s*<(?:\?xml|!|[A-Za-z][\w:.-]*(?:>\s*<|\s+[\w:]+=))",
    "RIS": r"(?:[^\n]{0,80}\n){0,5}TY  - ",
    "MEDLINE": r"\s*PMID- ",
    "BibTeX": r"(?:\s*+%[^\n]*+)*+\s*@[A-Za-z]+\s*[{(]",
    "Web of Science plain text": r"\s*(?:FN [^\n]*\nVR |PT [A-Z]\r?\n)",
    "a Crossref response": r'\s*\{[^{]{0,200}"message-type"',
    "OpenAlex JSON": r'\s*(?:\{\s*"meta"\s*:\s*\{\s*"count"|[\[{](?!(?s:.*)"abstract"\s*:)'
    r'(?s:.*?)"(?:abstract_inverted_index|cited_by_api_url)"\s*:)',
}


def find_reader(content: Content) -> Reader:
    if not content.head_text.strip() and len(content.head) < 1024:
        raise Unreadable("empty_file", "the file is empty")
    kinds = [kind for kind, signature in _UNSUPPORTED_BYTES.items() if re.match(signature, content.head)]
    kinds += [kind for kind, signature in _UNSUPPORTED_TEXT.items() if re.match(signature, content.head_text)]
    if not kinds:
        for reader in _READERS:
            if reader.recognises(content):
                return reader
    raise Unreadable(
        "unsupported_format",
        f"the file is {kinds[0] if kinds else 'binary data'}; "
        "scibrief reads JSON lines, JSON arrays, CSV, TSV and Parquet, plain or gzipped",
    )

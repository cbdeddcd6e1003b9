"""PubMed XML: searches, baseline files and update files."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from scibrief.formats.fields.elements import content_pieces
from scibrief.formats.fields.markup import read_element
from scibrief.formats.fields.nodes import Node
from scibrief.formats.fields.rows import Values, to_article, to_broken
from scibrief.formats.fields.styled import Piece, StyledText, assemble
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import RawRecord, XmlRecords, has_element
from scibrief.records import Article, BrokenRecord, Source

_ARTICLES = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_PMID = re.compile(rb"""<PMID(?:\s+Version\s*=\s*["']([0-9]{1,4})["'])?[^<>]*>\s*([0-9]{1,18})\s*<""")
# What lies between these is most of a record's bytes, and holds nothing that is read.
_UNREAD = [  # from, to, and what takes their place
    (b"</PMID>", b"<Article ", b"</PMID><Article "),
    (b"<AuthorList", b"</AuthorList>", b""),
    (b"<GrantList", b"</GrantList>", b""),
    (b"<PublicationTypeList", b"</PublicationTypeList>", b""),
    (b"</Article>", b"</MedlineCitation>", b"</Article></MedlineCitation>"),
    (b"<History", b"</History>", b""),
    (b"<ReferenceList", b"</PubmedData>", b"</PubmedData>"),
]
_READ = (
    "PMID",
    "ArticleTitle",
    "BookTitle",
    "VernacularTitle",
    "Abstract",
    "Title",
    "PubDate",
    "ELocationID",
    "ArticleIdList",
)
_NO_TITLE = ("", "[Not Available].")
_BATCH_BYTES = 600_000

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Mention(NamedTuple):
    """That a file gives or deletes a PMID."""

    pmid: int
    version: int
    position: int | None  # among the file's records. None for a deletion.


def recognises(content: Content) -> bool:
    return has_element(content, "|".join(["PubmedArticleSet", *_ARTICLES, *_DELETIONS]))


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    records = XmlRecords(content, _ARTICLES + _DELETIONS)
    for batch in _batches(records):
        # Each step runs over the whole batch, which keeps its code in the caches and saves a fifth.
        parsed = [_attempt(partial(_parsed, records), record) for _, record in batch]
        found = [_attempt(_values, record) for record in parsed]
        for (position, record), values in zip(batch, found, strict=True):
            source = Source(content.file.name, position)
            if isinstance(values, Unreadable):
                pmid = _PMID.search(record.xml) if isinstance(record, RawRecord) else None
                yield to_broken(values, source, pmid[2].decode() if pmid else "")
            else:
                yield to_article(values, source)


def mentions(content: Content) -> Iterator[Mention]:
    """Parses nothing, so it is many times quicker than `read`."""
    for position, record in _numbered(XmlRecords(content, _ARTICLES + _DELETIONS)):
        if not isinstance(record, Unreadable):
            for found in _PMID.finditer(record.xml):
                yield Mention(int(found[2]), int(found[1] or 1), position)
                if position is not None:
                    break  # Any others are of articles that it refers to.


def deletions_xml(deleted: Iterator[tuple[int, int]]) -> Iterator[bytes]:
    """An update file that deletes these versions of these PMIDs."""
    yield b"<PubmedArticleSet>\n"
    for pmid, version in deleted:
        yield b'<DeleteCitation><PMID Version="%d">%d</PMID></DeleteCitation>\n' % (version, pmid)
    yield b"</PubmedArticleSet>\n"


def _numbered(records: XmlRecords) -> Iterator[tuple[int | None, RawRecord | Unreadable]]:
    position = 0
    for record in records:
        if isinstance(record, RawRecord) and record.name in _DELETIONS:
            yield None, record
        else:
            position += 1
            yield position, record


def _batches(records: XmlRecords) -> Iterator[list[tuple[int, RawRecord | Unreadable]]]:
    batch, size = [], 0
    try:
        for position, record in _numbered(records):
            if position is not None:
                batch.append((position, record))
                size += len(record.xml) if isinstance(record, RawRecord) else _BATCH_BYTES
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except (Unreadable, OSError):
        yield batch  # What came before the damage is kept.
        raise
    yield batch


def _attempt(step: Callable[[_In], _Out], value: _In | Unreadable) -> _Out | Unreadable:
    try:
        return value if isinstance(value, Unreadable) else step(value)
    except Unreadable as problem:
        return problem


def _parsed(records: XmlRecords, record: RawRecord) -> Node:
    xml, kept, done = record.xml, [], 0
    for opening, closing, stand_in in _UNREAD:
        if (start := xml.find(opening, done)) >= 0 and (end := xml.find(closing, start)) >= 0:
            kept += [xml[done:start], stand_in]
            done = end + len(closing)
    xml = b"".join([*kept, xml[done:]])
    try:
        return records.parse_alone(RawRecord(record.name, xml, None))
    except Unreadable:
        return records.parse(record)  # It may need a prefix, and an error's line is of the whole.


def _values(record: Node) -> Values:
    found: dict[str, Node] = {}
    doi = None
    for element in record.iter(*_READ):
        name = element.tag
        if name == "ELocationID" and element.get("EIdType") == "doi" and element.get("ValidYN") != "N":
            doi = doi or element.text
        elif name == "ArticleIdList" and element.getparent().tag != "Reference":
            doi = next((own.text for own in element if own.get("IdType") == "doi"), None) or doi
        found.setdefault(name, element)
    titles = (read_element(found.get(name)) for name in ("ArticleTitle", "BookTitle", "VernacularTitle"))
    date = found.get("PubDate")
    return {
        "id": found["PMID"].text if "PMID" in found else None,
        "doi": doi,
        "title": next((title for title in titles if title.text not in _NO_TITLE), None),
        "abstract": _abstract(found["Abstract"]) if "Abstract" in found else None,
        "journal": found["Title"].text if "Title" in found else None,
        "year": date[0].text if date is not None and len(date) else None,
    }


def _abstract(abstract: Node) -> StyledText | str:
    sections = [(_label(section), section) for section in abstract.iterchildren("AbstractText")]
    if not any(len(section) for _, section in sections):
        return " ".join([label + section.text for label, section in sections if section.text])
    pieces = []
    for label, section in sections:
        if content := content_pieces(section):
            pieces += [Piece(f" {label}"), *content]
    return assemble(pieces)


def _label(section: Node) -> str:
    label = section.get("Label", "").strip()
    if label.upper() in ("", "UNLABELLED"):
        return ""
    return f"{label} " if label[-1] in ":.?" else f"{label}: "

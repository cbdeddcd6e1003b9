"""Which files hold full texts, and the full texts in them."""

from collections.abc import Iterator

from scibrief.formats.catalogues import jats as jats_catalogue
from scibrief.formats.catalogues import tei as tei_catalogue
from scibrief.formats.catalogues.xml_documents import read_documents
from scibrief.formats.files.archives import is_archive, readable
from scibrief.formats.files.content import Content
from scibrief.formats.fulltext import jats, tei
from scibrief.formats.fulltext.records import FullText
from scibrief.formats.inputs import InputFile, ReadOptions, read_contents
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import root_name
from scibrief.records import BrokenRecord


def may_hold_full_texts(file: InputFile) -> bool:
    """XML or an archive. The usual names spare opening each of a million files."""
    if file.name.lower().endswith((".xml", ".nxml", ".tei", ".xml.gz")):
        return True
    content = Content(file, ReadOptions())
    try:
        with readable():
            return is_archive(content) or root_name(content) is not None
    except Unreadable:
        return False


def read_full_texts(file: InputFile, options: ReadOptions) -> Iterator[FullText | BrokenRecord]:
    return read_contents(file, options, _read)


def _read(content: Content) -> Iterator[FullText | BrokenRecord]:
    if tei_catalogue.recognises(content):
        return read_documents(content, tei_catalogue.DOCUMENT, tei.full_text_of)
    if jats_catalogue.recognises(content):
        return read_documents(content, jats_catalogue.DOCUMENT, jats.full_text_of)
    raise Unreadable("unsupported_format", "the file is not a full text in JATS or TEI")

"""What the readers of JATS and TEI share: a file holds one document or many, each parsed whole."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from scibrief.formats.fields.nodes import Node
from scibrief.formats.fields.rows import to_broken
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import XmlRecords
from scibrief.records import BrokenRecord, Source

_Record = TypeVar("_Record")


def read_documents(
    content: Content, name: str, convert: Callable[[Node, Source], _Record]
) -> Iterator[_Record | BrokenRecord]:
    documents = XmlRecords(content, [name])
    for position, document in enumerate(documents, 1):
        source = Source(content.file.name, position)
        try:
            if isinstance(document, Unreadable):
                raise document
            yield convert(documents.parse(document), source)
        except Unreadable as problem:
            yield to_broken(problem, source)

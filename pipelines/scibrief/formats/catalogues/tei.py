"""TEI as GROBID writes it: one document, or a corpus of them."""

from collections.abc import Iterator

from scibrief.formats.catalogues.xml_documents import read_documents
from scibrief.formats.fields.markup import read_element
from scibrief.formats.fields.nodes import Node, all_text
from scibrief.formats.fields.rows import to_article
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import has_element
from scibrief.records import Article, BrokenRecord, Source

DOCUMENT = "TEI"


def recognises(content: Content) -> bool:
    return has_element(content, "teiHeader")


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    return read_documents(content, DOCUMENT, article_of)


def article_of(document: Node, source: Source) -> Article | BrokenRecord:
    about = document.find("{*}teiHeader/{*}fileDesc")
    if about is None:
        raise Unreadable("broken_xml", "the document has no <teiHeader> with a <fileDesc>")
    titles = [*about.iterfind("{*}titleStmt/{*}title"), *about.iterfind(".//{*}analytic/{*}title")]
    return to_article(
        {
            "doi": doi_in(about),
            "title": next((text for text in map(read_element, titles) if text.text), None),
            "abstract": read_element(document.find("{*}teiHeader/{*}profileDesc/{*}abstract")),
            "journal": all_text(about.find(".//{*}monogr/{*}title[@level='j']")),
            "year": date_in(about),
        },
        source,
    )


def doi_in(entry: Node) -> str:
    return next((all_text(one) for one in entry.iter("{*}idno") if one.get("type", "").upper() == "DOI"), "")


def date_in(entry: Node) -> str:
    dates = (date for date in entry.iter("{*}date") if date.get("type", "published") == "published")
    return next(filter(None, (date.get("when") or all_text(date) for date in dates)), "")

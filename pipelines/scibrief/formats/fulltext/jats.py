"""The body and the reference list of a JATS article."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from scibrief.formats.catalogues.jats import article_of
from scibrief.formats.fields.markup import read_element
from scibrief.formats.fields.nodes import Node, all_text, local_name
from scibrief.formats.fields.rows import valid_doi, year_in
from scibrief.formats.fulltext.markers import Entry
from scibrief.formats.fulltext.passages import Section, flag_markers, heading_of, to_full_text
from scibrief.formats.fulltext.records import FullText, Work
from scibrief.records import BrokenRecord, Source

_CITATIONS = ("{*}element-citation", "{*}mixed-citation", "{*}citation", "{*}nlm-citation")
_LINK = "{http://www.w3.org/1999/xlink}href"
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_PRINTED_CHARS = 1000


def full_text_of(document: Node, source: Source) -> FullText | BrokenRecord:
    article = article_of(document, source)
    if isinstance(article, BrokenRecord):
        return article
    # The reviews and replies that follow as <sub-article> are other people's texts.
    references = [*document.iterfind("{*}body//{*}ref"), *document.iterfind("{*}back//{*}ref")]
    entries = [_entry(reference) for reference in references]
    ids = {entry.id for entry in entries}
    sections = list(_sections(document))
    markers = [
        xref
        for section in sections
        for xref in section.element.iter("{*}xref")
        if xref.get("ref-type") == "bibr" or ids.intersection(xref.get("rid", "").split())
    ]
    flag_markers(markers)
    authors = document.iterfind("{*}front/{*}article-meta/{*}contrib-group/{*}contrib")
    surnames = [
        all_text(author.find(".//{*}surname")) for author in authors if author.get("contrib-type") != "editor"
    ]
    targets = [tuple(marker.get("rid", "").split()) for marker in markers]
    return to_full_text(article, list(filter(None, surnames)), sections, targets, entries)


def _sections(document: Node) -> Iterator[Section]:
    for part in document.iterfind("{*}body/*"):
        yield Section(heading_of(part, "title") if local_name(part) == "sec" else "", part)
    for appendix in [*document.iterfind("{*}back/{*}sec"), *document.iterfind("{*}back//{*}app")]:
        yield Section(heading_of(appendix, "title") or "Appendix", appendix)
    for floats in [*document.iterfind("{*}floats-group"), *document.iterfind("{*}floats-wrap")]:
        yield Section("Figures and tables", floats)


def _entry(reference: Node) -> Entry:
    citations = list(reference.iterchildren(*_CITATIONS))
    citations += [both[0] for both in reference.iterfind("{*}citation-alternatives") if len(both)]
    works = [(citation.get("id", ""), _work(citation)) for citation in citations or [reference]]
    return Entry(reference.get("id", ""), all_text(reference.find("{*}label")), works)


def _work(citation: Node) -> Work:
    title = read_element(next(citation.iter("{*}article-title", "{*}chapter-title"), None)).text
    printed = " ".join(" ".join(citation.itertext()).split())[:_PRINTED_CHARS]
    return Work(
        doi=_doi(citation, printed),
        title=title,
        year=year_in(all_text(citation.find(".//{*}year"))),
        surnames=tuple(map(all_text, citation.iter("{*}surname"))),
        printed="" if title else printed,
    )


def _doi(citation: Node, printed: str) -> str | None:
    for tagged in citation.iter("{*}pub-id", "{*}object-id", "{*}ext-link", "{*}uri"):
        if doi := valid_doi(all_text(tagged)) or valid_doi(unquote(tagged.get(_LINK, ""))):
            return doi
    found = _DOI.search(printed)
    if found is None:
        return None
    doi = found[0].rstrip(".,;")
    return doi.removesuffix(")") if doi.count(")") > doi.count("(") else doi

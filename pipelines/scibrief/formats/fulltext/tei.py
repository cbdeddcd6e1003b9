"""The body and the reference list of a TEI document from GROBID."""

from scibrief.formats.catalogues.tei import article_of, date_in, doi_in
from scibrief.formats.fields.markup import read_element
from scibrief.formats.fields.nodes import Node, all_text, local_name
from scibrief.formats.fields.rows import valid_doi, year_in
from scibrief.formats.fulltext.markers import Entry
from scibrief.formats.fulltext.passages import Section, flag_markers, heading_of, to_full_text
from scibrief.formats.fulltext.records import FullText, Work
from scibrief.records import BrokenRecord, Source

_ID = "{http://www.w3.org/XML/1998/namespace}id"
# GROBID gathers these at the end of the body.
_HEADING_OF = {"figure": "Figures and tables", "note": "Notes"}


def full_text_of(document: Node, source: Source) -> FullText | BrokenRecord:
    article = article_of(document, source)
    if isinstance(article, BrokenRecord):
        return article
    sections: list[Section] = []
    parts = [
        *document.iterfind("{*}text/{*}body/*"),
        *document.iterfind("{*}text/{*}back/*[@type='annex']/*"),
    ]
    for part in parts:
        # A division without a heading goes on from the one before it.
        heading = _HEADING_OF.get(local_name(part)) or heading_of(part, "head")
        sections.append(Section(heading or (sections[-1].heading if sections else ""), part))
    markers = [ref for part in parts for ref in part.iter("{*}ref") if ref.get("type") == "bibr"]
    flag_markers(markers)
    targets = [tuple(target.lstrip("#") for target in ref.get("target", "").split()) for ref in markers]
    entries = [
        Entry(entry.get(_ID, ""), entry.get("n", ""), [(entry.get(_ID, ""), _work(entry))])
        for entry in document.iterfind("{*}text//{*}listBibl/{*}biblStruct")
    ]
    return to_full_text(article, _surnames(document.find("{*}teiHeader")), sections, targets, entries)


def _work(entry: Node) -> Work:
    titles = [*entry.iterfind("{*}analytic/{*}title"), *entry.iterfind("{*}monogr/{*}title[@level='m']")]
    title = next(filter(None, (read_element(title).text for title in titles)), "")
    links = (valid_doi(pointer.get("target", "")) for pointer in entry.iter("{*}ptr"))
    return Work(
        doi=valid_doi(doi_in(entry)) or next(filter(None, links), None),
        title=title,
        year=year_in(date_in(entry)),
        surnames=_surnames(entry),
        printed="" if title else all_text(entry.find("{*}note[@type='raw_reference']")),
    )


def _surnames(element: Node) -> tuple[str, ...]:
    return tuple(map(all_text, element.iterfind(".//{*}author//{*}surname")))

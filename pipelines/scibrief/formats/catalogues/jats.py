"""JATS and the NLM tag sets before it: one article, or many in any wrapper."""

import re
from collections.abc import Iterator

from scibrief.formats.catalogues.xml_documents import read_documents
from scibrief.formats.fields.boilerplate import abstract_content
from scibrief.formats.fields.markup import read_element
from scibrief.formats.fields.nodes import Node, all_text
from scibrief.formats.fields.rows import to_article, valid_doi, year_in
from scibrief.formats.fields.styled import StyledText
from scibrief.formats.files.content import Content
from scibrief.formats.problems import Unreadable
from scibrief.formats.syntax.xml_records import has_element
from scibrief.records import Article, BrokenRecord, Source

DOCUMENT = "article"

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_ID_TYPES = ("doi", "pmcid", "pmc", "pmid", "publisher-id")
# These match an abstract's type, or the heading of an abstract or of a section in it.
_BLURB = re.compile(
    r"\b(?:toc|teaser|graphic(?:al)?|pr[eé]cis|blurb|impact.statement|table.of.contents|web.summary)\b"
    r"|^(?:short|synopsis)$",
    re.IGNORECASE,
)
_MAIN_TYPES = ("", "main", "abstract", "primary", "normal", "regular", "standard", "structured", "author")
_NO_CONTENT = re.compile(r"(?:electronic )?supplementary (?:material|information)|key ?words", re.IGNORECASE)
_OWN_DOI = re.compile(r"DOI:\s*\S+")


def recognises(content: Content) -> bool:
    return has_element(content, DOCUMENT) and has_element(content, "front|article-meta")


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    return read_documents(content, DOCUMENT, article_of)


def article_of(document: Node, source: Source) -> Article | BrokenRecord:
    meta = document.find("{*}front/{*}article-meta")
    if meta is None:
        raise Unreadable("broken_xml", "the article has no <front> with an <article-meta>")
    ids = {kind.get("pub-id-type"): all_text(kind) for kind in reversed(meta.findall("{*}article-id"))}
    ids["doi"] = valid_doi(ids.get("doi", "")) or ""
    abstract, blurbs = _abstracts(meta, document.get(_LANGUAGE))
    years = (year_in(all_text(year)) for year in meta.iterfind("{*}pub-date/{*}year"))
    return to_article(
        {
            "id": next(filter(None, map(ids.get, _ID_TYPES)), None),
            "doi": ids["doi"],
            "title": read_element(meta.find("{*}title-group/{*}article-title")),
            "abstract": abstract,
            "journal": all_text(document.find("{*}front/{*}journal-meta//{*}journal-title")),
            "year": min(filter(None, years), default=None),
            "summary": list(dict.fromkeys([*blurbs, *_impact_statements(meta)])),
        },
        source,
    )


def _abstracts(meta: Node, language: str | None) -> tuple[StyledText, list[str]]:
    """The main abstract, and the blurbs that people wrote for the article."""
    main: list[tuple[bool, bool, int, StyledText]] = []  # The least is the best.
    blurbs = []
    for abstract in meta.iterfind("{*}abstract"):
        kind = abstract.get("abstract-type", "").lower()
        if _BLURB.search(kind.replace("_", " ")) or (
            kind in _MAIN_TYPES and _BLURB.search(_heading(abstract))
        ):
            blurbs.append(_blurb(abstract))
        elif kind in _MAIN_TYPES:
            blurbs += _take_asides(abstract)
            if (text := abstract_content(read_element(abstract))).text:
                is_foreign = abstract.get(_LANGUAGE, language or "en")[:2] != (language or "en")[:2]
                main.append((bool(kind), is_foreign, len(main), text))
    return min(main)[-1] if main else StyledText(""), blurbs


def _take_asides(abstract: Node) -> list[str]:
    """Removes what publishers put in the abstract although it is no part of it, and gives the blurbs."""
    blurbs = []
    for part in abstract.findall("{*}sec"):
        if _BLURB.search(_heading(part)):
            blurbs.append(_blurb(part))
            part.clear()
        elif _NO_CONTENT.match(_heading(part)):
            part.clear()
    for part in abstract.findall("{*}p"):
        if _OWN_DOI.fullmatch(all_text(part)):
            part.clear()
    for figure in abstract.findall(".//{*}fig"):
        figure.clear(keep_tail=True)
    return blurbs


def _blurb(abstract: Node) -> str:
    for heading in list(abstract.iter("{*}title", "{*}label")):
        # A caption's title may be the very text.
        if heading.getparent() is abstract or len(all_text(heading).split()) <= 4:
            heading.clear(keep_tail=True)
    text = abstract_content(read_element(abstract)).text
    return "" if _BLURB.search(text) and len(text.split()) <= 4 else text


def _impact_statements(meta: Node) -> Iterator[str]:
    for entry in meta.iterfind(".//{*}custom-meta"):
        if _BLURB.search(all_text(entry.find("{*}meta-name"))):
            text = read_element(entry.find("{*}meta-value")).text
            if len(text.split()) > 4:  # Others of this name are switches and section names.
                yield text


def _heading(part: Node) -> str:
    return all_text(part.find("{*}title"))

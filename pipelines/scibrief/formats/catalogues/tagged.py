"""RIS, MEDLINE (also called nbib) and Web of Science's plain text: three sets of tags on one syntax."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scibrief.formats.fields.markup import read_formulas
from scibrief.formats.fields.rows import Values, to_article, to_broken, valid_doi, year_in
from scibrief.formats.files.content import Content
from scibrief.formats.syntax.tagged import TaggedRecord, TagSyntax, tagged_records
from scibrief.records import Article, BrokenRecord, Source

# Exporters put a few lines of their own above the first record.
_TOP_CHARS = 8192
_MEDLINE_DOI = re.compile(r"(\S+) \[doi\]")


@dataclass(frozen=True, slots=True)
class TaggedFormat:
    opening: re.Pattern[str]
    syntax: TagSyntax
    values: Callable[[TaggedRecord], Values]

    def recognises(self, content: Content) -> bool:
        return bool(self.opening.search(content.head_text, 0, _TOP_CHARS))

    def read(self, content: Content) -> Iterator[Article | BrokenRecord]:
        for record in tagged_records(content.lines(), self.syntax):
            source = Source(content.file.name, record.line)
            yield (
                to_broken(record.problem, source)
                if record.problem
                else to_article(self.values(record), source, read_formulas)
            )


def _ris(record: TaggedRecord) -> Values:
    links = (link for link in record.all("UR", "L3", "M3") if "doi" in link.lower() or link.startswith("10."))
    dois = (valid_doi(value.split()[0]) or valid_doi(value) for value in [*record.all("DO", "DI"), *links])
    return {
        "id": record.first("ID", "AN"),
        "doi": next(filter(None, dois), None),
        "title": record.first("TI", "T1", "CT", "BT"),
        # Some exporters write a line for each paragraph, and some write the abstract under both tags.
        "abstract": record.all("AB") or record.all("N2"),
        "journal": record.first("JF", "T2", "JO", "JA", "J2"),
        "year": next(filter(None, map(year_in, record.all("PY", "Y1", "DA"))), None),
    }


def _medline(record: TaggedRecord) -> Values:
    dois = filter(None, map(_MEDLINE_DOI.fullmatch, record.all("AID", "LID")))
    titles = (title for title in record.all("TI", "BTI", "TT") if title != "[Not Available].")
    return {
        "id": record.first("PMID"),
        "doi": next((doi[1] for doi in dois), None),
        "title": next(titles, None),
        "abstract": record.all("AB"),
        "journal": record.first("JT", "TA"),
        "year": record.first("DP"),
    }


def _web_of_science(record: TaggedRecord) -> Values:
    return {
        "id": record.first("UT"),
        "doi": record.first("DI"),
        "title": record.first("TI"),
        "abstract": record.all("AB"),
        "journal": record.first("SO"),
        "year": record.first("PY", "EA"),
    }


def _line_start(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\A|[\r\n]){pattern}")


RIS = TaggedFormat(
    _line_start(r"[ \t]*TY {1,2}- ?\w[^\r\n]*\s+[A-Z][A-Z0-9] {1,2}-"),
    # With one space only the usual tags count, since a wrapped line may begin "UV - visible".
    TagSyntax(
        re.compile(
            r"[ \t]*([A-Z][A-Z0-9](?=  -)|(?:TY|ER|TI|AB|AU|DO|ID|J[AFO]|KW|PY|UR|VL|[ANTY][12])(?= -)) +- ?"
        ),
        "TY",
        "ER",
    ),
    _ris,
)
MEDLINE = TaggedFormat(
    _line_start(r"PMID- ?\d*[ \t]*[\r\n]"),
    TagSyntax(re.compile(r"(?=[A-Z ]{4}-)([A-Z]{2,4}) *- ?"), "PMID", None),
    _medline,
)
WEB_OF_SCIENCE = TaggedFormat(
    _line_start(r"PT [A-Z]\w*[ \t]*[\r\n]\s*[A-Z][A-Z0-9] "),
    TagSyntax(re.compile(r"(?!(?:FN|VR|EF)\b)([A-Z][A-Z0-9])(?: |\s*$)"), "PT", "ER"),
    _web_of_science,
)

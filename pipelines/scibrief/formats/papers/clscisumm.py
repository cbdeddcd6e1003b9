"""A paper's folder in the CL-SciSumm corpus: Reference_XML/, annotation/ and summary/."""

import csv
import html
import io
import logging
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from lxml import etree

from scibrief.formats.files.content import Content
from scibrief.formats.files.encoding import BAD_BYTE
from scibrief.formats.files.listing import InputFile
from scibrief.formats.options import ReadOptions
from scibrief.formats.papers.fields import BrokenPaper, broken_paper, parse_facets
from scibrief.formats.problems import MAX_RECORD_CHARS, Unreadable, oversized_record
from scibrief.records import Citance, Paper, Sentence, Source
from scibrief.text.cleaning import tidy

log = logging.getLogger(__name__)

_RECORD_START = re.compile(r"Cita(?:nce|tion) Number\s*:", re.IGNORECASE)
# By name, since a field's text can hold a bar.
_FIELD = re.compile(
    r"\|\s*+((?:Reference|Citing) Article|Citation Marker(?: Offset)?|(?:Citation|Reference) (?:Offset|Text)"
    r"|Discourse Facet|Annotator)\s*+:",
    re.IGNORECASE,
)
# Some lack a bracket.
_TAG = re.compile(
    r"</?(?:S|ABSTRACT|COMMUNITY|SECTION|PAPER)\b[^<>]{0,200}>|</S\b|\bS sid ?=[^<>]{0,40}>", re.IGNORECASE
)
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")
_SENTENCE_ID = re.compile(r"[0-9]{1,18}")
_SUMMARY_KINDS = ("abstract", "community", "human")


@dataclass
class PaperFolder:
    reference: InputFile
    annotations: list[InputFile] = field(default_factory=list)
    summaries: list[InputFile] = field(default_factory=list)

    @property
    def files(self) -> list[InputFile]:
        return [self.reference, *self.annotations, *self.summaries]


def read(folder: PaperFolder, options: ReadOptions) -> Iterator[Paper | BrokenPaper]:
    """One Paper for each annotation file, since the shared task scores each annotator's by itself."""
    paper_id = posixpath.splitext(posixpath.basename(folder.reference.uri))[0]
    paper: Paper | Unreadable
    try:
        sentences = _sentences(_text_of(folder.reference, options))
        title = " ".join(sentence.text for sentence in sentences if sentence.section == "Title")
        summaries = _summaries(folder.summaries, options)
        paper = Paper(id=paper_id, sentences=sentences, title=title, reference_summaries=summaries)
    except Unreadable as problem:
        paper = problem
    if not folder.annotations:
        missing = Unreadable("unreadable_file", "no annotation/ beside Reference_XML/ holds its citances")
        yield broken_paper(missing, Source(folder.reference.name, 1), paper_id)
    for file in folder.annotations:
        ids: tuple[str, ...] = ()
        try:
            records = _annotations(_text_of(file, options))
            ids = tuple(tidy(record["citance number"]) for record in records)
            if isinstance(paper, Unreadable):
                yield broken_paper(paper, Source(folder.reference.name, 1), paper_id, ids)
            else:
                yield replace(paper, citances=tuple(map(_citance, records, ids)), source=Source(file.name, 1))
        except Unreadable as problem:
            yield broken_paper(problem, Source(file.name, 1), paper_id, ids)


def _text_of(file: InputFile, options: ReadOptions) -> str:
    """UTF-8, else Windows-1252: the debris of PDFs would mislead any test of what looks Western."""
    try:
        for encoding in [options.encoding] if options.encoding else [None, "cp1252"]:
            text = ""
            for chunk in Content(file, ReadOptions(encoding=encoding)).text():
                if len(text := text + chunk) > MAX_RECORD_CHARS:
                    raise oversized_record()
            if BAD_BYTE not in text:
                break
    except (OSError, UnicodeError) as error:
        raise Unreadable("unreadable_file", f"the file cannot be read ({error})") from None
    return text.replace(BAD_BYTE, "\ufffd")


def _sentences(xml: str) -> tuple[Sentence, ...]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(_DECLARATION.sub("", xml).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable("damaged_file", f"not well-formed XML: {error.msg}") from None
    elements = list(root.iter("S"))
    given = [_SENTENCE_ID.fullmatch(element.get("sid", "").strip()) for element in elements]
    # A sentence without an id, or with one that is taken, gets one that no annotation can name.
    spare_ids = count(max((int(id[0]) for id in given if id), default=-1) + 1)
    sentences: dict[int, Sentence] = {}
    for element, match in zip(elements, given, strict=True):
        id = int(match[0]) if match and int(match[0]) not in sentences else next(spare_ids)
        text = _plain("".join(map(str, element.itertext())))
        sentences[id] = Sentence(id=id, text=text, section=_section(element, is_first=not sentences))
    return tuple(sentences.values())


def _section(sentence: etree._Element, is_first: bool) -> str:
    for part in sentence.iterancestors("ABSTRACT", "SECTION"):
        return "Abstract" if part.tag == "ABSTRACT" else _plain(part.get("title") or part.get("number") or "")
    return "Title" if is_first else ""


def _annotations(text: str) -> list[dict[str, str]]:
    """Each record's fields, by their names in lower case. Later editions of the task have them as CSV."""
    if re.match(r'\s*"?Citance Number"?,', text, re.IGNORECASE):
        try:
            header, *rows = csv.reader(io.StringIO(text.lstrip(), newline=""))
        except csv.Error as error:
            raise Unreadable("damaged_file", f"not valid CSV: {error}") from None
        names = [name.strip().lower() for name in header]
        return [dict(zip(names, row, strict=False)) for row in rows if any(row)]
    before, *chunks = _RECORD_START.split(text)
    if before.strip() and not chunks:
        raise Unreadable("unsupported_format", "no record starts with 'Citance Number:'")
    records = []
    for number, *parts in map(_FIELD.split, chunks):
        values = (value.strip().removesuffix("|") for value in parts[1::2])
        records.append(
            {"citance number": number, **dict(zip(map(str.lower, parts[::2]), values, strict=True))}
        )
    return records


def _citance(record: Mapping[str, str], id: str) -> Citance:
    try:
        if "citation text" not in record:
            raise Unreadable("unknown_columns", "it has no field 'Citation Text'")
        gold_ids = map(int, _SENTENCE_ID.findall(record.get("reference offset", "")))
        return Citance(
            id=id,
            text=_plain(_TAG.sub(" ", record.get("citation text clean") or record["citation text"])),
            citing_paper_id=re.sub(r"\.(?:xml|txt)$", "", tidy(record.get("citing article", ""))) or None,
            gold_sentence_ids=tuple(dict.fromkeys(gold_ids)),
            gold_facets=parse_facets(record.get("discourse facet", "")),
        )
    except Unreadable as problem:
        raise Unreadable(problem.reason, f"citance {id[:40]!r}: {problem.detail}") from None


def _summaries(files: Sequence[InputFile], options: ReadOptions) -> dict[str, str]:
    """A file's kind is in its name, else in its first tag. No link needs them: a bad one is left out."""
    summaries: dict[str, str] = {}
    for file in files:
        try:
            text = _text_of(file, options)
        except Unreadable as problem:
            log.warning("%s is left out: %s", file.name, problem.detail)
            continue
        label = posixpath.basename(file.uri) + "".join(_TAG.findall(text[:100]))
        if kind := next((kind for kind in _SUMMARY_KINDS if kind in label.lower()), None):
            summaries.setdefault(kind, _plain(_TAG.sub(" ", text)))
    return summaries


def _plain(text: str) -> str:
    """A third of ScisummNet is escaped twice."""
    for _ in range(2):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return tidy(text)

"""From a document's paragraphs to its sentences, with each citation traced to the sentence that makes it.

Markers are followed through cleaning by private-use characters, which are written around their text.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from scibrief.formats.fields.elements import content_pieces
from scibrief.formats.fields.nodes import Node, all_text, check_depth, local_name
from scibrief.formats.fields.styled import Piece, assemble, plain_text
from scibrief.formats.fulltext.markers import Entry, Marker, ReferenceList
from scibrief.formats.fulltext.records import FullText, Reference, Work
from scibrief.formats.problems import Unreadable
from scibrief.records import Article, Paper, Sentence
from scibrief.text.sentences import sentence_spans
from scibrief.text.words import word_set

MAX_MARKERS = 50_000

_FIRST_OPENER, _CLOSER = 0x100000, "\U0010fffd"
_SIGNS = "\U00100000-\U0010fffd"
_SIGN = re.compile(f"[{_SIGNS}]")
_ONLY_SIGNS = re.compile(f"[{_SIGNS}]+")
# In "cells.[1] Next", the marker belongs to the sentence that has just ended.
_AFTER_STOP = re.compile(
    rf"([.!?]) ?([\[(]?[{_SIGNS}][{_SIGNS}\d\[\](),;\-–— ]{{0,200}}(?:{_CLOSER}[\])]?|\d\]))(?= [A-Z]|$)"
)
_TOUCHING = re.compile(rf"(?<=;{_CLOSER})(?=[{_SIGNS}])")

_PARAGRAPHS = word_set("p figDesc")
_HEADINGS = word_set("title head label")
# These count only for the citations that they make.
_FRAGMENTS = _HEADINGS | word_set("tr row attrib term note")
# JATS puts these within a paragraph, even in the middle of a sentence.
_FLOATS = ("{*}fig", "{*}fig-group", "{*}table-wrap", "{*}boxed-text", "{*}fn", "{*}supplementary-material")


class Section(NamedTuple):
    heading: str
    element: Node


def flag_markers(markers: Sequence[Node]) -> None:
    if len(markers) > MAX_MARKERS:
        raise Unreadable("oversized_record", f"the text has more than {MAX_MARKERS:,} citation markers")
    for number, marker in enumerate(markers):
        marker.text = chr(_FIRST_OPENER + number) + (marker.text or "")
        if len(marker):
            marker[-1].tail = (marker[-1].tail or "") + _CLOSER
        else:
            marker.text += _CLOSER


def heading_of(element: Node, name: str) -> str:
    return _SIGN.sub("", all_text(element.find(f"{{*}}{name}")))


def to_full_text(
    article: Article,
    surnames: Sequence[str],
    sections: Iterable[Section],
    targets: Sequence[tuple[str, ...]],
    entries: Sequence[Entry],
) -> FullText:
    """`targets` are those of the flagged markers, in their order."""
    references, resolved = ReferenceList(entries), 0
    sentences = [Sentence(id=0, text=article.title, section="Title")] if article.title else []

    def add(text: str, heading: str) -> list[int]:
        spans = sentence_spans(text)
        for start, end in spans:
            sentences.append(Sentence(id=len(sentences), text=text[start:end], section=heading))
        return [start for start, _ in spans]

    add(article.abstract, "Abstract")
    citing: dict[int, set[int]] = defaultdict(set)
    for heading, element in sections:
        for passage in _passages(element, 0):
            text, markers = _unflagged(_flagged_text(passage), targets)
            first_id = len(sentences)
            starts = add(text, heading)
            for marker, works, is_resolved in references.cited(text, markers) if starts else ():
                resolved += is_resolved
                for work in works:
                    citing[work].add(first_id + max(bisect_right(starts, marker.start) - 1, 0))
    return FullText(
        paper=Paper(
            id=article.id, sentences=sentences, doi=article.doi, title=article.title, source=article.source
        ),
        work=Work(doi=article.doi, title=article.title, year=article.year, surnames=tuple(surnames)),
        references=tuple(
            Reference(work, tuple(sorted(citing[number]))) for number, work in enumerate(references.works)
        ),
        markers=len(targets),
        unresolved_markers=max(len(targets) - resolved, 0),
    )


def _passages(element: Node, depth: int) -> Iterator[Node]:
    check_depth(depth)
    name = local_name(element)
    if name in _PARAGRAPHS or (name in _FRAGMENTS and element.find(".//{*}p") is None):
        floats = _taken_floats(element)
        if name in _PARAGRAPHS or _CLOSER in all_text(element):
            yield element
        children = floats
    else:
        children = list(element) if name not in ("", "ref-list") else []
    for child in children:
        yield from _passages(child, depth + 1)


def _taken_floats(paragraph: Node) -> list[Node]:
    floats = list(paragraph.iterdescendants(*_FLOATS))
    for inner in floats:
        gap = inner.makeelement("span")
        gap.tail = inner.tail
        inner.getparent().replace(inner, gap)
    return floats


def _flagged_text(passage: Node) -> str:
    pieces: list[Piece] = []
    for is_raised, run in groupby(content_pieces(passage), key=_may_be_raised_marker):
        group = list(run)
        text = plain_text(group)
        if is_raised and _CLOSER in text and any(piece.script for piece in group):
            # Levelled, a raised marker would run into the word before it.
            group = [Piece(f" {text}" if "[" in text or "(" in text else f" [{text.strip()}]")]
        pieces += group
    text = _TOUCHING.sub(" ", assemble(pieces).text)
    return _AFTER_STOP.sub(r" \2\1", text)


def _may_be_raised_marker(piece: Piece) -> bool:
    return piece.script == "sup" or bool(_ONLY_SIGNS.fullmatch(piece.text))


def _unflagged(flagged: str, targets: Sequence[tuple[str, ...]]) -> tuple[str, list[Marker]]:
    markers, opened = [], []
    for removed, sign in enumerate(_SIGN.finditer(flagged)):
        place, number = sign.start() - removed, ord(sign[0]) - _FIRST_OPENER
        if number < len(targets):
            opened.append((place, targets[number]))
        elif opened:
            start, of_marker = opened.pop()
            markers.append(Marker(start, place, of_marker))
    return _SIGN.sub("", flagged), sorted(markers)

"""Text with its subscripts, superscripts and italics."""

import html
import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

from scibrief.records import Span
from scibrief.text.cleaning import tidy, tidy_offsets

_TAGS = {"italic": "i", "sub": "sub", "sup": "sup"}


class Mark(NamedTuple):
    start: int
    end: int
    style: str


class MarkedText(NamedTuple):
    text: str
    marks: tuple[Mark, ...] = ()

    @classmethod
    def tidied(cls, text: str, spans: Iterable[Span]) -> Self:
        """The text fit to print, with the spans moved to match. Spans that cover nothing are dropped."""
        known = [span for span in spans if span.style in _TAGS and span.start < len(text)]
        offsets = (
            tidy_offsets(text, [offset for span in known for offset in (span.start, span.end)])
            if known
            else []
        )
        marks = map(Mark, offsets[::2], offsets[1::2], [span.style for span in known])
        return cls(tidy(text), tuple(mark for mark in marks if mark.start < mark.end))

    @classmethod
    def joined(cls, parts: Iterable[Self], separator: str = " ") -> Self:
        text, marks = "", []
        for part in parts:
            text += separator if text else ""
            marks += [Mark(start + len(text), end + len(text), style) for start, end, style in part.marks]
            text += part.text
        return cls(text, tuple(marks))

    def excerpt(self, start: int, end: int) -> Self:
        marks = (
            Mark(max(mark.start, start) - start, min(mark.end, end) - start, mark.style)
            for mark in self.marks
            if mark.start < end and mark.end > start
        )
        return type(self)(self.text[start:end], tuple(marks))

    def to_html(self) -> str:
        """Escaped, and well nested even where marks overlap."""
        edges = sorted({0, len(self.text), *(edge for mark in self.marks for edge in mark[:2])})
        pieces: list[str] = []
        opened: list[str] = []
        for start, end in pairwise(edges):
            styles = {mark.style for mark in self.marks if mark.start <= start < mark.end}
            wanted = [tag for style, tag in _TAGS.items() if style in styles]
            while opened != wanted[: len(opened)]:
                pieces.append(f"</{opened.pop()}>")
            pieces += [f"<{tag}>" for tag in wanted[len(opened) :]]
            text = self.text[start:end]
            pieces.append(html.escape(_levelled(text) if styles - {"italic"} else text))
            opened = wanted
        return "".join(pieces + [f"</{tag}>" for tag in reversed(opened)])


def _levelled(script: str) -> str:
    """Readers keep an exponent apart as 10¹⁴ or 2^(x+1). Inside <sup> it must not be raised twice."""
    script = re.sub(r"^[_^](?:\((.*)\)$)?", r"\1", script)
    return re.sub("[²³¹\u2070-\u209c]", lambda match: unicodedata.normalize("NFKC", match[0]), script)

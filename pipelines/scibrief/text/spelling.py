"""Gives a model's words back the article's own characters, spacing and markup."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from scibrief.text.cleaning import fold, plain
from scibrief.text.marked import Mark, MarkedText

# Letters, digits or one other character. A sign stays with its number, and a charge with its ion.
_ATOM = re.compile(r"((?:[^\W\d_]++|(?:(?<![^\s(=])-)?\d++)(?:\++|-(?![\w(\[]))?|\S)")
# A capital that may only open a sentence is no difference. That of "Co" is.
_CAPITAL = re.compile(r"[A-Z](?<!\w.)(?=[a-z]{2,}\b)")
# What could be written another way: a number with the words around it, or a chunk that is not just letters.
_DELICATE = re.compile(r"(?<!\S)(?:\S++ (?=\d))?(?=[A-Za-z.,]*+[^A-Za-z., ])\S++(?:(?<=\d) \S++)?")
# Bounds the work on text that repeats itself.
_MOST_STARTS = 12


class _Atoms(NamedTuple):
    keys: list[str]
    starts: list[int]
    ends: list[int]


class Spelling:
    """Matches text against a source, longest stretch first, and copies how the source writes each stretch."""

    def __init__(self, source: MarkedText) -> None:
        self._source = source
        self._plain = plain(source.text)

    def restore(self, text: str) -> MarkedText:
        """Only spaces and look-alike characters change: "3μm" can become "3 µm", but "3 m" stays."""
        if (start := self._plain.find(text)) >= 0:
            return self._source.excerpt(start, start + len(text))
        if not self._may_differ(text):
            return MarkedText(text)
        atoms, parts, position = _atoms(text), [], 0
        for first, source_first, length in self._stretches(atoms):
            parts.append(MarkedText(text[position : atoms.starts[first]]))
            parts.append(self._copy(text, atoms, first, source_first, length))
            position = atoms.ends[first + length - 1]
        return MarkedText.joined([*parts, MarkedText(text[position:])], "")

    @cached_property
    def _atoms(self) -> _Atoms:
        return _atoms(self._source.text)

    def _may_differ(self, text: str) -> bool:
        """False for most sentences, which saves matching them."""
        source = self._source
        if source.marks or (source.text != self._plain and source.text.count(" ") != self._plain.count(" ")):
            return True
        return any(part.rstrip(".,;:") not in source.text for part in _DELICATE.findall(text))

    def _word_starts(self, key: str) -> Iterator[int]:
        """Where a stretch may begin: not at the 2 of CO2, Ca(OH)2 or cm⁻²."""
        keys, starts, _ = self._atoms
        index = -1
        for _occurrence in range(min(keys.count(key), _MOST_STARTS) if _is_word(key) else 0):
            index = keys.index(key, index + 1)
            before = self._source.text[starts[index] - 1 : starts[index]]
            if not (before.isalnum() or (key[0].isdigit() and before.strip() not in "(~≈<>=")):
                yield index

    def _stretches(self, atoms: _Atoms) -> Iterator[tuple[int, int, int]]:
        first = 0
        while first < len(atoms.keys):
            starts = self._word_starts(atoms.keys[first])
            length, earliest = max(
                ((self._length(atoms, first, start), -start) for start in starts), default=(0, 0)
            )
            if length:
                yield first, -earliest, length
            first += length or 1

    def _length(self, atoms: _Atoms, first: int, source_first: int) -> int:
        """How many atoms match, up to the last that ends a word of the source."""
        keys, ends, text = self._atoms.keys, self._atoms.ends, self._source.text
        length = 0
        for offset in range(min(len(atoms.keys) - first, len(keys) - source_first)):
            index = source_first + offset
            if atoms.keys[first + offset] != keys[index]:
                break
            if _is_word(keys[index]) and not text[ends[index] : ends[index] + 1].isalnum():
                length = offset + 1
        return length

    def _copy(self, text: str, atoms: _Atoms, first: int, source_first: int, length: int) -> MarkedText:
        source, starts, ends = self._source, self._atoms.starts, self._atoms.ends
        marks = self._marks_for(starts[source_first], ends[source_first + length - 1])
        own = text[atoms.starts[first] : atoms.ends[first + length - 1]]
        if source.text.startswith(own, starts[source_first]):
            return marks.excerpt(starts[source_first], starts[source_first] + len(own))
        parts = []
        for mine, theirs in zip(range(first, first + length), range(source_first, len(starts)), strict=False):
            word, start = text[atoms.starts[mine] : atoms.ends[mine]], starts[theirs]
            if mine > first:
                own_gap, gap = (
                    text[atoms.ends[mine - 1] : atoms.starts[mine]],
                    source.text[ends[theirs - 1] : start],
                )
                if not _takes_gap(own_gap, gap, atoms.keys[mine - 1], word):
                    parts.append(MarkedText(own_gap))
                elif gap:
                    parts.append(marks.excerpt(ends[theirs - 1], start))
            copied = marks.excerpt(start, ends[theirs])
            parts.append(copied if fold(copied.text) == fold(word) else copied._replace(text=word))
        return _merged(MarkedText.joined(parts, ""))

    def _marks_for(self, start: int, end: int) -> MarkedText:
        """The source with the marks that a stretch may take. "In" takes none from an italic "in situ"."""
        text = self._source.text
        marks = tuple(
            mark
            for mark in self._source.marks
            if (min(mark.end, end) - max(mark.start, start) > 3 and mark.style == "italic")
            or (start <= mark.start and mark.end <= end and (mark.start, mark.end) != (start, end))
        )
        return MarkedText(text, marks)


def _atoms(text: str) -> _Atoms:
    parts = _ATOM.split(_CAPITAL.sub(lambda match: match[0].lower(), fold(text)))  # gap, atom, gap, ...
    edges = list(accumulate(map(len, parts)))
    return _Atoms(parts[1::2], edges[:-1:2], edges[1::2])


def _is_word(key: str) -> bool:
    return len(key) > 1 or key.isalnum()


def _takes_gap(own_gap: str, gap: str, before: str, after: str) -> bool:
    """Whether the source's spacing is the better one. Its slips, as in "CO 2" or "films.The", are not."""
    if gap == "\n":
        return False
    if own_gap and not gap:
        return before not in ".,;:" or after[0].isdigit() or len(after) == 1
    return bool(own_gap) or (before.isdigit() and not after[0].isdigit() and after not in ".,;:)")


def _merged(marked: MarkedText) -> MarkedText:
    marks: list[Mark] = []
    for mark in sorted(marked.marks, key=lambda mark: (mark.style, mark.start)):
        if marks and marks[-1].style == mark.style and marks[-1].end >= mark.start:
            marks[-1] = marks[-1]._replace(end=max(mark.end, marks[-1].end))
        else:
            marks.append(mark)
    return marked._replace(marks=tuple(marks))

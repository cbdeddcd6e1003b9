"""Plain text with its sub- and superscripts and italics kept as runs. Every kind of markup ends here."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from scibrief.text.cleaning import tidy, tidy_offsets

Style = Literal["sub", "sup", "italic"]

# Only these are composed, since NFC on the whole text would also replace the ohm and ångström signs.
_ACCENTED = re.compile(r"[^\W\d][\u0300-\u036f]{1,4}")
_COMBINING = re.compile("[\u0300-\u036f]")
_Span = tuple[int, int, Style]
_TEXT, _SCRIPT = attrgetter("text"), attrgetter("script")
_SIGNED_DIGITS = re.compile("[-+−–0-9 ]+")
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Run(NamedTuple):
    start: int
    end: int
    style: Style


@dataclass(frozen=True, slots=True)
class StyledText:
    text: str
    runs: tuple[Run, ...] = ()

    def sliced(self, start: int, end: int) -> "StyledText":
        runs = (Run(max(run.start, start) - start, min(run.end, end) - start, run.style) for run in self.runs)
        return StyledText(self.text[start:end], tuple(run for run in runs if run.start < run.end))


class Piece(NamedTuple):
    """A stretch of text in one style."""

    text: str
    script: Style | None = None
    italic: bool = False
    is_power: bool = False  # known to be an exponent, whatever stands before it


def composed(text: str) -> str:
    """With each letter and its accents as one character."""
    if text.isascii() or not _COMBINING.search(text):
        return text
    return _ACCENTED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)


def plain_text(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def in_style(pieces: list[Piece], style: Style) -> list[Piece]:
    if style == "italic":
        return [Piece(text, script, True, is_power) for text, script, _, is_power in pieces]
    if any(piece.script for piece in pieces):
        # Runs have one level only, so an inner script is spelled out.
        pieces = [
            piece._replace(text=f"^{piece.text}") if piece.script == "sup" else piece for piece in pieces
        ]
    return [Piece(text, style, italic, is_power) for text, _, italic, is_power in pieces]


def assemble(pieces: list[Piece]) -> StyledText:
    groups = [(script, list(group)) for script, group in groupby(filter(_TEXT, pieces), _SCRIPT)]
    texts = [*("".join(map(_TEXT, group)) for _, group in groups), ""]
    runs: list[_Span] = []
    length = 0
    for index, (script, group) in enumerate(groups):
        if script is not None:
            apart = _kept_apart(
                texts[index], script, texts[index - 1], texts[index + 1][:1], group[0].is_power
            )
            if apart != texts[index]:
                texts[index], group = apart, [Piece(apart)]
            runs.append((length, length + len(apart), script))
        for text, _, italic, _ in group:
            if italic:
                runs.append((length, length + len(text), "italic"))
            length += len(text)
    return _tidied("".join(texts), runs)


def _kept_apart(text: str, script: Style, before: str, after: str, is_power: bool) -> str:
    """The script in a form that cannot run into a number beside it: 10¹⁴ is not 1014."""
    if script == "sup":
        before = before.rstrip().removesuffix(".")  # Indented XML parts 10 from its exponent; 2010.¹² cites.
    if not (is_power or before[-1:].isdigit() or (after.isdigit() and tidy(text)[-1:].isdigit())):
        return text
    core = tidy(text)
    if script == "sup" and _SIGNED_DIGITS.fullmatch(core):
        apart = core.replace(" ", "").translate(_RAISED)
    elif script == "sub" and core.isdecimal():
        apart = core.translate(_LOWERED)
    elif script == "sup" and re.search(r"\w", core) and core not in ("st", "nd", "rd", "th", "o"):
        stands_alone = re.fullmatch(r"[-+−–]?[\w.]+", core) and not after.isalnum()
        apart = f"^{core}" if stands_alone else f"^({core})"
    elif script == "sub" and re.match(r"[-+−–]?\d", core):
        apart = f"_({core})"
    else:
        return text
    return apart + " " * text[-1].isspace()


def _tidied(untidy: str, runs: list[_Span]) -> StyledText:
    text = tidy(untidy)
    if not runs:
        return StyledText(text)
    offsets = [offset for run in runs for offset in run[:2]]
    if text != untidy.strip():
        offsets = tidy_offsets(untidy, offsets)
    elif margin := len(untidy) - len(untidy.lstrip()):
        offsets = [max(offset - margin, 0) for offset in offsets]
    # Runs that touch are one, and none begins or ends with a space.
    merged: dict[tuple[int, Style], int] = {}
    for start, end, (_, _, style) in zip(offsets[::2], offsets[1::2], runs, strict=True):
        merged[end, style] = merged.pop((start, style), start)
    trimmed = []
    for (end, style), start in merged.items():
        if core := text[start:end].strip():
            start = text.index(core, start)
            trimmed.append(Run(start, start + len(core), style))
    return StyledText(text, tuple(sorted(trimmed)))

"""Inline HTML, JATS and MathML to plain text, with its sub- and superscripts and italics kept as runs.

Abstracts are seldom well-formed, and an HTML parser eats "T1<T<T3" and "<100> facets". So a tag counts
only if its name is known and it has a partner.
"""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5
from itertools import groupby
from typing import Literal, NamedTuple

from scibrief.text.cleaning import tidy, tidy_offsets

Style = Literal["sub", "sup", "italic"]

_STYLES: dict[str, Style] = {
    "sub": "sub",
    "inf": "sub",
    "sup": "sup",
    "i": "italic",
    "em": "italic",
    "it": "italic",
    "italic": "italic",
}
_HEADINGS = {"title", "section-title", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | set(
    "p para simple-para br break div sec section abstract abstracttext list list-item ul ol li label".split()  # noqa: SIM905
)
_SCRIPTS: dict[str, tuple[Style, ...]] = {"msub": ("sub",), "msup": ("sup",), "msubsup": ("sub", "sup")}
_KNOWN = {*_STYLES, *_BLOCKS, *_SCRIPTS} | set(
    "a b strong bold u underline span font small sc scp tt code monospace roman xref ext-link uri img "  # noqa: SIM905
    "named-content styled-content inline-formula alternatives tex-math math mrow mi mn mo mtext mspace "
    "mstyle semantics annotation".split()
)
_PREFIXES = {"jats", "mml", "ce", "xhtml"}
_TAG = re.compile(
    r"<(?P<closes>/)?(?:(?P<prefix>\w{1,12}):)?(?P<name>[A-Za-z][\w-]{0,30})"
    r"""(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))*+\s*+(?P<empty>/)?>"""
)
# Only with its semicolon: "R&parameters" holds no paragraph sign.
_ENTITY = re.compile(r"&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,32});")
# Only these are composed, since NFC on the whole text would also replace the ohm and ångström signs.
_ACCENTED = re.compile(r"[^\W\d][\u0300-\u036f]{1,4}")
# A terminal's colour codes, and the ends of an XML section of character data.
_WRAPPING = re.compile(r"\x1b\[[0-9;]{0,20}m|\A<!\[CDATA\[|\]\]>\Z")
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


class _Piece(NamedTuple):
    text: str
    script: Style | None = None
    italic: bool = False


@dataclass(slots=True)
class _Element:
    name: str
    script: Style | None = None
    italic: bool = False
    hidden: bool = False
    children: int = 0


def read_markup(source: str) -> StyledText:
    # Twice, since exports often escape what was escaped already.
    for _ in range(2 if "&" in source else 0):
        source = _ENTITY.sub(_entity_text, source)
    if not source.isascii():
        source = _ACCENTED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), source)
    if "[" in source:
        source = _WRAPPING.sub("", source)
    if "<" not in source:
        return StyledText(tidy(source))
    return _assemble(list(_pieces(source)))


def _entity_text(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(f"{entity[1]};", entity[0])


def _tags(source: str) -> list[tuple[re.Match[str], bool]]:
    """The real tags in order, each with whether it has a partner."""
    tags = []
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(source):
        name = tag["name"].lower()
        if name not in _KNOWN and tag["prefix"] not in _PREFIXES:
            continue
        if tag["closes"] and unclosed[name]:
            tags += [(unclosed[name].pop(), True), (tag, True)]
        elif tag["closes"] or tag["empty"] or tag["name"] in ("br", "BR", "img"):  # not "I<Br>Cl"
            tags.append((tag, False))
        else:
            unclosed[name].append(tag)
    # A paragraph may go unclosed. A lone <sup> stays as text, for its extent is unknown.
    tags += [(tag, False) for name in _BLOCKS for tag in unclosed.get(name, []) if _opens_a_block(tag)]
    return sorted(tags, key=lambda pair: pair[0].start())


def _opens_a_block(tag: re.Match[str]) -> bool:
    """In the middle of a sentence, <p> is a mean momentum."""
    before = tag.string[max(tag.start() - 10, 0) : tag.start()].rstrip()
    return bool(tag["prefix"]) or before[-1:] in ".:?!>"


def _pieces(source: str) -> Iterator[_Piece]:
    stack, done, last_text = [_Element("")], 0, ""
    # A formula that comes both as MathML and as TeX is read once.
    hidden_names = {"annotation", "tex-math"} if re.search(r"[<:]math\b", source) else set()
    for tag, paired in _tags(source):
        text, inside, name = source[done : tag.start()], stack[-1], tag["name"].lower()
        done = tag.end()
        is_layout = text.isspace() and inside.name in ("math", "mrow", *_SCRIPTS)
        if text and not inside.hidden and not is_layout:
            yield _Piece(text, inside.script, inside.italic)
            last_text = text.strip() or last_text
        if name in _BLOCKS:
            needs_colon = tag["closes"] and name in _HEADINGS and last_text[-1:] not in ".:?!"
            yield _Piece(": " if needs_colon else " ")
        if paired and tag["closes"]:
            stack.pop()
        elif paired:
            stack.append(_child(inside, name, name in hidden_names))
    yield _Piece(source[done:])


def _child(parent: _Element, name: str, hidden: bool) -> _Element:
    style = _STYLES.get(name)
    # In MathML the first child is the base, and those after it are its scripts.
    if 0 < parent.children <= len(scripts := _SCRIPTS.get(parent.name, ())):
        style = scripts[parent.children - 1]
    parent.children += 1
    script = style if style in ("sub", "sup") else parent.script
    return _Element(name, script, parent.italic or style == "italic", parent.hidden or hidden)


def _assemble(pieces: list[_Piece]) -> StyledText:
    groups = [(script, list(group)) for script, group in groupby(pieces, key=lambda piece: piece.script)]
    texts = ["".join(piece.text for piece in group) for _, group in groups]
    runs, length = [], 0
    for index, (script, group) in enumerate(groups):
        if script is not None:
            before, after = texts[index - 1] if index else "", texts[index + 1][:1]
            apart = _kept_apart(texts[index], script, before, after)
            if apart != texts[index]:
                texts[index], group = apart, [_Piece(apart)]
            runs.append(Run(length, length + len(texts[index]), script))
        for piece in group:
            if piece.italic:
                runs.append(Run(length, length + len(piece.text), "italic"))
            length += len(piece.text)
    return _tidied("".join(texts), runs)


def _kept_apart(text: str, script: Style, before: str, after: str) -> str:
    """The script in a form that cannot run into a number beside it: 10¹⁴ is not 1014."""
    core = tidy(text)
    if script == "sup":
        before = before.rstrip().removesuffix(".")  # Indented XML parts 10 from its exponent; 2010.¹² cites.
    if not (before[-1:].isdigit() or (after.isdigit() and core[-1:].isdigit())):
        return text
    if script == "sup" and re.fullmatch(r"[-+−–0-9 ]+", core):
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


def _tidied(untidy: str, runs: list[Run]) -> StyledText:
    text = tidy(untidy)
    offsets = tidy_offsets(untidy, [offset for run in runs for offset in run[:2]])
    kept: dict[Style, list[Run]] = defaultdict(list)
    for start, end, run in zip(offsets[::2], offsets[1::2], runs, strict=True):
        same = kept[run.style]
        if same and same[-1].end == start:
            start = same.pop().start
        same.append(Run(start, end, run.style))
    trimmed = (_without_margins(run, text) for same in kept.values() for run in same)
    return StyledText(text, tuple(sorted(run for run in trimmed if run.start < run.end)))


def _without_margins(run: Run, text: str) -> Run:
    covered = text[run.start : run.end]
    return Run(run.end - len(covered.lstrip()), run.start + len(covered.rstrip()), run.style)

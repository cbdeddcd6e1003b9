"""Presentation MathML as one line of styled text."""

from collections.abc import Iterable
from itertools import chain, cycle

from scibrief.formats.fields import formulas
from scibrief.formats.fields.nodes import Node, check_depth, local_name
from scibrief.formats.fields.styled import Piece, Style, plain_text
from scibrief.text.words import word_set

_TOKENS = word_set("mi mn mo mtext ms")
_UNSEEN = word_set("annotation annotation-xml mphantom")
_SCRIPTS: dict[str, tuple[Style, ...]] = {
    "msub": ("sub",),
    "msup": ("sup",),
    "msubsup": ("sub", "sup"),
    "munder": ("sub",),
    "mover": ("sup",),
    "munderover": ("sub", "sup"),
}
NAMES = {*_TOKENS, *_UNSEEN, *_SCRIPTS} | word_set(
    """math mrow mstyle mspace mpadded menclose semantics mfrac msqrt mroot mfenced mtable mtr mtd
    mmultiscripts mprescripts none"""
)
_ACCENTS = {
    sign: mark
    for signs, mark in [
        ("^ˆ\u0302", "\u0302"),
        ("~˜∼\u0303", "\u0303"),
        ("¯‾_-−―\u0304\u0305", "\u0304"),
        ("˙.·\u0307", "\u0307"),
        ("¨\u0308", "\u0308"),
        ("→⇀\u20d7", "\u20d7"),
    ]
    for sign in signs
}


def math_pieces(element: Node, depth: int) -> list[Piece]:
    check_depth(depth)
    name = local_name(element)
    if not name or name in _UNSEEN:
        return []
    if name == "mspace":
        return [Piece(" ")]
    if name in _TOKENS or len(element) == 0:
        text = "".join(element.itertext())
        return [Piece(text if name == "mtext" else text.strip(" \t\r\n"))]
    children = [child for child in element if local_name(child)]
    parts = [math_pieces(child, depth + 1) for child in children]
    if name in _SCRIPTS and len(parts) > 1:
        return _with_scripts(name, parts[0], parts[1:])
    if name == "mmultiscripts" and parts:
        names = [*map(local_name, children), "mprescripts"]
        divide = max(names.index("mprescripts"), 1)
        before, behind = _scripts([], parts[divide + 1 :]), _scripts(parts[0], parts[1:divide])
        return [*before, *parts[0], *behind]
    if name == "mfrac" and len(parts) == 2:
        return formulas.fraction(*parts)
    if name == "mroot" and len(parts) == 2:
        return formulas.root(*parts)
    if name == "msqrt":
        return formulas.root(list(chain(*parts)), [])
    if name == "mfenced":
        inside = _joined(parts, element.get("separators", ",").strip()[:1])
        return [Piece(element.get("open", "(")), *inside, Piece(element.get("close", ")"))]
    if name in ("mtable", "mtr"):
        return _joined(parts, "; " if name == "mtable" else " ")
    return _row(element, children, parts)


def _row(element: Node, children: list[Node], parts: list[list[Piece]]) -> list[Piece]:
    pieces = _stray(element.text)
    for child, part in zip(children, parts, strict=True):
        pieces += formulas.after(pieces, part) if local_name(child) == "mfrac" else part
        pieces += _stray(child.tail)
    return pieces


def _stray(text: str | None) -> list[Piece]:
    """Text outside a token is not valid, but Crossref has it."""
    return [Piece(text)] if text and not text.isspace() else []


def _with_scripts(name: str, base: list[Piece], scripts: list[list[Piece]]) -> list[Piece]:
    if name == "mover" and (mark := _ACCENTS.get(plain_text(scripts[0]))):
        return formulas.accented(base, mark)
    return [*base, *_scripts(base, scripts, _SCRIPTS[name])]


def _scripts(
    base: list[Piece], scripts: list[list[Piece]], styles: Iterable[Style] = ("sub", "sup")
) -> list[Piece]:
    pairs = zip(scripts, cycle(styles), strict=False)
    return [piece for script, style in pairs for piece in formulas.scripted(base, script, style)]


def _joined(parts: list[list[Piece]], separator: str) -> list[Piece]:
    return [piece for part in parts for piece in (Piece(separator), *part)][1:]

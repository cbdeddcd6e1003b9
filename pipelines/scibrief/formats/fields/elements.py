"""The text of a tree of JATS, TEI, PubMed or HTML elements."""

import html

from scibrief.formats.fields.mathml import NAMES as MATHML_NAMES
from scibrief.formats.fields.mathml import math_pieces
from scibrief.formats.fields.nodes import Node, check_depth, local_name
from scibrief.formats.fields.styled import Piece, Style, composed, in_style, plain_text
from scibrief.formats.fields.tex import tex_pieces
from scibrief.text.words import word_set

STYLES: dict[str, Style] = {
    "sub": "sub",
    "inf": "sub",
    "sup": "sup",
    "i": "italic",
    "em": "italic",
    "it": "italic",
    "italic": "italic",
}
_TEI_STYLES: dict[str, Style] = {"subscript": "sub", "superscript": "sup", "italic": "italic"}
_HEADINGS = word_set("title section-title head h1 h2 h3 h4 h5 h6")
BLOCKS = _HEADINGS | word_set(
    """p para simple-para br break lb div sec section abstract abstracttext list list-item item ul ol li
    label def-item term def disp-quote caption td th"""
)
FORMULAS = word_set("inline-formula disp-formula alternatives formula")
_UNSEEN = word_set(
    """object-id fn fn-group kwd-group permissions copyright-statement table-wrap supplementary-material
    alt-text long-desc annotation index-term"""
)
_LOST_FORMULA = "[formula]"


def content_pieces(element: Node, depth: int = 0) -> list[Piece]:
    check_depth(depth)
    pieces = [Piece(composed(element.text))] if element.text else []
    for child in element:
        if len(child) == 0 and (style := STYLES.get(child.tag)):  # By far the commonest, so kept short.
            is_italic = style == "italic"
            pieces.append(Piece(composed(child.text or ""), None if is_italic else style, is_italic))
        else:
            pieces += _element_pieces(child, depth + 1)
        if tail := child.tail:
            pieces.append(Piece(composed(tail)))
    return pieces


def _element_pieces(element: Node, depth: int) -> list[Piece]:
    name = local_name(element)
    if style := _TEI_STYLES.get(element.get("rend")) if name == "hi" else STYLES.get(name):
        return in_style(content_pieces(element, depth), style)
    if not name:
        return [Piece(_instruction_text(element))]
    if name in _UNSEEN or (name == "xref" and element.get("ref-type") in ("fn", "author-notes")):
        return []
    if name in MATHML_NAMES:
        return math_pieces(element, depth)
    if name in ("tex-math", "tex"):
        return tex_pieces(plain_text(content_pieces(element, depth)), "math")
    if name in FORMULAS:
        margin = [Piece(" ")] if name in ("disp-formula", "formula") else []
        return [*margin, *_formula(element, depth), *margin]
    pieces = content_pieces(element, depth)
    if name in _HEADINGS and plain_text(pieces).rstrip()[-1:] not in ".:?!":
        return [Piece(" "), *_stripped(pieces), Piece(": ")]
    if name in BLOCKS or name == "s":  # GROBID puts no space between its sentences.
        return [Piece(" "), *pieces, Piece(" ")]
    return pieces


def _formula(element: Node, depth: int) -> list[Piece]:
    """A formula may come as MathML, as TeX and as a picture all at once. It is read once."""
    check_depth(depth)
    forms = {local_name(child): child for child in element}
    if not (element.text or "").strip():
        for name in ("alternatives", "math", "tex-math", "textual-form"):
            pieces = _element_pieces(forms[name], depth + 1) if name in forms else []
            if plain_text(pieces).strip():
                return _stripped(pieces)
    pieces = content_pieces(element, depth)
    if plain_text(pieces).strip() or not {"graphic", "inline-graphic"} & forms.keys():
        return _stripped(pieces)
    return [Piece(element.findtext(".//{*}alt-text") or _LOST_FORMULA)]


def _instruction_text(instruction: Node) -> str:
    """IOP wraps TeX in <?CDATA ...?>. Other instructions are for typesetters."""
    return html.unescape(instruction.text or "") if instruction.target == "CDATA" else ""


def _stripped(pieces: list[Piece]) -> list[Piece]:
    """Without the white space that indented XML leaves around them."""
    filled = [index for index, piece in enumerate(pieces) if piece.text.strip()]
    pieces = pieces[filled[0] : filled[-1] + 1] if filled else []
    if pieces:
        pieces[0] = pieces[0]._replace(text=pieces[0].text.lstrip())
        pieces[-1] = pieces[-1]._replace(text=pieces[-1].text.rstrip())
    return pieces

"""Mathematics written on one line, so that it still says the same. MathML and TeX share these forms."""

import re

from scibrief.formats.fields.styled import Piece, Style, assemble, composed, in_style, plain_text

_ONE_TERM = re.compile(r"[-−]?(?:[\d.]+|[^\W\d]\w{0,2}|\([^()]*\))|\W")
# "x2" would read as an index. "cm2" and "Ca2+" are how such things are usually written.
_VARIABLE = re.compile(r"[A-Za-zα-ωϵϕℓ)]")
_SIGNS = {"∘": "°", "○": "°", "°": "°", "′": "′", "'": "′", "″": "″", "′′": "″"}


def scripted(base: list[Piece], script: list[Piece], style: Style) -> list[Piece]:
    """What follows the base."""
    if style == "sup" and (sign := _SIGNS.get(plain_text(script).strip())):
        return [Piece(sign)]
    is_charge = plain_text(script).rstrip().endswith(("+", "-", "−"))
    is_power = style == "sup" and not is_charge and bool(_VARIABLE.fullmatch(plain_text(base).strip()))
    return [piece._replace(is_power=is_power) for piece in in_style(script, style)]


def fraction(numerator: list[Piece], denominator: list[Piece]) -> list[Piece]:
    return [*_grouped(numerator), Piece("/"), *_grouped(denominator)]


def root(radicand: list[Piece], index: list[Piece]) -> list[Piece]:
    return [*in_style(index, "sup"), Piece("√"), *_grouped(radicand)]


def accented(base: list[Piece], mark: str) -> list[Piece]:
    """With a combining mark on the first character."""
    base = [piece for piece in base if piece.text]
    if not base:
        return []
    text = base[0].text.replace("ı", "i").replace("ȷ", "j")
    return [base[0]._replace(text=composed(text[0] + mark + text[1:])), *base[1:]]


def after(before: list[Piece], pieces: list[Piece]) -> list[Piece]:
    """The pieces, parted from a digit before them: 2 and a half is not 21/2."""
    collide = before and before[-1].text[-1:].isdigit() and plain_text(pieces)[:1].isdigit()
    return [Piece(" "), *pieces] if collide else pieces


def _grouped(pieces: list[Piece]) -> list[Piece]:
    if _ONE_TERM.fullmatch(assemble(pieces).text):
        return pieces
    return [Piece("("), *pieces, Piece(")")]

"""XML's named entities, resolved without the DTD that defines them. Nothing is ever fetched."""

import re
import unicodedata
from html.entities import html5

from scibrief.formats.problems import MAX_FIELD_CHARS, Unreadable

_REFERENCE = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&([A-Za-z_][\w.-]{0,63});", re.DOTALL)
_NOT_PREDEFINED = re.compile(rb"&(?!#|(?:lt|gt|amp|quot|apos);)")
# One that names a file or an address has SYSTEM or PUBLIC before its quote, and does not match.
_DECLARATION = re.compile(rb"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*+)"|'([^']*+)')""")
_MAX_DEPTH = 8


def _greek() -> dict[str, str]:
    """The sets isogrk1, isogrk2 and isogrk4 of ISO 8879, which JATS has and HTML lacks."""
    short = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
    long = (
        "alpha beta gamma delta epsi zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigmav sigma "
    )
    long += "tau upsi phi chi psi omega"
    letters: dict[str, str] = {}
    for code, (prefix, name) in enumerate(zip(short.split(), long.split(), strict=True), ord("α")):
        small, capital = chr(code), chr(code).upper()
        letters |= {f"{prefix}gr": small, f"{prefix.upper()}gr": capital}
        letters |= {f"b.{name}": small, f"b.{name.title()}": capital}
        for suffix, marks in [("ac", "\u0301"), ("di", "\u0308"), ("dia", "\u0308\u0301")]:
            for stem, letter in [(prefix, small), (prefix.upper(), capital)]:
                if len(accented := unicodedata.normalize("NFC", letter + marks)) == 1:
                    letters[f"{stem}{suffix}gr"] = accented
    return letters


def _as_xml(text: str) -> bytes:
    return "".join(f"&#{ord(sign)};" if sign in "<>&\"'" else sign for sign in text).encode()


_STANDARD = {
    name.removesuffix(";").encode(): _as_xml(text)
    for name, text in (html5 | _greek()).items()
    if name not in html5 or name.endswith(";")
}


class Entities:
    """The standard entities, and those that a file spells out in its own DOCTYPE."""

    def __init__(self) -> None:
        self._declared: dict[bytes, bytes] = {}
        self._room = 0

    def declare(self, prolog: bytes) -> None:
        self._declared |= {name: one or other for name, one, other in _DECLARATION.findall(prolog)}

    def resolved(self, xml: bytes) -> bytes:
        """An entity that is unknown or external stays in the text as it is written."""
        if not _NOT_PREDEFINED.search(xml):
            return xml
        self._room = MAX_FIELD_CHARS
        return self._expanded(xml, 0)

    def _expanded(self, xml: bytes, depth: int) -> bytes:
        return _REFERENCE.sub(lambda reference: self._value(reference, depth), xml)

    def _value(self, reference: re.Match[bytes], depth: int) -> bytes:
        if (name := reference[1]) is None:
            return reference[0]
        if name not in self._declared:
            return _STANDARD.get(name) or b"&amp;" + name + b";"
        self._room -= len(self._declared[name]) + 1
        if self._room < 0 or depth == _MAX_DEPTH:
            raise Unreadable(
                "oversized_record",
                f"its entities expand to more than {MAX_FIELD_CHARS:,} characters or {_MAX_DEPTH} levels",
            )
        return self._expanded(self._declared[name], depth + 1)

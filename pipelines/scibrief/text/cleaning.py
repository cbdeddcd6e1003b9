"""Three forms of one text: as it is printed, as a model reads it, and as it is compared.

`plain` and `fold` replace characters one for one, so an offset holds in all three forms.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

# Control characters, soft hyphens, zero-width and direction marks, and halves of surrogate pairs.
_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
)
_TYPOGRAPHIC_SPACES = "\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f"
# Any run of these but a single proper space. It opens with one set, which is far quicker to search for.
_UNTIDY = re.compile(rf"[\s{_INVISIBLE}](?:[\s{_INVISIBLE}]+|(?<![ {_TYPOGRAPHIC_SPACES}]))")
_SPACE = re.compile(r"\s")

_PLAIN = dict.fromkeys(_TYPOGRAPHIC_SPACES, " ") | dict.fromkeys("\u2010\u2011", "-")
_LOOKALIKES = {
    "-": "\u2012–—−⁻₋﹣－",
    "+": "⁺₊",
    "'": "‘’′ʹ´",
    '"': "“”″",
    "·": "•∙⋅‧",
    "~": "∼˜",
    "°": "º˚◦",
    "/": "⁄∕",
    "\u03bc": "\u00b5",  # mu, and the micro sign
    "\u03a9": "\u2126",  # omega, and the ohm sign
    "\u00c5": "\u212b",  # A with a ring, and the ångström sign
    "\u0394": "\u2206",  # delta, and the increment sign
    "K": "\u212a",
    "x": "ₓ",
} | {str(digit): "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] + "₀₁₂₃₄₅₆₇₈₉"[digit] for digit in range(10)}
_FOLDED = _PLAIN | {variant: usual for usual, variants in _LOOKALIKES.items() for variant in variants}
# On text with few such characters, these are several times quicker than str.translate.
_TYPOGRAPHIC = re.compile(f"[{''.join(_PLAIN)}]")
_FOLDABLE = re.compile(f"[{''.join(_FOLDED)}]")


def tidy(text: str) -> str:
    """The text fit to print: one line, nothing invisible, its thin and no-break spaces kept."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return _UNTIDY.sub(_tidied, text).strip()


def tidy_offsets(text: str, offsets: Sequence[int]) -> list[int]:
    """Where each offset into `text` lies in `tidy(text)`."""
    starts, runs, removed = [0], [(0, 0)], 0  # for each untidy run: where it ends, before and after
    for match in _UNTIDY.finditer(text):
        removed += len(match[0]) - len(_tidied(match))
        starts.append(match.start() + 1)
        runs.append((match.end(), match.end() - removed))
    unstripped = _UNTIDY.sub(_tidied, text)
    margin, length = len(unstripped) - len(unstripped.lstrip()), len(unstripped.strip())
    moved = []
    for offset in offsets:
        old_end, new_end = runs[bisect_right(starts, max(offset, 0)) - 1]
        moved.append(min(max(new_end + max(offset - old_end, 0) - margin, 0), length))
    return moved


def clean_text(text: str) -> str:
    """What a model reads, in training and in inference. Case and all other Unicode are kept."""
    return plain(tidy(text))


def plain(text: str) -> str:
    """With ordinary spaces and hyphens for the typographic ones, which cost a model several tokens each."""
    return _TYPOGRAPHIC.sub(lambda match: _PLAIN[match[0]], text)


def fold(text: str) -> str:
    """One character for each set that a reader takes as the same, such as - and −. Case is kept."""
    return _FOLDABLE.sub(lambda match: _FOLDED[match[0]], text)


def _tidied(match: re.Match[str]) -> str:
    return " " if _SPACE.search(match[0]) else ""

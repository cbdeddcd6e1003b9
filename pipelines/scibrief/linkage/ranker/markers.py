"""Citation markers, such as "Brants (2000)" or "[12]". They say who is cited, and nothing of what for."""

import re

_YEAR = r"(?:19|20)\d\d[a-z]?"
_NAME = r"(?:(?:van|von|de|der) )?[A-Z][^\W\d][\w'’-]{0,30}"
_AUTHORS = rf"{_NAME}(?:(?:, {_NAME}){{0,3}},? (?:and|&) {_NAME})?(?:,? et\.? al\.?)?"
_MARKER = re.compile(
    rf"\b{_AUTHORS}(?:['’]s)?,? ?[(\[]? ?{_YEAR}(?:[,;] ?{_YEAR}){{0,9}}\b"
    rf"|\b{_NAME},? et\.? al\b\.?"
    rf"|(?<=[(\[]){_YEAR}(?=[)\],;])"
    r"|\[\d{1,3}(?:[,–-] ?\d{1,3}){0,30}\]"
)
# What a marker leaves behind: its closing bracket, or the brackets and separators of a list of them.
_REMAINS = re.compile(r" ?[(\[][^()\[\]\0]{0,12}(?:\0[^()\[\]\0]{0,12}){1,40}[)\]]|\0[)\];,]?")


def without_markers(text: str) -> str:
    return " ".join(_REMAINS.sub("", _MARKER.sub("\0", text)).split())


def count_markers(text: str) -> int:
    return len(_MARKER.findall(text))

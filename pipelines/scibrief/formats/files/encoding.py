"""Bytes to text. A byte that makes no sense becomes BAD_BYTE, and spoils only the field that holds it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import cast

from scibrief.formats.problems import Unreadable

BAD_BYTE = "\udcff"  # No valid text decodes to half a surrogate pair.
_MARK = "scibrief-mark-bad-bytes"
codecs.register_error(_MARK, lambda error: (BAD_BYTE, cast(UnicodeDecodeError, error).end))

# UTF-32 first, since its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# What Cyrillic, East Asian, Central European and Mac Roman text look like when read as Windows-1252.
_NOT_WESTERN = re.compile(rf"[^\x00-\x7f]{{4,}}|[a-z][À-ÖØ-Þ]|[a-z][³¹¿ˆ‡][a-z]|[ÐÕÞðþ¡¤¦¨¯¸ƒ˜{BAD_BYTE}]")


def decode(chunks: Iterable[bytes], encoding: str | None, *, allow_legacy: bool) -> Iterator[str]:
    """With `allow_legacy`, text that is not UTF-8 is taken as Windows-1252 if it looks it."""
    decoder = None
    for number, chunk in enumerate(chunks):
        if number == 0:
            encoding = unicode_encoding(chunk, encoding)
        if decoder is None:
            # The choice can wait for the first chunk in which the candidates differ.
            if encoding is None and chunk.isascii():
                yield chunk.decode("ascii")
                continue
            encoding = encoding or (_eight_bit_encoding(chunk) if allow_legacy else "utf-8")
            decoder = codecs.getincrementaldecoder(encoding)(_MARK)
        text = decoder.decode(chunk)
        yield text.lstrip("\ufeff") if number == 0 else text
    if decoder is not None:
        yield decoder.decode(b"", final=True)


def decode_loosely(head: bytes, encoding: str | None) -> str:
    """Good enough to tell the format by."""
    return head.decode(unicode_encoding(head, encoding) or "utf-8", "replace").lstrip("\ufeff")


def unicode_encoding(head: bytes, named: str | None) -> str | None:
    """A byte-order mark beats the user's choice, so that one choice serves a folder of mixed files."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if named is not None and codecs.lookup(named).name not in ("utf-16", "utf-32"):
        return named
    even, odd = head[0:200:2], head[1:200:2]
    if odd.count(0) > len(odd) * 0.7 and even.count(0) < len(even) * 0.3:
        return "utf-16-le"
    if even.count(0) > len(even) * 0.7 and odd.count(0) < len(odd) * 0.3:
        return "utf-16-be"
    return named and f"{codecs.lookup(named).name}-le"


def _eight_bit_encoding(chunk: bytes) -> str:
    as_utf8 = codecs.getincrementaldecoder("utf-8")(_MARK).decode(chunk)
    bad = as_utf8.count(BAD_BYTE)
    # Valid sequences seldom come about by chance, and a misread one would misspell a name in silence.
    if (_count_non_ascii(as_utf8) - bad) * 4 >= bad:
        return "utf-8"
    western = chunk.decode("cp1252", _MARK)
    if _count_non_ascii("".join(_NOT_WESTERN.findall(western))) <= max(_count_non_ascii(western) * 0.25, 1):
        return "cp1252"
    raise Unreadable(
        "unknown_encoding",
        "the text is not UTF-8 and does not look like Windows-1252; "
        "name its encoding with --encoding (such as mac-roman, cp1250, cp1251, shift-jis or gbk)",
    )


def _count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))

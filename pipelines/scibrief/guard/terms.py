"""Reads one token as technical terms, which must match the article exactly, and ordinary words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from scibrief.guard.quantities import number_key
from scibrief.text.chemistry import is_locant, split_pieces
from scibrief.text.english import is_english
from scibrief.text.nomenclature import ELEMENT_SYMBOLS, is_name_word, name_key
from scibrief.text.words import word_set

_WORD = re.compile(r"[A-ZÀ-ÖØ-Þ]?[a-zß-öø-ž]+(?:'[a-z]+)?|[aA]|e\.g|i\.e")
# A possessive, and the hanging hyphens of "(1 wt%)-doped" and "nano- and microscale", but not a charge.
_LOOSE_ENDS = re.compile(r"'s$|^-(?=[^\W\d])|(?:(?<=[a-z]{3})|(?<=pH)|(?<=\([A-Z]\))|(?<=^[^\WA-Z\d]))-$")
_PLURAL_SYMBOL = re.compile(r"(?:(?<=[A-Z]{2})|(?<=[a-z]{3})|(?<=[A-Z]\d))s$")
_AMOUNT_WORDS = word_set(
    """twice thrice dozen hundred thousand million billion trillion third fourth fifth sixth seventh
    eighth ninth tenth"""
)
_SAME_TERMS = {"twice": "2 ×", "thrice": "3 ×"}
# Cu(II), copper(II), Fe3+ and FeIII also name their element, and "dioxide(CO2)" has only lost a space.
_DECORATED = re.compile(
    r"([A-Za-z]+)\((?:[IV]+|0|\d{3})\)|([A-Z][a-z]?)(?:\d?\+|I{2,3}|IV|VI?)|([a-z]{4,})\((.+)\)"
)
_MOST_PIECES = 12


class Term(NamedTuple):
    text: str
    key: str
    implied: tuple[str, ...]  # the keys that an article also supports by having this term

    @property
    def is_amount(self) -> bool:
        return self.key.split()[0].isdigit() or self.key in _AMOUNT_WORDS


class Reading(NamedTuple):
    terms: tuple[Term, ...]
    words: tuple[str, ...]


@lru_cache(maxsize=2**16)
def read_token(token: str) -> Reading:
    """`token` is folded. "Pt/C-based" has the term Pt/C and the word "based"."""
    if token.isalpha() and _WORD.fullmatch(token) and not _is_technical([token], 0):
        return Reading((), (token,))
    parts = split_pieces(_LOOSE_ENDS.sub("", token))
    pieces, joiners = [_bare(piece) for piece in parts[::2]], ["", *parts[1::2]]
    terms, words = [], []
    for is_technical, group in groupby(range(len(pieces)), lambda index: _is_technical(pieces, index)):
        run = list(group)
        if is_technical:
            terms.append(
                _term([pieces[index] for index in run], ["", *(joiners[index] for index in run[1:])])
            )
        else:
            words += [pieces[index] for index in run if _WORD.fullmatch(pieces[index])]
    return Reading(tuple(terms), tuple(words))


def _bare(piece: str) -> str:
    """Without the brackets of "(MOF)-based"."""
    enclosed = re.fullmatch(r"\(([^()]{2,})\)", piece)
    return enclosed[1] if enclosed else piece


def _is_technical(pieces: list[str], index: int) -> bool:
    piece = pieces[index]
    if not _WORD.fullmatch(piece):
        return any(character.isalnum() or character == "\N{REPLACEMENT CHARACTER}" for character in piece)
    if piece in ("a", "A"):
        return piece == "A" and len(pieces) > 1
    if (
        piece in ELEMENT_SYMBOLS
        or is_locant(piece)
        or is_name_word(piece)
        or name_key(piece) in _AMOUNT_WORDS
    ):
        return True
    if number_key(piece) != piece:
        return piece.lower() != "one"
    # An unknown word after a locant is a name that the recogniser does not know.
    return index > 0 and is_locant(pieces[index - 1]) and not is_english(piece.lower())


def _piece_key(piece: str) -> str:
    if (number := number_key(piece)) != piece:
        return number
    if re.fullmatch(r"\d?[A-Z][a-z]?", piece) or len(piece) <= 2:
        return piece
    if re.match(r"[A-Z]?[a-z]{2,}(?:$|[(\[])|[A-Z][a-z]{3}", piece):
        piece = name_key(piece) if piece[1:].islower() else piece[0].lower() + piece[1:]
        return _SAME_TERMS.get(piece, piece)
    return _PLURAL_SYMBOL.sub("", piece)


def _term(pieces: list[str], joiners: list[str]) -> Term:
    keys = [_piece_key(piece) for piece in pieces]
    implied = [*_parts(pieces, keys, joiners)] if 1 < len(pieces) <= _MOST_PIECES else []
    for piece in pieces:
        if decorated := _DECORATED.fullmatch(piece):
            implied += map(_piece_key, filter(None, decorated.groups()))
    return Term(_joined(pieces, joiners), _joined(keys, joiners), tuple(implied))


def _parts(pieces: list[str], keys: list[str], joiners: list[str]) -> Iterator[str]:
    """The parts that can stand alone: Pt of Pt/C and Fe2O3 of α-Fe2O3, but no part of MOF-74."""
    # Whether each piece ties itself to its neighbours, as a number or the locant of a name does.
    ties = [
        piece[:1].isdigit() or (is_locant(piece) and len(following) > 2 and not following.isupper())
        for piece, following in zip(pieces, [*pieces[1:], ""], strict=True)
    ]
    cuts = [
        index
        for index in range(1, len(pieces))
        if joiners[index] != "-" or not (ties[index - 1] or (ties[index] and pieces[index][0].isdigit()))
    ]
    after_locant = [
        cut + 1 for cut in [0, *cuts] if ties[cut] and cut + 1 < len(pieces) and not ties[cut + 1]
    ]
    for start in {0, *cuts, *after_locant}:
        for end in [*cuts, len(pieces)]:
            if start < end:
                yield _joined(keys[start:end], ["", *joiners[start + 1 : end]])


def _joined(pieces: list[str], joiners: list[str]) -> str:
    return "".join(joiner + piece for joiner, piece in zip(joiners, pieces, strict=True))

"""Finds the chemical names in a text."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from scibrief.text.chemistry import (
    ENGLISH_SYMBOLS,
    Token,
    continues_name,
    holds_name,
    is_locant,
    split_pieces,
    tokenize,
)
from scibrief.text.cleaning import fold
from scibrief.text.nomenclature import is_class_word, is_formula, name_key
from scibrief.text.words import word_set

# V, K, W and the like are left out: alone, they are nearly always units or labels.
_LONE_SYMBOLS = frozenset("BCFHNOPS")
_LABELLED = word_set(
    """appendix class complex compound figure grade group hepatitis model phase photosystem protein sample
    scheme series site table type vitamin"""
)
_AFTER_A_SYMBOL = re.compile(r"-(?:(?:co-?)?dop|rich|contain|atom|vacanc|terminated|deficien|coordinat)")
_BOND = re.compile(r"[BCFHNOPS](?:-[BCFHNOPS])+(?=$|-[a-z]{3})")
# These spell formulas too: samples such as W14 and SC124, units, and a configuration such as (S).
_NO_FORMULA = re.compile(
    r"(?!(?:[HNOFI]2|[NO]3|P4|S8|C60|C70)$)[A-Z]\d+|.*(?<![\d.(])\d{3}(?!\)).*|Six|Hz|Pa|\([A-Z]\)|[A-Z]{2,}\d\d"
)
# The abbreviated ligand of Ta3(THT)2 or Pd(OAc)2.
_LIGAND = re.compile(r"\([A-Za-z]{2,8}\)(?=\d)")
_IN_A_LIST = (",", "and", "or")
_BEFORE_AN_ADJECTIVE = word_set("are be highly is less more very was were")

_Span = tuple[int, int]


def find_names(text: str) -> list[Token]:
    """Formulas, and systematic and trivial names of one or more words, in order."""
    folded = fold(text)
    return [Token(text[start:end], start, end) for start, end in name_spans(folded, tokenize(text))]


def name_spans(folded: str, tokens: Sequence[Token]) -> list[_Span]:
    """For a caller that has the tokens already. `folded` is the whole text, through `fold`."""
    spans: list[_Span] = []
    for index in [index for index, token in enumerate(tokens) if _may_be_named(token.text)]:
        token, previous = tokens[index], tokens[index - 1] if index else Token("", 0, 0)
        word = folded[token.start : token.end]
        found = [(token.start + start, token.start + end) for start, end in _names_within(word)]
        if word in ENGLISH_SYMBOLS and previous.text in ("", ".", "!", "?", ":"):
            found = []
        elif word in _LONE_SYMBOLS and _is_element(folded, token, previous):
            found = [(token.start, token.end)]
        if previous.text and continues_name(previous.text, head := split_pieces(word)[0]):
            start = spans.pop()[0] if spans and spans[-1][1] == previous.end else previous.start
            end = found[0][1] if found and found[0][0] == token.start else token.start + len(head)
            found[:1] = [(start, end)]
            if head.lower() == "acids":
                spans += reversed([*_listed_acids(tokens, index - 1, spans[-1][1] if spans else 0)])
        spans += found
    return [_with_poly(folded, *span) for span in spans]


@lru_cache(maxsize=2**16)
def _may_be_named(token: str) -> bool:
    """False for most tokens, whatever stands around them."""
    word = fold(token)
    return word in _LONE_SYMBOLS or name_key(split_pieces(word)[0]) == "acid" or bool(_names_within(word))


def _is_element(text: str, letter: Token, previous: Token) -> bool:
    """Tells "doped with N" from "25 C", "vitamin C", "N = 12", "S. aureus" and the (B) of a list."""
    after = text[letter.end : letter.end + 3]
    return not (
        previous.text[-1:].isdigit()
        or fold(previous.text) in ("°", "&")
        or previous.text.lower() in _LABELLED
        or (previous.text == "(" and after[:1] == ")")
        or re.match(r" ?[=<>≤≥]|\. ?[a-z]|\.[A-Z]", after)
    )


def _listed_acids(tokens: Sequence[Token], last: int, earliest: int) -> Iterator[_Span]:
    """The palmitic and linoleic of "palmitic, linoleic and stearic acids", from the last to the first."""
    for index in range(last - 1, -1, -1):
        word, start, end = tokens[index]
        if word in _IN_A_LIST:
            continue
        if start < earliest or not word.endswith("ic") or tokens[index + 1].text not in _IN_A_LIST:
            return
        if index and tokens[index - 1].text in _BEFORE_AN_ADJECTIVE:
            return
        yield start, end


@lru_cache(maxsize=2**16)
def _names_within(token: str) -> tuple[_Span, ...]:
    """The parts of a token that are names: all of "α-Fe2O3", but only the start of "CO2-derived"."""
    if len(token) > 2 and token.endswith("'s"):
        return _names_within(token[:-2])
    if len(token) > 1 and token[0] == "-":
        return tuple((start + 1, end + 1) for start, end in _names_within(token[1:]))
    if re.search("[a-z]{3}-$", token):  # "copper- and zinc-based" has no charge
        return _names_within(token[:-1])
    if token[0] in _LONE_SYMBOLS and _AFTER_A_SYMBOL.match(token, 1):
        return ((0, 1),)
    if bond := _BOND.match(token):
        return (bond.span(),)
    if _is_formula(token) and not re.search(r"-\d+$", token):
        return ((0, len(token)),)
    spans, start, named, position = [], 0, False, 0
    for piece in split_pieces(token)[::2]:
        is_name = _is_formula(piece) or holds_name(piece) or is_class_word(piece)
        if not (is_name or is_locant(piece)):
            if named:
                spans.append((start, position - 1))
            start, named = position + len(piece) + 1, False
        named |= is_name
        position += len(piece) + 1
    return (*spans, (start, len(token))) if named else tuple(spans)


def _is_formula(piece: str) -> bool:
    return not _NO_FORMULA.fullmatch(piece) and is_formula(_LIGAND.sub("(ligand)", piece))


def _with_poly(text: str, start: int, end: int) -> _Span:
    if text[max(start - 5, 0) : start].lower() == "poly(" and text[end : end + 1] == ")":
        return start - 5, end + 1
    return start, end

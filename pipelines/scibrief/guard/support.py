"""Finds what a blurb names or counts that its article does not."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from scibrief.guard.quantities import Quantity, find_quantities
from scibrief.guard.terms import read_token
from scibrief.text.chemistry import CHUNK, ENGLISH_SYMBOLS, continues_name, split_chunk
from scibrief.text.cleaning import clean_text, fold
from scibrief.text.english import bases, is_english
from scibrief.text.nomenclature import ELEMENT_SYMBOLS, name_key
from scibrief.text.words import FUNCTION_WORDS, word_set

Kind = Literal["number", "name", "word"]

_ALWAYS_ALLOWED = FUNCTION_WORDS | word_set("e.g i.e re review minireview perspective earth")
_SENTENCE_BOUNDARIES = frozenset(["", ".", "!", "?", ":", '"', "'"])
_OPENING_WORD = re.compile(rf"[.!?:] \"?(?:{'|'.join(ENGLISH_SYMBOLS)})(?: |-(?:situ|depth|prepared))")
_PLAIN_WORD = re.compile(r"\b[A-ZÀ-ÖØ-Þ]?[a-zß-öø-ž]++\b")
_RAISED_DIGITS = re.compile(r"([0-9])([⁰¹²³⁴-⁹])")
_DIMENSIONS = {"zero": "0D", "one": "1D", "two": "2D", "three": "3D"}
_DIMENSIONAL = re.compile(rf"\b({'|'.join(_DIMENSIONS)})[- ]dimensional\b", re.IGNORECASE)


class Unsupported(NamedTuple):
    term: str
    kind: Kind


class Evidence:
    """What an article supports. Most tokens are settled by a literal match, so the rest is read on demand."""

    def __init__(self, source: str) -> None:
        text = _comparable(source)
        quantities = list(find_quantities(text))
        self._quantities = {key for quantity in quantities for key in quantity.keys}
        self._remainder = _without(text, quantities)
        self._literals = {chunk.strip("().,;:") for chunk in self._remainder.split()}

    def unsupported(self, blurb: str) -> list[Unsupported]:
        """Each once: the quantities, then the rest in the blurb's order."""
        text = _comparable(blurb)
        quantities = list(find_quantities(text))
        found = [
            Unsupported(text[quantity.start : quantity.end], "number")
            for quantity in quantities
            if not any(map(self._has_key, quantity.keys))
        ]
        for previous, token in pairwise(["", *_tokens(_without(text, quantities))]):
            if token not in self._literals:
                found += self._faults(token, previous in _SENTENCE_BOUNDARIES)
            name = _two_word_name(previous, token)
            if name and f" {previous} {token} " not in self._remainder and not self._has_key(name):
                found.append(Unsupported(f"{previous} {token}", "name"))
        return list(dict.fromkeys(found))

    def _faults(self, token: str, opens_sentence: bool) -> Iterator[Unsupported]:
        terms, words = read_token(token)
        for term in terms:
            if term.text not in self._literals and not self._has_key(term.key):
                yield Unsupported(term.text, "number" if term.is_amount else "name")
        for word in words:
            if kind := self._word_fault(word, opens_sentence):
                yield Unsupported(word, kind)

    def _has_key(self, key: str) -> bool:
        return key in self._quantities or key in self._term_keys or ("-" in key and key in self._neighbours)

    def _word_fault(self, word: str, opens_sentence: bool) -> Kind | None:
        lower = word.lower()
        if lower in _ALWAYS_ALLOWED or lower in self._literals:
            return None
        is_proper_name = word != lower and not opens_sentence
        if lower in self._any_case_words:
            in_capitals = len(lower) > 3 and is_english(lower) and lower.upper() in self._remainder
            if in_capitals or lower in self._words:
                return None
            if lower in map(str.lower, self._term_keys):  # "no" for NO
                return "name"
        if not is_proper_name and is_english(lower):
            return None
        if f"{lower}s" in self._words or not self._word_families.isdisjoint(bases(lower)):
            return None
        return "name" if is_proper_name else "word"

    @cached_property
    def _any_case_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._remainder.lower()))

    @cached_property
    def _words(self) -> set[str]:
        return {word.lower() for word in _PLAIN_WORD.findall(self._remainder) if word not in ELEMENT_SYMBOLS}

    @cached_property
    def _term_keys(self) -> set[str]:
        terms = (term for token in set(_tokens(self._remainder)) for term in read_token(token).terms)
        return {key for term in terms for key in (term.key, *term.implied)}

    @cached_property
    def _neighbours(self) -> set[str]:
        """The keys of terms that stand side by side, as if a hyphen joined them."""
        keys: set[str | None] = set()
        for previous, token in pairwise(_tokens(self._remainder)):
            first, second = read_token(previous).terms, read_token(token).terms
            if first and second:
                keys.add(f"{first[-1].key}-{second[0].key}")
            keys.add(_two_word_name(previous, token))
        return set(filter(None, keys))

    @cached_property
    def _word_families(self) -> set[str]:
        """Lets "phosphorylated" through where the article has "phosphorylation"."""
        technical = [word for word in self._words if not is_english(word)]
        return self._words.union(*map(bases, technical))


def unsupported_terms(blurb: str, source: str) -> list[str]:
    """The formulas, names, acronyms, numbers and non-words of `blurb` that `source` lacks."""
    return [term for term, _ in Evidence(source).unsupported(blurb)]


def _comparable(text: str) -> str:
    # Folding alone would make 10³ the same as 103.
    text = fold(_RAISED_DIGITS.sub(r"\1^\2", clean_text(text)))
    if "dimensional" in text.lower():
        text = _DIMENSIONAL.sub(lambda match: _DIMENSIONS.get(match[1].lower(), match[0]), text)
    # At the start of a sentence "In" and "As" are words, and elsewhere elements.
    return _OPENING_WORD.sub(lambda match: match[0].lower(), f". {text} ")


def _without(text: str, quantities: list[Quantity]) -> str:
    parts, position = [], 0
    for _, start, end in quantities:
        parts.append(text[position:start])
        position = end
    return " # ".join([*parts, text[position:]])


def _tokens(text: str) -> Iterator[str]:
    for chunk in CHUNK.findall(text):
        yield from split_chunk(chunk)


def _two_word_name(previous: str, token: str) -> str | None:
    """The key of "sodium chloride", which "sodium nitrate" and "zinc chloride" do not add up to."""
    second = token.partition("-")[0]
    if not continues_name(previous, second):
        return None
    return f"{name_key(re.split('[-/]', previous)[-1])}-{name_key(second)}"

"""Finds what a blurb names or counts that its article does not."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from scibrief.guard.quantities import Quantity, find_quantities
from scibrief.guard.terms import Reading, read_token
from scibrief.text.chemistry import CHUNK, continues_name, split_chunk
from scibrief.text.cleaning import clean_text, fold
from scibrief.text.english import bases, is_english
from scibrief.text.nomenclature import name_key
from scibrief.text.words import FUNCTION_WORDS

Kind = Literal["number", "name", "word"]

_SENTENCE_BOUNDARIES = frozenset(["", ".", "!", "?", ":", '"', "'"])
_RAISED_DIGITS = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])(?<![⁰¹²³⁴-⁹])")


class Unsupported(NamedTuple):
    term: str
    kind: Kind


class Evidence:
    """The terms, quantities and words of an article, read once to check all of its candidates."""

    def __init__(self, source: str) -> None:
        text = _comparable(source)
        quantities = list(find_quantities(text))
        self._keys = {key for quantity in quantities for key in quantity.keys}
        self._words: set[str] = set()
        previous, previous_key = "", ""
        for token, reading in _readings(text, quantities):
            self._words.update(map(str.lower, reading.words))
            for term in reading.terms:
                self._keys.update((term.key, *term.implied))
            if previous_key and reading.terms:
                self._keys.add(f"{previous_key}-{reading.terms[0].key}")
            if (reading.terms or token[:4].lower() == "acid") and (name := _two_word_name(previous, token)):
                self._keys.add(name)
            previous, previous_key = token, reading.terms[-1].key if reading.terms else ""

    def unsupported(self, blurb: str) -> list[Unsupported]:
        """Each once: the numbers, then the rest in the blurb's order."""
        text = _comparable(blurb)
        quantities = list(find_quantities(text))
        found = [
            Unsupported(text[quantity.start : quantity.end], "number")
            for quantity in quantities
            if self._keys.isdisjoint(quantity.keys)
        ]
        previous = ""
        for token, reading in _readings(text, quantities):
            for term in reading.terms:
                if term.key not in self._keys:
                    found.append(Unsupported(term.text, "number" if term.key.isdigit() else "name"))
            for word in reading.words:
                if kind := self._fault(word, previous in _SENTENCE_BOUNDARIES):
                    found.append(Unsupported(word, kind))
            if (name := _two_word_name(previous, token)) and name not in self._keys:
                found.append(Unsupported(f"{previous} {token}", "name"))
            previous = token
        return list(dict.fromkeys(found))

    def _fault(self, word: str, opens_sentence: bool) -> Kind | None:
        lower = word.lower()
        if lower in self._words or lower in FUNCTION_WORDS or lower in ("e.g", "i.e"):
            return None
        if lower in self._symbols_in_lower_case:
            return None if len(lower) > 5 and lower.upper() in self._keys else "name"  # a title in capitals
        is_proper_name = word != lower and not opens_sentence
        if not is_proper_name and is_english(lower):
            return None
        if f"{lower}s" in self._words or not self._word_families.isdisjoint(bases(lower)):
            return None
        return "name" if is_proper_name else "word"

    @cached_property
    def _symbols_in_lower_case(self) -> set[str]:
        return {key.lower() for key in self._keys if not key.islower()}

    @cached_property
    def _word_families(self) -> set[str]:
        """Lets "phosphorylated" through where the article has "phosphorylation"."""
        technical = [word for word in self._words if not is_english(word)]
        return self._words.union(self._keys, *map(bases, technical))


def unsupported_terms(blurb: str, source: str) -> list[str]:
    """The formulas, names, acronyms, numbers and non-words of `blurb` that `source` lacks."""
    return [term for term, _ in Evidence(source).unsupported(blurb)]


def _comparable(text: str) -> str:
    # Folding alone would make 10³ the same as 103.
    return fold(_RAISED_DIGITS.sub("^", clean_text(text)))


def _readings(text: str, quantities: list[Quantity]) -> Iterator[tuple[str, Reading]]:
    """Each token outside the quantities, with what it holds."""
    remainder, position = [], 0
    for _, start, end in quantities:
        remainder.append(text[position:start])
        position = end
    previous = ""
    for chunk in CHUNK.findall(" # ".join([*remainder, text[position:]])):
        for token in split_chunk(chunk.lstrip("-") or chunk):
            yield token, read_token(token, previous in _SENTENCE_BOUNDARIES)
            previous = token


def _two_word_name(previous: str, token: str) -> str | None:
    """The key of "sodium chloride", which "sodium nitrate" and "zinc chloride" do not add up to."""
    second = token.partition("-")[0]
    if not continues_name(previous, second):
        return None
    return f"{name_key(re.split('[-/]', previous)[-1])}-{name_key(second)}"

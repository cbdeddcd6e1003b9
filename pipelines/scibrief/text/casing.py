"""Words that a model copied from a Title In Headline Case, put back into the case of running text."""

import re

from scibrief.text.english import is_english
from scibrief.text.nomenclature import is_formula, is_name_word
from scibrief.text.words import FUNCTION_WORDS, stem

_CAPITALIZED = re.compile(r"(?<![^\W_])[A-Z][a-z]{2,}(?![^\W_])")
_LOWER_CASE = re.compile(r"(?<![^\W_])[a-z]{3,}(?![^\W_])")
_IN_MID_SENTENCE = re.compile(rf"(?<=[^.!?:]\W){_CAPITALIZED.pattern}")
# The dictionary holds "lewis" and "suzuki" too, but few surnames end like these.
_COMMON_ENDING = re.compile(
    r"(?<=...)(?:[st]ion|ity|ive|ical|[lmnprt]ic|[nrt]al|ed|ing|[ae]nt|able|ly|sis)s?$"
)


class Casing:
    def __init__(self, title: str, abstract: str) -> None:
        names = set(_IN_MID_SENTENCE.findall(abstract))
        ordinary = {stem(word) for word in _LOWER_CASE.findall(abstract)}
        self._lowered = {
            word
            for word in (_CAPITALIZED.findall(title) if _is_headline_case(title) else ())
            if not is_formula(word) and _is_ordinary(word.lower(), ordinary, named=word in names)
        }
        self._abstract = abstract

    def restore(self, sentence: str) -> str:
        """The first letter stays, and so does a phrase that the abstract capitalizes too."""

        def in_running_text(match: re.Match[str]) -> str:
            if match.start() == 0 or match[0] not in self._lowered or self._is_in_a_name(match):
                return match[0]
            return match[0].lower()

        return _CAPITALIZED.sub(in_running_text, sentence) if self._lowered else sentence

    def _is_in_a_name(self, match: re.Match[str]) -> bool:
        """As "Network" is in "Graph Attention Network", where the abstract writes that."""
        before = re.search(r"\w*\W*$", match.string[: match.start()])
        after = re.match(r"\W*\w*", match.string[match.end() :])
        assert before and after
        if before[0] + match[0] in self._abstract:
            return True
        return any(letter.isupper() for letter in after[0]) and match[0] + after[0] in self._abstract


def _is_headline_case(title: str) -> bool:
    lower = [word for word in _LOWER_CASE.findall(title) if len(word) > 3 and word not in FUNCTION_WORDS]
    return len(_CAPITALIZED.findall(title[1:])) >= max(2, 2 * len(lower))


def _is_ordinary(word: str, ordinary_stems: set[str], named: bool) -> bool:
    if stem(word) in ordinary_stems or word in FUNCTION_WORDS:
        return True
    return not named and (is_name_word(word) or (is_english(word) and bool(_COMMON_ENDING.search(word))))

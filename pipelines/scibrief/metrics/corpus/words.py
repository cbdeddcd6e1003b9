"""A text as the words that corpus statistics count."""

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, Self

from scibrief.text.chemistry import tokenize
from scibrief.text.cleaning import clean_text, fold
from scibrief.text.names import name_spans
from scibrief.text.sentences import split_sentences

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_START, _END = attrgetter("start"), attrgetter("end")


class Words(NamedTuple):
    """The chemistry tokenizer's tokens in lower case, without punctuation marks."""

    all: list[str]
    ordinary: list[str]  # those that are no part of a chemical name
    names: list[str]  # in their own case; one can take several words

    @classmethod
    def of(cls, text: str) -> Self:
        text = clean_text(text)
        folded, tokens = fold(text), tokenize(text)
        spans = name_spans(folded, tokens)
        words = [_word_of(token.text) for token in tokens]
        ordinary = words.copy()
        for start, end in spans:
            first, stop = bisect_right(tokens, start, key=_END), bisect_left(tokens, end, key=_START)
            ordinary[first:stop] = [""] * (stop - first)
        names = [folded[start:end] for start, end in spans]
        return cls(list(filter(None, words)), list(filter(None, ordinary)), names)

    @classmethod
    def by_sentence(cls, text: str) -> list[Self]:
        return [cls.of(sentence) for sentence in split_sentences(clean_text(text))]


@lru_cache(maxsize=2**16)
def _word_of(token: str) -> str:
    return fold(token).lower() if _LETTER_OR_DIGIT.search(token) else ""

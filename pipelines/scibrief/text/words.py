"""Words reduced far enough to tell whether two sentences say the same thing."""

import re
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set(
    """a all also an and are as at be been being both but by can did do does for from had has have here in
    into is it its of on or our so such than that the their them these they this those to us via was we
    were which while with"""
)
_WORD = re.compile(r"[^\W_]{1,60}")
_INFLECTION = re.compile(r"(?<=\w{3})(?:ing|ied|ies|ed|es|e|y|(?<!s)s)$")


def cased_words(text: str) -> list[str]:
    return _WORD.findall(text)


def lower_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in lower_words(text) if word not in FUNCTION_WORDS]


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    return _INFLECTION.sub("", word)

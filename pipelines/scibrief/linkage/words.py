"""The NUDT paper's preparation: words without punctuation or stop words, and the dictionary filter."""

from functools import cache

from scibrief.text.english import is_english
from scibrief.text.words import lower_words

MAX_UNKNOWN_SHARE = 0.4


def content_words(text: str) -> list[str]:
    stop_words = _stop_words()
    return [word for word in lower_words(text) if word not in stop_words]


def unknown_share(text: str) -> float:
    """The share of words that the dictionary lacks. Numbers are not words; stray letters are lacking."""
    words = [word for word in lower_words(text) if not word.isdigit()]
    known = sum(word in ("a", "i") or (len(word) > 1 and is_english(word)) for word in words)
    return 1 - known / len(words) if words else 1.0


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)

"""How much of one text is taken from another. Words are compared without case, punctuation or stemming."""

import re
from collections.abc import Sequence

from scibrief.text.sentences import split_sentences

WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in WORD.findall(text))


def novel_share(summary: Sequence[str], sources: Sequence[Sequence[str]], n: int) -> float | None:
    """The percentage of the summary's n-grams that no source has. None if it has fewer than n words."""
    ngrams = _ngrams(summary, n)
    known = {ngram for source in sources for ngram in _ngrams(source, n)}
    return 100 * sum(ngram not in known for ngram in ngrams) / len(ngrams) if ngrams else None


def overlap(summary: Sequence[str], other: Sequence[str]) -> float | None:
    """The percentage of the summary's words that the other text has. None if either is empty."""
    novel = novel_share(summary, [other], 1)
    return None if novel is None or not other else 100 - novel


def copies_sentence(summary: str, source_sentences: Sequence[str]) -> bool:
    """Whether a sentence of the summary is one of the source's, word for word."""
    known = set(map(words_of, source_sentences)) - {()}
    return any(words_of(sentence) in known for sentence in split_sentences(summary))


def _ngrams(words: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(n)), strict=False))

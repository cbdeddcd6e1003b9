"""How much of a summary is taken from its article."""

from collections.abc import Iterable, Sequence

from scibrief.metrics.corpus.words import Words
from scibrief.metrics.overlap import WORD
from scibrief.text.cleaning import fold
from scibrief.text.nomenclature import name_key


def theta(abstract: str, summary: str) -> float:
    """The overlap θ, from 0 to 1: the largest share of one sentence's words that the summary has.

    Chemical names are left out, since no summary can put them another way.
    """
    return theta_of_words(Words.by_sentence(abstract), Words.of(summary))


def theta_of_words(sentences: Sequence[Words], summary: Words) -> float:
    known = set(summary.all)
    shares = (sum(map(known.__contains__, words)) / len(words) for _, words, _ in sentences if words)
    return max(shares, default=0.0)


def fragment_lengths(summary: Sequence[str], sources: Iterable[Sequence[str]]) -> list[int]:
    """The extractive fragments of Grusky et al. (2018): at each place, the longest run that a source has."""
    # With one character for each word, finding a run is a search in a string.
    letters = {word: chr(number) for number, word in enumerate(set(summary), 1)}
    text = "".join(letters[word] for word in summary)
    source = "\0".join("".join([letters.get(word, "\0") for word in words]) for words in sources)
    lengths, start = [], 0
    while start < len(text):
        length, found = 0, 0
        while (
            start + length < len(text)
            and (found := source.find(text[start : start + length + 1], found)) >= 0
        ):
            length += 1
        if length:
            lengths.append(length)
        start += length or 1
    return lengths


def count_novel_names(summary: Words, article: str) -> int:
    """Of different chemical names. An article with "Sodium chlorides" has "sodium chloride" and "sodium"."""
    if not summary.names:
        return 0
    known = _comparable(fold(article))
    return sum(name not in known for name in set(map(_comparable, summary.names)))


def _comparable(text: str) -> str:
    """Formulas keep their case, since CO is not Co."""
    parts = (
        name_key(part) if part[2:].isalpha() and part[1:].islower() else part for part in WORD.findall(text)
    )
    return f" {' '.join(parts)} "

"""Notices a blurb that states flatly what its source sentence denies or only suggests."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from scibrief.text.sentences import sentence_spans
from scibrief.text.words import content_stems, lower_words, stem, word_set

DROPPED_NEGATION = "dropped_negation"
DROPPED_HEDGE = "dropped_hedge"

_NEGATION = re.compile(
    r"\b(?=[NnWwcfu])(?:[Nn]ot(?! only| just| merely)|[Nn]o|cannot|[Nn]ever|[Nn]either|nor|[Nn]one"
    r"|[Ww]ithout|fail(?:s|ed)? to|unable to)\b(?!\.)|n['’]t\b"
)
_HEDGE = re.compile(
    r"\b(?=[abchlmpst])(?:may|might|could|possibly|potentially|probably|presumably|perhaps|likely|putative"
    r"|suggest(?:s|ed|ing)?|(?:appears?|seems?|thought|believed) to|hypothesi[sz]ed?|speculate)\b"
)
# Other ways for a blurb to keep what the source's cue said.
_NEGATING_WORDS = word_set(
    """absence absent avoid avoiding avoids cannot dispensable fail failed fails free independent
    independently instead lack lacking lacks neither never no non none nor not rather t unable without"""
)
_ANY_HEDGE = re.compile(
    rf"{_HEDGE.pattern}|\b(?:can|possible|potential|promising|propose[ds]?|indicates?)\b", re.I
)
_CLAUSE_END = re.compile(r"[,;:(]|\.(?: |$)|\b(?:but|whereas|while|although)\b")
_SCOPE_WORDS = 4
_SCOPE_CHARS = 100
_MOST_CUES = 50
_NEGATION_REACH_WORDS = 6


class Claims:
    """The negations and hedges of an abstract, to which a blurb's sentences are traced."""

    def __init__(self, abstract: str) -> None:
        self._abstract = abstract
        self._negations, self._hedges = _scopes(_NEGATION, abstract), _scopes(_HEDGE, abstract)

    def dropped(self, sentence: str) -> set[str]:
        """The flags that one sentence of a blurb earns."""
        stems = set(content_stems(sentence))
        flags = set()
        for word, origin in self._repeated(self._negations, stems):
            # A word that the source also uses outside the negation proves nothing.
            if origin.count(word) == 1 and _is_affirmed(word, sentence):
                flags.add(DROPPED_NEGATION)
        if any(self._repeated(self._hedges, stems)) and not _ANY_HEDGE.search(sentence):
            flags.add(DROPPED_HEDGE)
        return flags

    @cached_property
    def _sentences(self) -> list[tuple[range, list[str]]]:
        spans = sentence_spans(self._abstract)
        return [(range(start, end), content_stems(self._abstract[start:end])) for start, end in spans]

    def _repeated(self, scopes: dict[int, list[str]], stems: set[str]) -> Iterator[tuple[str, list[str]]]:
        """For each scope that the blurb repeats from its source sentence: a word, and that sentence."""
        for position, scope in scopes.items():
            repeated = [word for word in scope if word in stems]
            if repeated and 2 * len(repeated) >= len(scope) and repeated[0] in scope[:2]:
                extent, origin = max(
                    self._sentences, key=lambda sentence: len(stems.intersection(sentence[1]))
                )
                if position in extent and len(stems.intersection(origin)) >= max(len(stems) / 2, 2):
                    yield repeated[0], origin


def _scopes(cue: re.Pattern[str], text: str) -> dict[int, list[str]]:
    """For the position of each cue, the words that it governs."""
    scopes = {}
    for match in islice(cue.finditer(text), _MOST_CUES):
        clause = _CLAUSE_END.split(text[match.end() : match.end() + _SCOPE_CHARS], maxsplit=1)[0]
        scopes[match.start()] = content_stems(clause)[:_SCOPE_WORDS]
    return scopes


def _is_affirmed(word_stem: str, sentence: str) -> bool:
    words = lower_words(sentence)
    position = [stem(word) for word in words].index(word_stem)
    return _NEGATING_WORDS.isdisjoint(words[max(position - _NEGATION_REACH_WORDS, 0) : position + 3])

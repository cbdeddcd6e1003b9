"""Notices a blurb that states flatly what its source sentence denies or only suggests."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from scibrief.text.words import content_stems, lower_words, stem

DROPPED_NEGATION = "dropped_negation"
DROPPED_HEDGE = "dropped_hedge"

_NEGATION = re.compile(
    r"\b(?:[Nn]ot(?! only| just| merely)|[Nn]o|cannot|[Nn]ever|[Nn]either|nor|[Nn]one|[Ww]ithout|fail(?:s|ed)? to"
    r"|unable to)\b(?!\.)|n['’]t\b"
)
_HEDGE = re.compile(
    r"\b(?:may|might|could|possibly|potentially|probably|presumably|perhaps|likely|putative|suggest(?:s|ed|ing)?"
    r"|(?:appears?|seems?|thought|believed) to|hypothesi[sz]ed?|speculate)\b"
)
# Other ways for a blurb to keep what the source's cue said.
_NEGATING_WORDS = frozenset(
    """absence absent avoid avoiding avoids cannot dispensable fail failed fails free independent independently
    instead lack lacking lacks neither never no non none nor not rather t unable without""".split()
)
_ANY_HEDGE = re.compile(
    rf"{_HEDGE.pattern}|\b(?:can|possible|potential|promising|propose[ds]?|indicates?)\b", re.I
)
_CLAUSE_END = re.compile(r"[,;:(]|\b(?:but|whereas|while|although)\b")
_SCOPE_WORDS = 4
_NEGATION_REACH_WORDS = 6


class Claims:
    """The sentences of an abstract, to which those of a blurb are traced."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences = sentences

    def dropped(self, sentence: str) -> set[str]:
        """The flags that one sentence of a blurb earns."""
        stems = set(content_stems(sentence))
        origin = self._origin(stems)
        flags = set()
        for scope in _scopes(_NEGATION, origin, stems):
            # A word that the source also uses outside the negation proves nothing.
            if content_stems(origin).count(scope[0]) == 1 and _is_affirmed(scope[0], sentence):
                flags.add(DROPPED_NEGATION)
        if any(_scopes(_HEDGE, origin, stems)) and not _ANY_HEDGE.search(sentence):
            flags.add(DROPPED_HEDGE)
        return flags

    @cached_property
    def _stems(self) -> list[set[str]]:
        return [set(content_stems(sentence)) for sentence in self._sentences]

    def _origin(self, stems: set[str]) -> str:
        """The sentence with most of these words, if it has half of them."""
        shared = [len(stems & other) for other in self._stems]
        most = max(shared, default=0)
        return self._sentences[shared.index(most)] if most >= max(len(stems) / 2, 2) else ""


def _scopes(cue: re.Pattern[str], origin: str, stems: set[str]) -> Iterator[list[str]]:
    """The words that each cue governs, where the blurb repeats at least half of them."""
    for match in cue.finditer(origin):
        scope = content_stems(_CLAUSE_END.split(origin[match.end() :], maxsplit=1)[0])[:_SCOPE_WORDS]
        repeated = [word for word in scope if word in stems]
        if repeated and 2 * len(repeated) >= len(scope) and repeated[0] in scope[:2]:
            yield repeated


def _is_affirmed(word_stem: str, sentence: str) -> bool:
    words = lower_words(sentence)
    position = [stem(word) for word in words].index(word_stem)
    return _NEGATING_WORDS.isdisjoint(words[max(position - _NEGATION_REACH_WORDS, 0) : position + 3])

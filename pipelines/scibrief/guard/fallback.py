"""The abstract's best sentence, for when no hypothesis can be printed."""

import re

from scibrief.guard.prose import dangles, is_title
from scibrief.text.rhetoric import BACKGROUND, CONTRIBUTION, FINDING, PROCEDURE
from scibrief.text.sentences import count_words, is_complete, sentence_spans
from scibrief.text.words import content_stems

_HEADING = re.compile(
    r"(?i:abstract|summary|background|introduction|aims?|objectives?|purpose|(?:materials and )?methods?"
    r"|results?|(?:main |key )?(?:findings|conclusions?)|significance)(?:: |\.? (?=[A-Z][a-z]* [a-z]))"
)
_BOILERPLATE = re.compile(
    r"https?:|www\.|©|[Cc]opyright|rights reserved|[Ss]upplementary|\b(?:Fig|Table)\b|\?$"
)


def best_sentence(abstract: str, title: str, words: int) -> tuple[int, int] | None:
    """The span of the sentence that best states the finding, or None if each is the title again."""
    title_stems = set(content_stems(title))
    scores = {}
    contribution_seen = False
    for start, end in sentence_spans(abstract):
        heading = _HEADING.match(abstract, start, end)
        start = heading.end() if heading else start
        sentence = abstract[start:end]
        if is_title(sentence, title):
            continue
        score = _merit(sentence, words)
        score += 3 * len(title_stems.intersection(content_stems(sentence))) / max(len(title_stems), 1)
        if CONTRIBUTION.search(sentence):
            score += 0.5 if contribution_seen else 1.25
            contribution_seen = True
        scores[start, end] = score
    return max(scores, key=scores.__getitem__, default=None)


def _merit(sentence: str, words: int) -> float:
    length = count_words(sentence)
    return (
        0.5 * bool(FINDING.search(sentence))
        - 0.5 * bool(BACKGROUND.search(sentence))
        - 1.0 * bool(PROCEDURE.search(sentence))
        - 1.0 * dangles(sentence)
        - 1.5 * max(length / words - 1.2, 0)
        - 3.0 * max(0.5 - length / words, 0)
        - 4.0 * (length < 5 or bool(_BOILERPLATE.search(sentence)))
        - 8.0 * (not is_complete(sentence))
    )

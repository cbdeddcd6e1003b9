"""The abstract's best sentence, for when no hypothesis can be printed."""

import re

from scibrief.guard.prose import dangles, is_title
from scibrief.text.sentences import count_words, is_complete, sentence_spans
from scibrief.text.words import content_stems

_HEADING = re.compile(
    r"(?i:abstract|summary|background|introduction|aims?|objectives?|purpose|(?:materials and )?methods?"
    r"|results?|(?:main |key )?(?:findings|conclusions?)|significance)(?:: |\.? (?=[A-Z][a-z]* [a-z]))"
)
_CONTRIBUTION = re.compile(
    r"\b(?:[Hh]ere(?:in)?|[Tt]h(?:is|e present) (?:study|work|paper|article|[Rr]eview)"
    r"|[Ww]e (?:\w+ )?(?:propose|present|introduce|report|develop|describe|design)\w*"
    r"|(?:is|are|was|were) (?:\w+ly )?(?:reported|presented|proposed|developed|described|introduced))\b"
)
_FINDING = re.compile(
    r"\b(?:show(?:s|ed|n)?|demonstrate[sd]?|f(?:ind|ound)|reveal(?:s|ed)?|discover(?:ed)?|identif(?:y|ied)"
    r"|achiev(?:es?|ed)|exhibit(?:s|ed)?|enabl(?:es?|ed)|reach(?:es|ed)?|deliver(?:s|ed)?)\b"
)
_BACKGROUND = re.compile(
    r"\b(?:[Rr]ecent(?:ly)?|remains?|unknown|unclear|poorly|challeng\w+|attention|widely|[Pp]revious(?:ly)?"
    r"|ha(?:s|ve) (?:long )?been|important|[Ee]xisting|considered|often|usually|typically)\b"
)
_PROCEDURE = re.compile(
    r"\b(?:aim(?:s|ed)?|purpose|objective|investigat\w+|examined|evaluated|studied"
    r"|performed|analy[sz]ed?|conducted)\b"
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
        if _CONTRIBUTION.search(sentence):
            score += 0.5 if contribution_seen else 1.25
            contribution_seen = True
        scores[start, end] = score
    return max(scores, key=scores.__getitem__, default=None)


def _merit(sentence: str, words: int) -> float:
    length = count_words(sentence)
    return (
        0.5 * bool(_FINDING.search(sentence))
        - 0.5 * bool(_BACKGROUND.search(sentence))
        - 1.0 * bool(_PROCEDURE.search(sentence))
        - 1.0 * dangles(sentence)
        - 1.5 * max(length / words - 1.2, 0)
        - 3.0 * max(0.5 - length / words, 0)
        - 4.0 * (length < 5 or bool(_BOILERPLATE.search(sentence)))
        - 8.0 * (not is_complete(sentence))
    )

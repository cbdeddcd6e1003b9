"""Telling a sentence from a headline such as "A new method to grow crystals.", without a tagger."""

import re

from scibrief.text.english import is_verb
from scibrief.text.words import word_set

_SURE_VERBS = word_set(
    """are became began brought can cannot could did do does drove found gave grew had has have held is kept
    led may might must rose shall should took underwent was we were will would"""
)
_DETERMINERS = word_set("a an any each its new no novel our some the their")
_PREPOSITIONS = word_set(
    """across against as at between by during for from in into of on over through to under using via with
    within"""
)
_INTRANSITIVE = re.compile(
    r"(?:act|aris|bind|contribut|correlat|depend|differ|emerg|focus|function|interact|lead|occur|proceed|react"
    r"|rel[iy]|report|result|serv|suffer)(?:e?[sd]|e)?"
)
_ASIDE = re.compile(r"\([^()]*\)")
_CLAUSE = re.compile(r"\b(?:that|which|who|whose|where)\b")
_LATE_VERB = re.compile(r"(?:, |\w )(?<!that )(?<!which )(?:is|are|was|were|can|has|have)\b")
_WORD_OR_STOP = re.compile(r"[^\s,;:.]+|[,;:.]")


def is_fragment(sentence: str) -> bool:
    """Whether no word can be the main verb. A noun that could be a verb gets the benefit of the doubt."""
    main, *subordinate = _CLAUSE.split(_ASIDE.sub("", sentence.lower()), maxsplit=1)
    # The subject may hold a clause of its own: "A dye that glows is reported."
    if subordinate and _LATE_VERB.search(subordinate[0]):
        return False
    words = ["the", *_WORD_OR_STOP.findall(main), "that"]
    return not any(map(_may_be_finite, words, words[1:], words[2:]))


def _may_be_finite(before: str, word: str, after: str) -> bool:
    if word in _SURE_VERBS:
        return True
    if before in _DETERMINERS or before in _PREPOSITIONS or word in _PREPOSITIONS or not is_verb(word):
        return False
    if after == "of" or (after in _PREPOSITIONS and not _INTRANSITIVE.fullmatch(word)):
        return False
    # A bare verb needs a plural before it.
    return word.endswith(("s", "ed")) or before.endswith(("s", "a", "ly", ",")) or before == "they"

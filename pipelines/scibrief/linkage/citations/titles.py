"""Whether two titles are one title, differently typed.

Overall similarity will not do: "… in mice" and "… in rats", or parts I and II, are nearly all the same
letters. So each difference is judged alone, and must be a slip that no two real papers differ by.
"""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import IntEnum

from scibrief.text.words import word_set

Words = tuple[str, ...]

_MAX_WORDS = 80
_MAX_BREAKS = 60
_MAX_TITLE_BREAKS = 7
_LEAST_MAIN_WORDS = 5
_LEAST_TYPO_LETTERS = 7
_GREEK = {
    code: f" {unicodedata.name(chr(code)).split()[-1].lower().replace('lamda', 'lambda')} "
    for code in range(ord("α"), ord("ω") + 1)
}
_SPELLED_OUT = _GREEK | str.maketrans(
    {"&": " and ", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)
_WORD = re.compile(r"[^\W_]+")
_SMALL_WORDS = word_set("a an the of")
_NUMERAL = re.compile(r"\d|\b[ivx]{1,4}\b")
# What stands beside a title in the title of another paper that is about it, or goes on from it.
_ABOUT = re.compile(
    r"\b(?:part|repl(?:y|ies)|response to|comment(?:ary|s)?|errat(?:um|a)|corrigendum|correction|addendum"
    r"|retract\w+|revisited|updated?|follow|protocol)\b",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\W*(?:\d{1,2}|[ivx]{1,4})\b", re.IGNORECASE)
_SUBTITLE = re.compile(r"[:.?]\s|\s[-–—]\s|—")
_PRINTED_BREAK = re.compile(r"[.?!,:]?\s?[“”\"]|[.?!,:]\s|\(\d{4}[a-z]?\)|\b(?:19|20)\d\d[a-z]?\b")


class Likeness(IntEnum):
    NONE = 0
    SHORTENED = 1  # one lacks the other's subtitle, or runs on into the journal's name
    MISTYPED = 2
    SAME = 3


def words_of(text: str) -> Words:
    """Without case, accents and punctuation, and with Greek letters by their names."""
    text = unicodedata.normalize("NFKD", text).casefold().translate(_SPELLED_OUT)
    return tuple(_WORD.findall("".join(sign for sign in text if not unicodedata.combining(sign))))[
        :_MAX_WORDS
    ]


def title_starts(printed: str) -> list[int]:
    """The places in a printed reference at which its title could begin."""
    return [0, *(found.end() for found in _PRINTED_BREAK.finditer(printed))][:_MAX_BREAKS]


def titles_in(printed: str) -> Iterator[str]:
    """The stretches of a printed reference that could be its whole title."""
    breaks = [*_PRINTED_BREAK.finditer(printed)][:_MAX_BREAKS]
    starts, ends = (
        [0, *(found.end() for found in breaks)],
        [*(found.start() for found in breaks), len(printed)],
    )
    marks = ["", *(found[0].strip() for found in breaks), ""]
    is_about = [bool(_ABOUT.search(printed[start:end])) for start, end in zip(starts, ends, strict=True)]
    for first, start in enumerate(starts):
        for last in range(first, min(first + _MAX_TITLE_BREAKS, len(ends))):
            # A colon leads on to a subtitle. A comma ends a title only in a style that sets it off by commas.
            goes_on = marks[last + 1] == ":" or (marks[last + 1] == "," and marks[first] != ",")
            if not (goes_on or any(is_about[max(first - 1, 0) : first] + is_about[last + 1 : last + 2])):
                yield printed[start : ends[last]]


def likeness(one: str, other: str) -> Likeness:
    first, second = words_of(one), words_of(other)
    if not first or not second:
        return Likeness.NONE
    if "".join(first) == "".join(second):
        return Likeness.SAME
    if _is_main_title(first, other) or _is_main_title(second, one):
        return Likeness.SHORTENED
    changes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    slips = [(first[a:b], second[c:d]) for kind, a, b, c, d in changes if kind != "equal"]
    real_slips = sum("".join(ours) != "".join(theirs) for ours, theirs in slips)
    allowed = min(len(first), len(second)) // 5
    return (
        Likeness.MISTYPED
        if real_slips <= allowed and all(_is_slip(*slip) for slip in slips)
        else Likeness.NONE
    )


def _is_main_title(words: Words, whole: str) -> bool:
    if len(words) < _LEAST_MAIN_WORDS:
        return False
    for divide in _SUBTITLE.finditer(whole[:1000]):
        if "".join(words_of(whole[: divide.start()])) == "".join(words):
            return not (_ABOUT.search(whole, divide.end()) or _NUMBERED.match(whole, divide.end()))
    return False


def _is_slip(ours: Words, theirs: Words) -> bool:
    if "".join(ours) == "".join(theirs):
        return True
    if not ours or not theirs:
        return _SMALL_WORDS.issuperset(ours + theirs)
    if _NUMERAL.search(" ".join(ours + theirs)):
        return False
    shorter, longer = sorted(["".join(ours), "".join(theirs)], key=len)
    # The first letters are spared: "asymmetric" is no slip for "symmetric", nor "ethanol" for "methanol".
    return (
        len(longer) >= _LEAST_TYPO_LETTERS and shorter[:2] == longer[:2] and _one_edit_apart(shorter, longer)
    )


def _one_edit_apart(shorter: str, longer: str) -> bool:
    at = next((i for i, (a, b) in enumerate(zip(shorter, longer, strict=False)) if a != b), len(shorter))
    if len(shorter) < len(longer):
        return shorter[at:] == longer[at + 1 :]
    is_swap = shorter[at : at + 2] == longer[at : at + 2][::-1] and shorter[at + 2 :] == longer[at + 2 :]
    # A changed vowel makes another compound: nitrate and nitrite, alkanes and alkenes.
    is_spelling = {shorter[at], longer[at]} == {"s", "z"} and shorter[at + 1 :] == longer[at + 1 :]
    return is_swap or is_spelling

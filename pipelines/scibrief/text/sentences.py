"""A sentence splitter for scientific prose. It works by rule, in time linear in the text."""

import re

from scibrief.text.cleaning import fold
from scibrief.text.words import word_set

# These lead on to something, so they never end a sentence.
_LEADING_ABBREVIATIONS = word_set(
    """a.k.a abbr approx cf dr e.g eg eq eqn eqs fig figs i.e ie incl mr mrs prof ref refs st subsp syn
    tab v.s var viz vs w.r.t"""
)
# These end a sentence only when a capitalised word follows.
_TRAILING_ABBREVIATIONS = word_set(
    """al aq at ca calcd co conc corp cv dept ed eds eq equiv esp est et etc exp inc jr ltd max min mol no
    nos pp resp sat sec sect sp spp temp vol wt"""
)
_SENTENCE_OPENERS = word_set(
    """A According After All Also Although Among An As At Based Both By Compared Despite Due During
    Finally For From Further Furthermore Here Herein However In It Its Many Moreover Most On Our Results
    Several Since Such The Their Then There Therefore These They This Those Thus To Under Upon Using We
    When While With"""
)
_UNFINISHED_ENDINGS = word_set(
    """a an and between but its nor of or than the their via whereas which whose"""
)

_CLOSERS = "\"'”’)\\]"
# The last branch is a space lost in extraction: "...was stable.The film...".
_STOP = re.compile(
    rf"[.!?。！？](?:(?<=[。！？])|[{_CLOSERS}]{{0,3}}(?=\s)|(?<=[a-z0-9)%]{{2}}\.)(?=[A-Z][a-z]*,? ))"
)
_FINAL_STOP = re.compile(rf"[.!?。！？][{_CLOSERS}]{{0,3}}$")
_LAST_WORD = re.compile(r"[^\s(\[\"“/]*$")
_NEXT_WORD = re.compile(r"\s*(\S{1,40})")
_PLAIN_WORD = re.compile(r"[a-z]+(?:[-'/][a-z]+)*[,.;:)\]]*")
_LOWER_CASE_LOCANT = re.compile(r"(?:[a-z]|cis|trans|tert|sec|ortho|meta|para)-[A-Za-z]")
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]|Ph\.D")
_BRACKET = re.compile(r"[()\[\]{}]")
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_CONTEXT_CHARS = 40
_LONGEST_ASIDE_CHARS = 200


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the white space around it."""
    ends, start = [], 0
    for stop in _STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            start = stop.end()
            ends.append(start)
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if unpadded := text[start:end].lstrip():
            spans.append((end - len(unpadded), end - len(unpadded) + len(unpadded.rstrip())))
    return spans


def is_complete(sentence: str) -> bool:
    """Whether it ends as a sentence does, with every bracket and quotation closed."""
    stop = _FINAL_STOP.search(sentence[-4:])
    if not stop:
        return False
    body = sentence[: -len(stop[0])]
    last_word = _word_before(body, len(body))
    return (
        last_word not in _UNFINISHED_ENDINGS
        and last_word.lower() not in _LEADING_ABBREVIATIONS
        and not body.rstrip().endswith((",", ";", ":", "..", "…"))
        and brackets_balance(sentence)
        and sentence.count("“") <= sentence.count("”") + sentence.count('"')
        and (sentence.count('"') + sentence.count("“") + sentence.count("”")) % 2 == 0
    )


def with_full_stop(text: str) -> str:
    """For text known to be whole, such as a summary whose author left the last stop out."""
    return text if not text or _FINAL_STOP.search(text[-4:]) else f"{text}."


def brackets_balance(text: str) -> bool:
    opened = []
    for bracket in _BRACKET.findall(text):
        if bracket not in _OPENER_OF:
            opened.append(bracket)
        elif not opened or opened.pop() != _OPENER_OF[bracket]:
            return False
    return not opened


def count_words(text: str) -> int:
    return len(text.split())


def _word_before(text: str, end: int) -> str:
    match = _LAST_WORD.search(" ".join(text[max(end - _CONTEXT_CHARS, 0) : end].split()[-1:]))
    return match[0] if match else ""


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    if stop[0] in "。！？":
        return True
    following = _NEXT_WORD.match(text, stop.end())
    if not following or _inside_aside(text, start, stop.end()):
        return False
    before, after = _word_before(text, stop.start()), fold(following[1])
    opens_sentence = after.rstrip(",:") in _SENTENCE_OPENERS
    if not text[stop.end()].isspace():
        return opens_sentence
    if after[0] in ",;:.%)]&=" or (_PLAIN_WORD.fullmatch(after) and not _LOWER_CASE_LOCANT.match(after)):
        return False
    if stop[0] != ".":
        return True
    if before.lower() in _LEADING_ABBREVIATIONS and not (before.isupper() or before == "St"):
        return False
    if before.isdigit() and stop.start() - start <= len(before) + 1:
        return False  # the number of a list item
    if before == "al" or before == "St" or _INITIALS.fullmatch(before):
        return opens_sentence
    if len(before) == 1 and before.isupper():
        return opens_sentence or not _is_initial(text, stop.start() - 1, after)
    if before in _TRAILING_ABBREVIATIONS or before in ("No", "Nos", "Vol", "Inc", "Ltd", "Sect"):
        return after[0].isupper() and (opens_sentence or before not in ("cv", "sp"))
    return True


def _is_initial(text: str, letter: int, after: str) -> bool:
    """Tells "by J. Smith" and "in E. Coli" from "at 300 K. Films" and "vitamin C. Samples"."""
    previous = _word_before(text, letter)
    if after[0] == "(" or re.fullmatch(r"[A-Z]\.", after):
        return not previous[-1:].isdigit()
    leads_to_name = (
        previous in ("", "by", "of", "in", "and", "from", "against", "Professor") or previous[-1] in ".,"
    )
    return leads_to_name and after.rstrip(",.").istitle() and after.rstrip(",.").isalpha()


def _inside_aside(text: str, start: int, position: int) -> bool:
    """Within brackets that close soon. A bracket left open must not swallow the rest of the text."""
    before = text[max(start, position - _LONGEST_ASIDE_CHARS) : position]
    after = text[position : position + _LONGEST_ASIDE_CHARS]
    return any(
        before.count(opener) > before.count(closer) and after.count(closer) > after.count(opener)
        for opener, closer in ("()", "[]")
    )

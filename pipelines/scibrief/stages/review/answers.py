"""What an editor meant by one row of a sheet."""

import re
from typing import NamedTuple

from scibrief.formats.code_pages import is_saved_copy, restore_words
from scibrief.formats.fields.markup import read_markup
from scibrief.formats.files.encoding import BAD_BYTE
from scibrief.formats.spreadsheets import SheetRow
from scibrief.stages.review.sheet import ACCEPT, BLURB, REJECTED, Shown
from scibrief.text.cleaning import clean_text, plain, tidy
from scibrief.text.marked import Mark, MarkedText
from scibrief.text.spelling import Spelling
from scibrief.text.words import word_set

MAX_BLURB_CHARS = 2_000

_YES = word_set("yes y x ok true 1 accept accepted ✓ ✔ ja oui si sí wahr vrai")
_NO = word_set("no n false 0 - nein non falsch faux")
_ERROR_VALUE = re.compile(r"#[\w/]+[?!]|#N/A|Err:\d+")
_LOST_CHARACTER = re.compile(rf"[\ufffd{BAD_BYTE}]|(?<![\w)\]])\?|\?(?=[\w(-])")


class Answer(NamedTuple):
    blurb: MarkedText
    accepted: bool


class UnclearAnswer(Exception):
    """The message says what is wrong with the row."""


def read_answer(row: SheetRow, shown: Shown, is_unicode: bool) -> Answer | None:
    """None if the editor has left the row alone."""
    mark = row.cells[ACCEPT].casefold().rstrip(".!")
    if mark and mark not in _YES | _NO:
        raise UnclearAnswer(f"{ACCEPT} is {row.cells[ACCEPT][:40]!r}; put yes or no, and edit under {BLURB}")
    text = row.cells[BLURB]
    if not _is_copy(text, shown.summary, is_unicode):
        return Answer(_with_markup(_checked(text, shown, is_unicode), shown), accepted=False)
    if (rejected := row.cells.get(REJECTED)) and not _is_copy(rejected, shown.rejected, is_unicode):
        raise UnclearAnswer(f"the text under {REJECTED} was changed; to print it, put it under {BLURB}")
    if mark not in _YES:
        return None
    if not shown.summary:
        raise UnclearAnswer("there is no blurb to accept")
    return Answer(_with_article_markup(MarkedText(shown.summary), shown), accepted=True)


def _is_copy(text: str, original: str, is_unicode: bool) -> bool:
    text = tidy(text.replace(BAD_BYTE, "?"))
    return plain(text) == clean_text(original) or (not is_unicode and is_saved_copy(text, tidy(original)))


def _checked(text: str, shown: Shown, is_unicode: bool) -> str:
    if not tidy(text):
        raise UnclearAnswer("the blurb was deleted; write one, or put the old one back")
    if _ERROR_VALUE.fullmatch(text):
        raise UnclearAnswer(f"the program took the blurb for a formula, and saved {text}; type ' before it")
    if len(text) > MAX_BLURB_CHARS:
        raise UnclearAnswer(f"the blurb has more than {MAX_BLURB_CHARS:,} characters")
    if not is_unicode:
        text = restore_words(text, f"{shown.title} {shown.abstract} {shown.summary}")
    lost = _LOST_CHARACTER.search(text)
    if lost and (lost[0] == BAD_BYTE or not is_unicode):
        around = text[max(lost.start() - 15, 0) : lost.end() + 15].replace(BAD_BYTE, "?")
        raise UnclearAnswer(
            f"a character was lost in {around!r}; type it again, and save as .xlsx or CSV UTF-8"
        )
    return text


def _with_markup(text: str, shown: Shown) -> MarkedText:
    """The editor's own, as tags or as a workbook's formatting, and the article's."""
    styled = read_markup(text)
    if not styled.text:
        raise UnclearAnswer("the blurb holds only markup")
    return _with_article_markup(MarkedText(styled.text, tuple(Mark(*run) for run in styled.runs)), shown)


def _with_article_markup(blurb: MarkedText, shown: Shown) -> MarkedText:
    abstract, title = (
        MarkedText.tidied(getattr(shown, field), [span for span in shown.spans if span.field == field])
        for field in ("abstract", "title")
    )
    restored = Spelling(MarkedText.joined([abstract, title], "\n")).restore(blurb.text)
    # An editor's characters stay as they are, so the marks fit only if restoring has moved none.
    return (
        blurb._replace(marks=blurb.marks + restored.marks) if len(restored.text) == len(blurb.text) else blurb
    )

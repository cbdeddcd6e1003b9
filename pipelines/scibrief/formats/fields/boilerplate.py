"""What exports put in the abstract's place or around it, and is no part of it."""

import re

from scibrief.formats.fields.styled import StyledText

_PLACEHOLDER = re.compile(
    r"\W*(?:no abstract(?: is)?(?: available| provided| found)?(?: for this \w+)?|not available"
    r"|(?:an )?abstract(?: is)?(?: not available| unavailable| not provided| missing)?"
    r"|this \w+ (?:has no|does not have an) abstract|#(?:name|value|ref))?\W*",
    re.IGNORECASE,
)

# Terms of art, whose first word is no heading although a capital follows it.
_TERMS = r"(?:Meaning|Syntax|Interpretation|State Machine|Data Type|Argumentation|Expressionis|Statistics)"
_HEADING = re.compile(
    r"(?i:abstract|summary|a b s t r a c t)\s*(?:[:.—]|[-–]\s)\s*"
    r"|(?:ABSTRACT|SUMMARY)\s+(?=.{0,40}[a-z])"
    # "Abstract reasoning is…" goes on with an ordinary word in lower case, and a new sentence does not.
    rf"|Abstract(?:\s+(?![a-z]{{2,}}\b|{_TERMS})|(?=[A-Z][a-z]*\s))"
    rf"|Summary\s+(?!{_TERMS})(?=[A-Z][a-z]*,?\s)"
)

_SIGN = r"(?:[©Ⓒⓒ]|\([Cc]\))"
_YEAR = r"(?:19|20)\d\d\b"
_NOTICE = re.compile(
    # At the start of a sentence, where "(c) 2000 cycles" and "Copyright law" must not match.
    rf"(?:^|(?<=[.!?])|(?<=[.!?][\"”’)\]]))\s*\(?(?:[©Ⓒⓒ]|\([Cc]\)\s*{_YEAR},?\s+(?:[A-Z]|by\b)"
    rf"|(?:Crown\s)?(?:Copyright|COPYRIGHT):?\s*(?:{_SIGN}|{_YEAR})"
    r"|Published by (?:Elsevier|Oxford|Wiley|John Wiley|Springer|AIP|IOP|the Royal Society)"
    r"|This article is protected by copyright|All [Rr]ights [Rr]eserved|Psyc(?:INFO|Info) Database Record)"
    rf"|\s(?:Copyright\s)?©\s*{_YEAR}"
)
_NOTICE_WORDS = ("©", "ⓒ", "(c)", "copyright", "published by", "rights reserved", "psycinfo")
_LEADING_NOTICE = re.compile(
    rf"(?:Copyright\s)?©\s*{_YEAR}.{{0,120}}?"
    r"(?:(?:B\.V|Inc|Society|Authors?|Author\(s\)|IEEE|GmbH|Nature|reserved)\.|Ltd\.?)"
    r"(?:\s*All rights reserved\.)?\s*"
)
# Room for a notice that goes on to spell out its licence.
_NOTICE_CHARS = 600
_BARE_NOTICE_CHARS = 120


def abstract_content(abstract: StyledText) -> StyledText:
    text, start = abstract.text, 0
    for opening in (_LEADING_NOTICE, _HEADING, _HEADING):
        if found := opening.match(text, start):
            start = found.end()
    end = _content_end(text, start)
    if _PLACEHOLDER.fullmatch(text, start, end):
        return StyledText("")
    return abstract if end - start == len(text) else abstract.sliced(start, end)


def _content_end(text: str, start: int) -> int:
    tail = max(start, len(text) - _NOTICE_CHARS)
    lowered = text[tail:].lower()
    # Most abstracts have no notice, and this finds that out far sooner than the pattern does.
    if not any(word in lowered for word in _NOTICE_WORDS):
        return len(text)
    for notice in _NOTICE.finditer(text, tail):
        # A long text that opens with a notice has its content after it.
        if notice.start() > start or len(text) - start < _BARE_NOTICE_CHARS:
            return notice.start()
    return len(text)

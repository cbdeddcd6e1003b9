"""What an editor would object to in a sentence that is otherwise true."""

import re
from collections import Counter

from scibrief.text.sentences import split_sentences
from scibrief.text.words import FUNCTION_WORDS, content_stems, lower_words, stem

_PAPER = r"(?:study|work|paper|article|report|research|contribution|(?i:review|minireview|perspective))"
_LEAD_IN = re.compile(rf"(?:Here(?:in)?|In (?:this|the present|the current|our) {_PAPER})(?:, | (?=we ))")
_CONNECTIVE = re.compile(
    r"(?:However|Furthermore|Moreover|Additionally|Also|Besides|Therefore|Thus|Hence|Consequently"
    r"|Nevertheless|Finally|Meanwhile|Further|Then|Next|Subsequently|Similarly|Likewise|Instead|Overall"
    r"|Notably|Importantly|Interestingly|Specifically|Indeed|(?:Taken t|T)ogether|As a result|To this end"
    r"|For example|For instance|With this in mind|In this (?:context|regard)|On the other hand"
    r"|(?:In|By) (?:addition|contrast|particular|conclusion|summary)), "
)
_REFERENCE = re.compile(
    r"(?:These|Those|They|Their|Its|Such|Both(?! \S+ and)|But|And|Among (?:them|these)"
    r"|The (?:latter|former|resulting|obtained|same)|(?:The|Our) (?:results|findings|data)"
    r"|We (?:also|then|further)|To (?:address|overcome|solve|tackle) (?:this|these)"
    rf"|It(?! is \w+ (?:that|to|how))|This(?! (?:\w+ )?{_PAPER}))\b"
)
_WORD = r"[^\W\d_]{2,30}(?:[-‐][^\W\d_]{2,30})?"
_STUTTER = re.compile(rf"(?<![\w-])({_WORD}(?: {_WORD})?),?(?: and| or)? \1(?![\w-])")
_PLAIN_FIRST_WORD = re.compile(r"(?:a|an|we|in|it|on|to|by|as|at|[a-z]{3,})(?=[ ,]|-[a-z]{3})")
_KEEPS_LOWER_CASE = re.compile(r"(?:cis|trans|tert|sec|ortho|meta|para)-")
_ARTICLES = frozenset(["a", "an", "the"])


def dangles(sentence: str) -> bool:
    """Whether it leans on a sentence before it, as "However, ..." and "These results ..." do."""
    return bool(_CONNECTIVE.match(sentence)) or refers_back(sentence)


def refers_back(sentence: str) -> bool:
    """Whether it dangles even with its connective taken off."""
    return bool(_REFERENCE.match(as_opening(sentence)))


def as_opening(sentence: str) -> str:
    """Without a leading "However," or "Here,"."""
    connective = _CONNECTIVE.match(sentence)
    return without_lead_in(capitalized(sentence[connective.end() :]) if connective else sentence)


def without_lead_in(sentence: str) -> str:
    lead_in = _LEAD_IN.match(sentence)
    return capitalized(sentence[lead_in.end() :]) if lead_in else sentence


def capitalized(sentence: str) -> str:
    """Leaves alone a first word whose case has a meaning: mRNA, p-xylene, trans-stilbene, co-doped."""
    if _PLAIN_FIRST_WORD.match(sentence) and not _KEEPS_LOWER_CASE.match(sentence):
        return sentence[0].upper() + sentence[1:]
    return sentence


def repeats_itself(text: str, source: str) -> bool:
    """A phrase or an opening twice, or "stable and stable" where the source does not say so too."""
    if any(match[0] not in source for match in _STUTTER.finditer(text)):
        return True
    openings = [tuple(sentence.split()[:3]) for sentence in split_sentences(text)]
    if len(set(openings)) < len(openings):
        return True
    words = [word.strip(".,;:") for word in text.lower().split()]
    phrases = Counter(zip(words, words[1:], words[2:], words[3:], strict=False))
    return any(
        sum(word.isalpha() and word not in FUNCTION_WORDS for word in phrase) >= 2
        for phrase, count in phrases.items()
        if count > 1
    )


def adds_nothing(sentence: str, earlier: str) -> bool:
    stems = set(content_stems(sentence))
    return len(stems.difference(content_stems(earlier))) <= len(stems) // 5


def is_title(text: str, title: str) -> bool:
    """The title's words, give or take one. A sentence built around them is not the title."""
    if len(text) > 2 * len(title):
        return False
    own, titles = ({stem(word) for word in lower_words(part)} - _ARTICLES for part in (text, title))
    return bool(titles) and len(own & titles) >= 0.7 * len(titles) and len(own - titles) <= len(titles) // 12

"""What makes a sentence likely to be cited, whatever the citance says."""

import re
from collections.abc import Sequence

import numpy as np

from scibrief.linkage.document import Document
from scibrief.linkage.ranker.markers import count_markers

SECTION_KINDS = {
    "title": r"^\W*title\W*$",
    "abstract": r"^\W*abstract\b",
    "introduction": r"introduc",
    "related_work": r"related|previous|background",
    "conclusion": r"conclu|summary",
    "back_matter": r"acknowl|^\W*references\W*$",
}
FIRST_PERSON = r"\b(?:we|our)\b"
CONTRIBUTION = (
    r"\b(?:this|the present) (?:paper|work|article|study)\b"
    r"|\bwe (?:\w+ )?(?:present|propos|describ|introduc|develop|show)"
)
PRIORS = (
    *SECTION_KINDS,
    "position",
    "depth_in_section",
    "length",
    "unknown_words",
    "cites_others",
    "first_person",
    "contribution",
)


def priors(document: Document) -> dict[str, np.ndarray]:
    headings = [sentence.section[:200] for sentence in document.sentences]
    columns = {kind: matches(pattern, headings) for kind, pattern in SECTION_KINDS.items()}
    # Whoever made the input may have left the title's section unnamed.
    first = document.texts[0]
    if first == document.title or not (headings[0] or re.search(r"[.?!]\W?$", first)):
        columns["title"][0] = 1
    return columns | {
        "position": np.arange(len(document)) / len(document),
        "depth_in_section": np.log1p(np.minimum(document.places_in_section, 100)),
        "length": np.log1p([min(len(words), 50) for words in document.words]),
        "unknown_words": document.unknown_shares,
        "cites_others": np.array([min(count_markers(text), 2) for text in document.texts]),
        "first_person": matches(FIRST_PERSON, document.texts),
        "contribution": matches(CONTRIBUTION, document.texts),
    }


def matches(pattern: str, texts: Sequence[str]) -> np.ndarray:
    search = re.compile(pattern, re.IGNORECASE).search
    return np.array([search(text) is not None for text in texts], float)

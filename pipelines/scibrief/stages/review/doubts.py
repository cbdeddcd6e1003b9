"""Why a blurb needs an editor, and how badly."""

import re
from typing import NamedTuple

from scibrief.records import Blurb
from scibrief.stages.summarize.edits import EDIT_OUTDATED

# Worst first: an editor's work is out of print, nothing is printed, or what is printed may be false.
# Then the fallbacks, which are true but dull. Without an abstract an editor must fetch the paper.
_DOUBTS = {
    EDIT_OUTDATED: "the article has changed since an editor wrote its blurb",
    "failed": "no blurb was written",
    "dropped_negation": "the blurb may have lost a negation of the abstract",
    "dropped_hedge": "the blurb may claim more than the abstract does",
    "fallback": "the model's blurb was refused, and this is a sentence of the abstract",
    "truncated": "part of the article was not read",
    "skipped": "no blurb was written",
}
_RANKS = {doubt: rank for rank, doubt in enumerate(_DOUBTS)}
# The guard's detail is its complaint, a colon and the hypothesis. Terms within quotes can hold colons.
_REJECTION = re.compile(r'((?:"[^"]*+"|[^":])*?)(?: in)?: (.*)', re.DOTALL)


class Explanation(NamedTuple):
    reason: str  # in words
    rejected: str  # the candidate that the guard refused


def doubts_of(blurb: Blurb) -> list[str]:
    """Worst first. None for a blurb that an editor has settled."""
    if blurb.status == "edited":
        return []
    return [doubt for doubt in _DOUBTS if doubt == blurb.status or doubt in blurb.flags]


def rank_of(blurb: Blurb) -> tuple[int, ...]:
    """Lower is worse. Of two with the same worst doubt, the one with more comes first."""
    return (*map(_RANKS.__getitem__, doubts_of(blurb)), len(_RANKS))


def explain(blurb: Blurb) -> Explanation:
    detail, rejected = blurb.detail or "", ""
    if blurb.status == "fallback" and (parts := _REJECTION.fullmatch(detail)):
        detail, rejected = parts.groups()
    reasons = [
        f"{blurb.reason or doubt}: {_DOUBTS[doubt]}{f' ({detail})' if detail else ''}."
        if doubt == blurb.status
        else f"{doubt}: {_DOUBTS[doubt]}."
        for doubt in doubts_of(blurb)
    ]
    return Explanation(" ".join(reasons) or blurb.status, rejected)

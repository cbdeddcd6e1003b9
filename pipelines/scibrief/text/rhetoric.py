"""What a sentence of an abstract does, going by its cue words: set the scene, or state the work."""

import re
from itertools import chain

from scibrief.text.sentences import sentence_spans

CONTRIBUTION = re.compile(
    r"\b(?:[Hh]ere(?:in)?|[Tt]h(?:is|e present) (?:study|work|paper|article|[Rr]eview)"
    r"|[Ww]e (?:\w+ )?(?:propose|present|introduce|report|develop|describe|design)\w*"
    r"|(?:is|are|was|were) (?:\w+ly )?(?:reported|presented|proposed|developed|described|introduced))\b"
)
FINDING = re.compile(
    r"\b(?:show(?:s|ed|n)?|demonstrate[sd]?|f(?:ind|ound)|reveal(?:s|ed)?|discover(?:ed)?|identif(?:y|ied)"
    r"|achiev(?:es?|ed)|exhibit(?:s|ed)?|enabl(?:es?|ed)|reach(?:es|ed)?|deliver(?:s|ed)?)\b"
)
BACKGROUND = re.compile(
    r"\b(?:[Rr]ecent(?:ly)?|remains?|unknown|unclear|poorly|challeng\w+|attention|widely|[Pp]revious(?:ly)?"
    r"|ha(?:s|ve) (?:long )?been|important|[Ee]xisting|considered|often|usually|typically)\b"
)
PROCEDURE = re.compile(
    r"\b(?:aim(?:s|ed)?|purpose|objective|investigat\w+|examined|evaluated|studied"
    r"|performed|analy[sz]ed?|conducted)\b"
)
_OWN_WORK = re.compile(
    rf"{CONTRIBUTION.pattern}|\b(?:[Ww]e|[Oo]ur|was|were)\b"
    r"|\b[Tt]h(?:is|e present|e current) (?:\w+ )?"
    r"(?i:contribution|research|report|perspective|(?:mini-?)?review)\b"
    r"|\b(?:is|are) (?:\w+ly )?(?:investigated|studied|examined|explored|demonstrated|synthesi[sz]ed|prepared"
    r"|designed|fabricated|discussed|reviewed|summari[sz]ed|analy[sz]ed|evaluated|shown)\b"
)
_PROSPECTS = re.compile(
    rf"{BACKGROUND.pattern}|\b(?:promising|emerg(?:ed|ing)|crucial|critical|essential|vital|urgent|attractive"
    r"|global|interest|hinder\w*|However)\b"
)
_LONGEST_BACKGROUND = 0.6  # as a share of the abstract; a later cue opens a conclusion


def background_end(abstract: str) -> int:
    """Where the abstract turns from the field to its own work. 0 if it starts there, or gives no cue."""
    early = [span for span in sentence_spans(abstract) if span[0] <= _LONGEST_BACKGROUND * len(abstract)]
    own_work = (start for start, end in early if _OWN_WORK.search(abstract, start, end))
    after_prospects = (start for start, end in early if not _PROSPECTS.search(abstract, start, end))
    return next(chain(own_work, after_prospects), 0)

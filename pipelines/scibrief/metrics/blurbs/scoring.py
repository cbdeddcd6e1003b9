"""The statistics of one blurb. Everything in a report is an aggregate of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scibrief.guard.support import Evidence
from scibrief.metrics.overlap import copies_sentence, novel_share, overlap, words_of
from scibrief.metrics.rouge import Rouge, rouge, rouge_1, stems
from scibrief.records import Article, Blurb, BrokenRecord, Status
from scibrief.summarizers.method import Draft
from scibrief.summarizers.registry import load_summarizer
from scibrief.text.cleaning import clean_text
from scibrief.text.sentences import split_sentences

MAX_REFERENCE_WORDS = 500  # a longer one is no blurb, and ROUGE-L is quadratic

LEAD, TITLE, ORACLE, REFERENCE = "Lead-2", "Title", "Oracle sentence", "First reference"
YARDSTICKS = (LEAD, TITLE, ORACLE, REFERENCE)

ROUGE = Rouge._fields
NOVEL = {n: f"novel_{n}grams" for n in range(1, 5)}
STYLE = ("words", "sentences", *NOVEL.values(), "lead_overlap", "title_overlap", "copies_sentence")
TROUBLE = ("unsupported_names", "unsupported_terms", "fallback", "failed")
UNGUARDED = tuple(f"unguarded_{name}" for name in ROUGE)  # of the first choice, as with --guard off
MEASURES = (*ROUGE, *UNGUARDED, *STYLE, *TROUBLE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """What one system wrote for one article."""

    summary: str
    status: Status = "ok"
    reason: str | None = None
    detail: str | None = None
    draft: str | None = None  # the model's first choice, where that is not the summary
    unsupported: Sequence[str] = ()  # in the first choice
    scores: Mapping[str, float | None]  # every one of MEASURES; None where it is undefined


class Exclusion(NamedTuple):
    reason: str
    detail: str


def find_exclusion(record: Article | BrokenRecord) -> Exclusion | None:
    """Why the record cannot be scored, if so."""
    if isinstance(record, BrokenRecord):
        return Exclusion(record.reason, record.detail)
    # What one summarizer skips, such as an abstract of "N/A", all do. That is no model's failure.
    [blurb] = load_summarizer("lead-2").summarize([record])
    if blurb.status == "skipped":
        return Exclusion(str(blurb.reason), str(blurb.detail))
    if not any(map(clean_text, record.reference_summaries)):
        return Exclusion("missing_reference", "the record has no reference summary")
    if not usable_references(record):
        rule = f"1 to {MAX_REFERENCE_WORDS} words of Latin letters or digits"
        return Exclusion("unusable_reference", f"no reference summary has {rule}")
    return None


def usable_references(article: Article) -> list[str]:
    references = map(clean_text, article.reference_summaries)
    return [reference for reference in references if 0 < len(stems(reference)) <= MAX_REFERENCE_WORDS]


def failure(reason: str | None, detail: str | None) -> Outcome:
    """A blurb that was not written scores zero, so that failing on hard articles never raises a mean."""
    scores = (
        dict.fromkeys(MEASURES) | dict.fromkeys(ROUGE + UNGUARDED, 0.0) | {"fallback": 0.0, "failed": 100.0}
    )
    return Outcome(summary="", status="failed", reason=reason, detail=detail, scores=scores)


class ArticleScorer:
    """Scores any text against an article that `find_exclusion` has passed."""

    def __init__(self, article: Article) -> None:
        self._title, abstract = clean_text(article.title), clean_text(article.abstract)
        self._references = usable_references(article)
        self._sentences = split_sentences(abstract)
        self._lead = " ".join(self._sentences[:2])
        self._title_words, self._abstract_words = words_of(self._title), words_of(abstract)
        self._evidence = Evidence(f"{self._title} . {abstract}")

    def score_blurb(self, blurb: Blurb, draft: Draft | None) -> Outcome:
        if not blurb.summary:
            return failure(blurb.reason, blurb.detail)
        summary = clean_text(blurb.summary)
        first_choice = clean_text(draft.candidates[0]) if draft and draft.candidates else summary
        unsupported, scores = self._measure(summary, first_choice)
        scores |= zip(UNGUARDED, rouge(first_choice, self._references), strict=True)
        return Outcome(
            summary=blurb.summary,
            status=blurb.status,
            reason=blurb.reason,
            detail=blurb.detail,
            draft=None if first_choice == summary else first_choice,
            unsupported=unsupported,
            scores=scores | {"fallback": 100.0 * (blurb.status == "fallback"), "failed": 0.0},
        )

    def score_yardsticks(self) -> list[Outcome]:
        """One outcome for each of YARDSTICKS. No guard and no length setting touches them."""
        oracle = max(self._sentences, key=lambda sentence: rouge_1(sentence, self._references), default="")
        outcomes = []
        for name, text in zip(
            YARDSTICKS, [self._lead, self._title, oracle, self._references[0]], strict=True
        ):
            unsupported, scores = self._measure(text, text)
            if name == REFERENCE:  # it shows how people write; against itself it would only score 100
                scores |= dict.fromkeys(ROUGE)
            outcomes.append(Outcome(summary=text, unsupported=unsupported, scores=scores))
        return outcomes

    def _measure(self, summary: str, first_choice: str) -> tuple[list[str], dict[str, float | None]]:
        scores: dict[str, float | None] = dict.fromkeys(MEASURES) | rouge(summary, self._references)._asdict()
        if not summary:
            return [], scores
        words, unsupported = words_of(summary), self._evidence.unsupported(first_choice)
        article = [self._title_words, self._abstract_words]
        scores |= {name: novel_share(words, article, n) for n, name in NOVEL.items()}
        scores |= {
            "words": len(summary.split()),
            "sentences": len(split_sentences(summary)),
            "lead_overlap": overlap(words, words_of(self._lead)),
            "title_overlap": overlap(words, self._title_words),
            "copies_sentence": 100.0 * copies_sentence(summary, self._sentences),
            "unsupported_names": 100.0 * any(kind == "name" for _, kind in unsupported),
            "unsupported_terms": 100.0 * bool(unsupported),
        }
        return [term for term, _ in unsupported], scores

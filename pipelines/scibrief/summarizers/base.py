"""The one object that batch jobs, endpoints and evaluation call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scibrief.guard.editor import Editor, Rejection
from scibrief.guard.prose import is_title
from scibrief.identity import input_hash
from scibrief.records import Article, Blurb
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.text.cleaning import plain, tidy
from scibrief.text.marked import MarkedText
from scibrief.text.sentences import count_words, sentence_spans

_MAX_CHARS = {"title": 1_000, "abstract": 20_000}
_MAX_EXCERPT_CHARS = 1_500  # only an abstract without sentence breaks reaches it
_MAX_DETAIL_CHARS = 1_000
_MAX_CHARS_A_WORD = 12  # so that text without spaces does not count as short
_NO_ABSTRACT = re.compile(
    r"[\W_]*+(?:n/?a|none|null|nan|abstract|no abstract(?: is)?(?: available)?"
    r"|(?:abstract )?(?:not |un)available)?\W*+",
    re.IGNORECASE,
)

Outcome = tuple[Blurb, Draft | None]


@dataclass(frozen=True, slots=True)
class _Prepared:
    """An article on its way through the method."""

    blurb: Blurb  # all but the summary
    title: MarkedText
    abstract: MarkedText
    cleaned: Article


class Summarizer:
    """Adds to a method all that methods share: cleaning, isolation of failures, guard and fallback."""

    def __init__(
        self, method: Method, settings: SummarySettings, name: str, version: str, fingerprint: str = ""
    ) -> None:
        self.method, self.settings, self.name, self.version = method, settings, name, version
        self.fingerprint = fingerprint  # the part of the version that settings do not change

    def summarize(self, articles: Sequence[Article]) -> list[Blurb]:
        """One blurb for each article, in order. A bad article gives a `failed` blurb, never an exception."""
        return [blurb for blurb, _ in self.summarize_with_drafts(articles)]

    def summarize_with_drafts(self, articles: Sequence[Article]) -> list[Outcome]:
        """Also gives the method's raw output, or None where the method did not run or failed."""
        entries = [self._admit(article) for article in articles]
        outcomes = iter(self._run([entry for entry in entries if isinstance(entry, _Prepared)]))
        return [next(outcomes) if isinstance(entry, _Prepared) else (entry, None) for entry in entries]

    def _admit(self, article: Article) -> _Prepared | Blurb:
        """The article made ready for the method, or its blurb if it needs no method."""
        blurb = self._blank(article)
        try:
            prepared = _prepare(article, blurb)
        except (AttributeError, TypeError, ValueError) as error:
            return _failed(blurb, "invalid_record", str(error))
        blurb, abstract = prepared.blurb, prepared.cleaned.abstract
        if _NO_ABSTRACT.fullmatch(abstract):
            return replace(
                blurb, status="skipped", reason="missing_abstract", detail="the record has no abstract"
            )
        if is_title(abstract, prepared.cleaned.title):
            return _only_the_title(blurb)
        if self._is_short(abstract):
            return replace(_with_summary(blurb, prepared.abstract), reason="short_abstract")
        return prepared

    def _blank(self, article: object) -> Blurb:
        blurb = Blurb(id="", status="ok", model=self.name, model_version=self.version)
        if not isinstance(article, Article):
            return blurb
        title = article.title if isinstance(article.title, str) else ""
        return replace(blurb, id=article.id, doi=article.doi, title=title, source=article.source)

    def _is_short(self, abstract: str) -> bool:
        return (
            len(abstract) <= _MAX_CHARS_A_WORD * self.settings.words
            and count_words(abstract) <= self.settings.words
            and len(sentence_spans(abstract)) <= self.settings.sentences
        )

    def _run(self, batch: list[_Prepared]) -> list[Outcome]:
        """Halves a batch that throws, until the article at fault stands alone."""
        if not batch:
            return []
        try:
            drafts = self.method.draft([entry.cleaned for entry in batch])
            editors = [self._editor(entry) for entry in batch]
            blurbs = [self._finish(*parts) for parts in zip(batch, editors, drafts, strict=True)]
            for index, second in self._second_tries(batch, editors, blurbs).items():
                both = replace(drafts[index], candidates=[*drafts[index].candidates, *second.candidates])
                blurbs[index] = self._finish(batch[index], editors[index], both)
            return list(zip(blurbs, drafts, strict=True))
        except Exception as error:
            if len(batch) == 1:
                return [(_failed(batch[0].blurb, "model_error", f"{type(error).__name__}: {error}"), None)]
        # Retried outside the handler, whose traceback would keep the failed batch's tensors alive.
        middle = len(batch) // 2
        return self._run(batch[:middle]) + self._run(batch[middle:])

    def _editor(self, entry: _Prepared) -> Editor:
        return Editor(entry.title, entry.abstract, self.settings.words, self.settings.sentences)

    def _second_tries(
        self, batch: list[_Prepared], editors: list[Editor], blurbs: list[Blurb]
    ) -> dict[int, Draft]:
        """Where the model wrote only background, or nothing fit to print, the background is hidden.

        For the other articles, hiding the background makes worse blurbs.
        """
        if not self.settings.guard or self.method.verbatim:
            return {}
        shortened = {}
        for index, (entry, editor, blurb) in enumerate(zip(batch, editors, blurbs, strict=True)):
            is_poor = blurb.status == "fallback" or editor.focus.is_background(blurb.summary)
            if is_poor and editor.focus.own_work != entry.cleaned.abstract:
                shortened[index] = replace(entry.cleaned, abstract=editor.focus.own_work)
        seconds = self.method.draft(list(shortened.values())) if shortened else []
        return dict(zip(shortened, seconds, strict=True))

    def _finish(self, entry: _Prepared, editor: Editor, draft: Draft) -> Blurb:
        blurb = _flagged(entry.blurb, "truncated") if draft.truncated else entry.blurb
        first = tidy(next(iter(draft.candidates), ""))
        verbatim = self.method.verbatim
        if verbatim and first and not is_title(first, entry.cleaned.title):
            return _with_excerpt(blurb, editor.spelling.restore(first))
        if first and not verbatim and not self.settings.guard:
            # The raw text takes the article's markup only where that moves no character.
            restored = editor.spelling.restore(first)
            marks = restored.marks if len(restored.text) == len(first) else ()
            return _with_summary(blurb, MarkedText(first, marks))
        choice = editor.choose(draft.candidates)
        if not isinstance(choice, Rejection):
            return _flagged(_with_summary(blurb, choice.blurb), *choice.flags)
        if not (sentence := editor.best_sentence()):
            return _only_the_title(blurb)
        blurb = replace(
            blurb, status="fallback", reason=choice.reason, detail=choice.detail[:_MAX_DETAIL_CHARS]
        )
        return _with_excerpt(blurb, sentence)


def _prepare(article: Article, blurb: Blurb) -> _Prepared:
    if not isinstance(article, Article):
        raise TypeError(f"expected an Article, not {type(article).__name__}")
    (title, title_cut), (abstract, abstract_cut) = _bounded(article, "title"), _bounded(article, "abstract")
    blurb = replace(
        blurb, input_hash=input_hash(article), flags=("truncated",) if title_cut or abstract_cut else ()
    )
    cleaned = replace(article, title=plain(title.text), abstract=plain(abstract.text), spans=())
    return _Prepared(blurb, title, abstract, cleaned)


def _bounded(article: Article, field: Literal["title", "abstract"]) -> tuple[MarkedText, bool]:
    """The field fit to print, and whether it was cut."""
    text = getattr(article, field)
    if not isinstance(text, str | None):
        raise TypeError(f"{field} must be text, not {type(text).__name__}")
    text, limit = text or "", _MAX_CHARS[field]
    marked = MarkedText.tidied(text[:limit], [span for span in article.spans if span.field == field])
    if len(text) <= limit:
        return marked, False
    whole_sentences = sentence_spans(marked.text)[:-1]
    return (marked.excerpt(0, whole_sentences[-1][1]) if whole_sentences else marked), True


def _with_summary(blurb: Blurb, summary: MarkedText) -> Blurb:
    return replace(blurb, summary=summary.text, summary_html=summary.to_html())


def _with_excerpt(blurb: Blurb, excerpt: MarkedText) -> Blurb:
    if len(excerpt.text) > _MAX_EXCERPT_CHARS:
        words = excerpt.text[:_MAX_EXCERPT_CHARS].rsplit(" ", 1)[0]
        excerpt = MarkedText.joined([excerpt.excerpt(0, len(words)), MarkedText("…")])
        blurb = _flagged(blurb, "truncated")
    return _with_summary(blurb, excerpt)


def _flagged(blurb: Blurb, *flags: str) -> Blurb:
    return replace(blurb, flags=tuple(sorted({*blurb.flags, *flags}))) if flags else blurb


def _only_the_title(blurb: Blurb) -> Blurb:
    return replace(
        blurb, status="skipped", reason="abstract_is_title", detail="the abstract only repeats the title"
    )


def _failed(blurb: Blurb, reason: str, detail: str) -> Blurb:
    return replace(blurb, status="failed", reason=reason, detail=tidy(detail[:_MAX_DETAIL_CHARS]))

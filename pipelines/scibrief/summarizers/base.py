"""The one object that batch jobs, endpoints and evaluation call."""

import html
from collections.abc import Sequence
from dataclasses import replace

from scibrief.identity import input_hash
from scibrief.records import Article, Blurb
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.text.cleaning import clean_text


class Summarizer:
    def __init__(self, method: Method, settings: SummarySettings, name: str, version: str) -> None:
        self.method, self.settings, self.name, self.version = method, settings, name, version

    def summarize(self, articles: Sequence[Article]) -> list[Blurb]:
        return [blurb for blurb, _ in self.summarize_with_drafts(articles)]

    def summarize_with_drafts(self, articles: Sequence[Article]) -> list[tuple[Blurb, Draft | None]]:
        return [self._one(article) for article in articles]

    def _one(self, article: Article) -> tuple[Blurb, Draft | None]:
        blurb = Blurb(
            id=article.id,
            doi=article.doi,
            title=article.title,
            status="ok",
            model=self.name,
            model_version=self.version,
            input_hash=input_hash(article),
            source=article.source,
        )
        cleaned = replace(article, title=clean_text(article.title), abstract=clean_text(article.abstract))
        if not cleaned.abstract:
            return replace(blurb, status="skipped", reason="missing_abstract"), None
        try:
            [draft] = self.method.draft([cleaned])
        except Exception as error:
            return replace(blurb, status="failed", reason="model_error", detail=repr(error)), None
        return replace(
            blurb, summary=draft.candidates[0], summary_html=html.escape(draft.candidates[0])
        ), draft

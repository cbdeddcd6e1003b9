"""The one object that batch jobs, endpoints and evaluation call."""

from collections.abc import Sequence

from scibrief.records import Article, Blurb
from scibrief.summarizers.method import Draft, Method, SummarySettings


class Summarizer:
    def __init__(self, method: Method, settings: SummarySettings, name: str, version: str) -> None:
        self.method, self.settings, self.name, self.version = method, settings, name, version

    def summarize(self, articles: Sequence[Article]) -> list[Blurb]:
        return [blurb for blurb, _ in self.summarize_with_drafts(articles)]

    def summarize_with_drafts(self, articles: Sequence[Article]) -> list[tuple[Blurb, Draft | None]]:
        raise NotImplementedError

"""The Lead-2 baseline."""

from collections.abc import Sequence

from scibrief.records import Article
from scibrief.summarizers.method import Draft, Method
from scibrief.text.sentences import sentence_spans


class Lead(Method):
    """The abstract's first two sentences, however long; its first alone if only one is allowed."""

    verbatim = True

    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        return [Draft([self._opening(article.abstract)]) for article in articles]

    def _opening(self, abstract: str) -> str:
        _, end = sentence_spans(abstract)[: min(self.settings.sentences, 2)][-1]
        return abstract[:end]

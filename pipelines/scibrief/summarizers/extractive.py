"""What the methods that rank the abstract's sentences share."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

from scibrief.guard.prose import is_title
from scibrief.records import Article
from scibrief.summarizers.method import Draft, Method
from scibrief.text.sentences import count_words, split_sentences

_MAX_SENTENCES = 200  # ranking them is quadratic


class ExtractiveMethod(Method):
    """The best sentences in the abstract's order, until there are enough words or sentences."""

    verbatim = True

    @abstractmethod
    def rank(self, sentences: Sequence[str]) -> Iterable[int]:
        """The sentences' places, best first."""

    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        return [self._extract(article) for article in articles]

    def _extract(self, article: Article) -> Draft:
        sentences = [text for text in split_sentences(article.abstract) if not is_title(text, article.title)]
        chosen: list[int] = []
        words = 0
        for place in self.rank(sentences[:_MAX_SENTENCES]) if sentences else ():
            chosen.append(place)
            words += count_words(sentences[place])
            if len(chosen) == self.settings.sentences or words >= self.settings.words:
                break
        summary = " ".join(sentences[place] for place in sorted(chosen))
        return Draft([summary], truncated=len(sentences) > _MAX_SENTENCES)

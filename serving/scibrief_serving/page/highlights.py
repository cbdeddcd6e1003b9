"""What the page shows: an article with its blurb's chemical names marked, or a paper as sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from scibrief.linkage.document import sentences_of
from scibrief.records import Article, Paper
from scibrief.text.cleaning import fold
from scibrief.text.marked import MarkedText
from scibrief.text.names import find_names
from scibrief.text.nomenclature import is_name_word
from scibrief_serving.models import read_article, read_paper
from scibrief_serving.schemas import ArticleInput, PaperInput


def article_view(given: ArticleInput, summary: str) -> dict[str, Any]:
    """`title` and `abstract` are escaped HTML."""
    article = read_article(given)
    if not isinstance(article, Article):
        return {"title": "", "abstract": "", "names": []}
    names = list({fold(name.text): name.text for name in find_names(summary)}.values())
    return {
        "title": _html(article, "title", names),
        "abstract": _html(article, "abstract", names),
        "names": names,
    }


def _html(article: Article, field: Literal["title", "abstract"], names: Sequence[str]) -> str:
    source = MarkedText.tidied(
        getattr(article, field), [span for span in article.spans if span.field == field]
    )
    pieces, reached = [], 0
    for start, end in _places(fold(source.text), names):
        pieces += [source.excerpt(reached, start).to_html(), "<mark>"]
        pieces += [source.excerpt(start, end).to_html(), "</mark>"]
        reached = end
    return "".join([*pieces, source.excerpt(reached, len(source.text)).to_html()])


def _places(text: str, names: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Of whole names only: CO is not in CO2, nor in Co. But "Ethanol" is ethanol."""
    patterns = [
        f"(?i:{re.escape(name)})" if all(map(is_name_word, name.split())) else re.escape(name)
        for name in sorted(map(fold, names), key=len, reverse=True)
    ]
    if patterns:
        yield from (found.span() for found in re.finditer(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", text))


def paper_view(given: PaperInput) -> list[dict[str, Any]]:
    paper = read_paper(given)
    sentences = sentences_of(paper) if isinstance(paper, Paper) else ()
    return [{"id": sentence.id, "text": sentence.text} for sentence in sentences]

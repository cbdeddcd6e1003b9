"""A paper as a page, with each sentence shaded by how often it is cited."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from scibrief.linkage.document import sentences_of
from scibrief.metrics.page import render_page
from scibrief.records import Citance, Paper, Sentence

_SHADES = 4

_Row = Mapping[str, Any]


class _Linked(NamedTuple):
    citance: Citance
    link: _Row


class _Line(NamedTuple):
    sentence: Sentence
    cited_by: list[_Linked]
    shade: int  # 0 for a sentence that nobody cites


class IndexEntry(NamedTuple):
    file: str
    title: str
    id: str
    citances: int
    cited_sentences: int


class PaperView:
    def __init__(self, paper: Paper, links: Sequence[_Row], digest: _Row) -> None:
        self._paper, self._digest = paper, digest
        self._linked = [_Linked(*pair) for pair in zip(paper.citances, links, strict=True)]
        self._by_sentence: dict[int, list[_Linked]] = defaultdict(list)
        for linked in self._linked:
            for sentence_id in linked.link["sentence_ids"]:
                self._by_sentence[sentence_id].append(linked)

    def entry(self, file: str) -> IndexEntry:
        paper = self._paper
        return IndexEntry(file, paper.title or paper.id, paper.id, len(self._linked), len(self._by_sentence))

    def page(self, linker: str) -> str:
        most = max(map(len, self._by_sentence.values()), default=0)
        lines = []
        for sentence in sentences_of(self._paper):
            cited_by = self._by_sentence.get(sentence.id, [])
            lines.append(_Line(sentence, cited_by, _shade(len(cited_by), most)))
        texts = {line.sentence.id: line.sentence.text for line in lines}
        digest = zip(self._digest["sentence_ids"], self._digest["facets"], strict=True)
        return render_page(
            "paper.html",
            paper=self._paper,
            linker=linker,
            sections=[(name, list(run)) for name, run in groupby(lines, lambda line: line.sentence.section)],
            most=most,
            citing_papers=len({one.citing_paper_id for one in self._paper.citances} - {None}),
            facets=Counter(facet for linked in self._linked for facet in linked.link["facets"]).most_common(),
            digest=[(id, facet, texts[id]) for id, facet in digest],
            unlinked=[linked for linked in self._linked if not linked.link["sentence_ids"]],
        )


def index_page(entries: Sequence[IndexEntry], linker: str) -> str:
    return render_page("papers.html", entries=sorted(entries, key=lambda one: -one.citances), linker=linker)


def _shade(count: int, most: int) -> int:
    """Equal steps up to the most cited sentence. In a paper that is seldom cited, a step is one citance."""
    return math.ceil(count * _SHADES / max(most, _SHADES))

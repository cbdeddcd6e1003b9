"""Sums over any number of articles. Two tallies add up to that of all their articles, in the same room."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from scibrief.metrics.corpus.copying import count_novel_names, fragment_lengths, theta_of_words
from scibrief.metrics.corpus.vocabulary import Vocabulary
from scibrief.metrics.corpus.words import Words
from scibrief.records import Article, BrokenRecord
from scibrief.summarizers.registry import load_summarizer

MAX_CHARS, MAX_SUMMARIES = 100_000, 100
T80 = 0.8
SHARE_EDGES = [step / 20 for step in range(21)]
DENSITY_EDGES = [round(2 ** (step / 3), 3) for step in range(-6, 22)]  # from 0.25 to 128

_EXAMPLES = 100
_PLACEHOLDER_CHARS = 50  # an abstract that is longer than its title by this is neither "N/A" nor the title


class LeftOut(NamedTuple):
    order: tuple[int, int]
    id: str
    source: str
    reason: str
    detail: str


class Tally:
    def __init__(self, records: Iterable[tuple[tuple[int, int], Article | BrokenRecord]] = ()) -> None:
        """Each record comes with its place in the input."""
        self.counts: Counter[str] = Counter()
        self.sums: defaultdict[str, float] = defaultdict(float)  # over pairs
        self.theta = np.zeros(len(SHARE_EDGES) - 1, np.int64)
        self.fragments = np.zeros((len(SHARE_EDGES) - 1, len(DENSITY_EDGES) - 1), np.int64)
        self.reasons: Counter[str] = Counter()
        self.first_left_out: list[LeftOut] = []
        words: Counter[str] = Counter()
        for order, record in records:
            if fault := _fault(record):
                self.reasons[fault[0]] += 1
                self._keep_first([LeftOut(order, record.id, str(record.source), *fault)])
            elif isinstance(record, Article):
                words.update(self._count_article(record))
        self.vocabulary = Vocabulary(words)

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        for name, value in other.sums.items():
            self.sums[name] += value
        self.theta += other.theta
        self.fragments += other.fragments
        self.reasons += other.reasons
        self._keep_first(other.first_left_out)
        self.vocabulary.add(other.vocabulary)

    @property
    def records(self) -> int:
        return self.counts["abstract"] + self.reasons.total()

    def _keep_first(self, left_out: list[LeftOut]) -> None:
        self.first_left_out = sorted(self.first_left_out + left_out)[:_EXAMPLES]

    def _count_article(self, article: Article) -> Iterable[str]:
        """Gives all its words."""
        title, sentences = Words.of(article.title), Words.by_sentence(article.abstract)
        abstract = Words(*(list(chain(*parts)) for parts in zip(Words.of(""), *sentences, strict=True)))
        summaries = [words for words in map(Words.of, article.reference_summaries) if words.all]
        self.counts["without_summary"] += not summaries
        self._count_text("abstract", abstract)
        if title.all:
            self._count_text("title", title)
        for summary in summaries:
            self._count_text("summary", summary)
            self._count_copying(summary, title, abstract, theta_of_words(sentences, summary))
            novel = count_novel_names(summary, f"{article.title} {article.abstract}")
            self.counts.update({"one_novel_name": novel >= 1, "three_novel_names": novel >= 3})
        return chain.from_iterable(text.all for text in (title, abstract, *summaries))

    def _count_text(self, field: str, words: Words) -> None:
        self.counts[field] += 1
        self.counts[f"{field}_words"] += len(words.all)
        self.counts[f"{field}_name_words"] += len(words.all) - len(words.ordinary)

    def _count_copying(self, summary: Words, title: Words, abstract: Words, theta: float) -> None:
        length, fragments = len(summary.all), fragment_lengths(summary.all, [title.all, abstract.all])
        coverage, density = sum(fragments) / length, sum(size**2 for size in fragments) / length
        self.sums["compression"] += (len(title.all) + len(abstract.all)) / length
        self.sums["coverage"] += coverage
        self.sums["density"] += density
        self.sums["theta"] += theta
        self.counts["t80_pairs"] += theta < T80
        self.theta[_bin(SHARE_EDGES, theta)] += 1
        self.fragments[_bin(SHARE_EDGES, coverage), _bin(DENSITY_EDGES, density)] += 1


def _fault(record: Article | BrokenRecord) -> tuple[str, str] | None:
    """The reason and the detail, if the record is not counted."""
    if isinstance(record, BrokenRecord):
        return record.reason, record.detail
    texts = [record.title, record.abstract, *record.reference_summaries]
    if sum(map(len, texts)) > MAX_CHARS or len(record.reference_summaries) > MAX_SUMMARIES:
        return (
            "oversized_record",
            f"the record has over {MAX_CHARS:,} characters or {MAX_SUMMARIES} summaries",
        )
    if len(record.abstract) < len(record.title) + _PLACEHOLDER_CHARS:
        [blurb] = load_summarizer("lead-2").summarize([record])
        if blurb.status == "skipped":
            return str(blurb.reason), str(blurb.detail)
    return None


def _bin(edges: Sequence[float], value: float) -> int:
    """The first and the last bin take what lies beyond them."""
    return bisect_right(edges, value, 1, len(edges) - 1) - 1

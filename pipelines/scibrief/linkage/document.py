"""A paper as the methods see it. Training, jobs and endpoints all prepare text here."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from scibrief.linkage.words import MAX_UNKNOWN_SHARE, content_words, unknown_share
from scibrief.records import Paper, Sentence
from scibrief.text.cleaning import clean_text, tidy
from scibrief.text.sentences import split_sentences

MAX_READ_CHARS = 4000  # of one sentence or citance

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")


def prepare_text(text: str) -> str:
    """NFKC, since text from PDFs is full of ligatures."""
    return clean_text(unicodedata.normalize("NFKC", text[:MAX_READ_CHARS]))[:MAX_READ_CHARS]


def sentences_of(paper: Paper) -> Sequence[Sentence]:
    if paper.sentences:
        return paper.sentences
    texts = [text for part in _PARAGRAPH_BREAK.split(paper.text) for text in split_sentences(tidy(part))]
    return [Sentence(id=number, text=text) for number, text in enumerate(texts)]


class Document:
    """A sentence's place is its index here. Every array has one entry for each place."""

    def __init__(self, sentences: Sequence[Sentence], title: str = "") -> None:
        self.sentences = sentences
        self.title = prepare_text(title)
        self.texts = [prepare_text(sentence.text) for sentence in sentences]

    @classmethod
    def of(cls, paper: Paper) -> "Document":
        return cls(sentences_of(paper), paper.title)

    def __len__(self) -> int:
        return len(self.sentences)

    def places_of(self, sentence_ids: Sequence[int]) -> list[int]:
        """Without the ids that the paper lacks."""
        return [self._places[id] for id in dict.fromkeys(sentence_ids) if id in self._places]

    @cached_property
    def _places(self) -> dict[int, int]:
        return {sentence.id: place for place, sentence in enumerate(self.sentences)}

    @cached_property
    def words(self) -> list[list[str]]:
        return [content_words(text) for text in self.texts]

    @cached_property
    def unknown_shares(self) -> np.ndarray:
        return np.array([unknown_share(text) for text in self.texts])

    @cached_property
    def candidates(self) -> np.ndarray:
        """True where the dictionary filter lets a sentence pass. It spares a paper that is not in English."""
        passes = self.unknown_shares < MAX_UNKNOWN_SHARE
        return passes if passes.mean() >= 0.25 else np.array([bool(words) for words in self.words])

    @cached_property
    def sections(self) -> list[range]:
        """The runs of places that share a heading."""
        runs, start = [], 0
        for _, run in groupby(sentence.section for sentence in self.sentences):
            runs.append(range(start, start := start + sum(1 for _ in run)))
        return runs

    @cached_property
    def section_words(self) -> list[list[str]]:
        return [[word for place in run for word in self.words[place]] for run in self.sections]

    @cached_property
    def section_numbers(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sections)), [len(run) for run in self.sections])

    @cached_property
    def places_in_section(self) -> np.ndarray:
        return np.concatenate([np.arange(len(run)) for run in self.sections])

    @cached_property
    def section_lengths(self) -> np.ndarray:
        return np.array([len(run) for run in self.sections])[self.section_numbers]

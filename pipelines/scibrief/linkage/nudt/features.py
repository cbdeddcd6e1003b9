"""The forests' six features and the language model's score, for all pairs of a paper at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from scibrief.linkage.document import Document
from scibrief.linkage.nudt.settings import FeatureSettings
from scibrief.linkage.nudt.topics import topic_cosine
from scibrief.linkage.nudt.vectors import WordVectors, unit_rows
from scibrief.linkage.pairs import Pairs
from scibrief.linkage.rankers import bm25, count_words, jaccard, number_words, tfidf_cosine
from scibrief.linkage.words import content_words

COLUMNS = ("jaccard", "bm25", "vsm", "section", "alignment", "vectors", "elm")
FOREST_COLUMNS = slice(0, 6)

_LEAST_SECTION_COSINE = 0.01  # its logarithm must exist


@dataclass(frozen=True)
class NudtFeatures:
    vectors: WordVectors
    topics: Pipeline
    settings: FeatureSettings

    def __call__(self, document: Document, citances: Sequence[str]) -> Pairs:
        """Each citance with each candidate, unless it shares no word with any."""
        queries, sentences = [content_words(text) for text in citances], document.words
        by_section = topic_cosine(self.topics, self.vectors.numbers, queries, document.section_words)
        section = by_section[:, document.section_numbers]

        asked, present = number_words(queries), number_words(sentences)
        in_queries, in_sentences = count_words(queries, asked), count_words(sentences, present)
        # f(w, d), [sentences, asked words]
        support = in_sentences @ self.vectors.similarities([*present], [*asked])
        totals = in_sentences @ self.vectors.masses_of([*present])
        mu = self.settings.smoothing
        probabilities = (support + mu * self.vectors.probabilities_of([*asked])) / (totals[:, None] + mu)

        columns = {
            "jaccard": jaccard(queries, sentences),
            "bm25": bm25(queries, sentences, self.settings.idf),
            "vsm": tfidf_cosine(queries, sentences),
            "section": section,
            "alignment": in_queries @ support.T / np.maximum(in_sentences.sum(axis=1), 1),
            "vectors": unit_rows(self.vectors.summed(queries)) @ unit_rows(self.vectors.summed(sentences)).T,
            "elm": in_queries @ np.log(probabilities).T + np.log(np.maximum(section, _LEAST_SECTION_COSINE)),
        }
        is_matched = ((columns["vsm"] > 0) & document.candidates).any(axis=1, keepdims=True)
        features = np.stack([columns[name] for name in COLUMNS], axis=-1, dtype=np.float32)
        return Pairs.where(is_matched & document.candidates, features)

"""The topic space, LSI or LDA, in which a citance is compared with a section."""

from collections.abc import Mapping

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import Pipeline, make_pipeline

from scibrief.linkage.nudt.settings import TopicSettings
from scibrief.linkage.nudt.vectors import unit_rows
from scibrief.linkage.rankers import Words, count_words


def train_topics(
    sections: Words, vocabulary: Mapping[str, int], settings: TopicSettings, seed: int
) -> Pipeline:
    counts = count_words(sections, vocabulary)
    topics = min(settings.count, *counts.shape)
    if settings.method == "lda":
        return make_pipeline(LatentDirichletAllocation(topics, random_state=seed)).fit(counts)
    return make_pipeline(TfidfTransformer(), TruncatedSVD(topics, random_state=seed)).fit(counts)


def topic_cosine(
    topics: Pipeline, vocabulary: Mapping[str, int], queries: Words, sections: Words
) -> np.ndarray:
    vectors = unit_rows(topics.transform(count_words([*queries, *sections], vocabulary)))
    return np.asarray(vectors[: len(queries)] @ vectors[len(queries) :].T)

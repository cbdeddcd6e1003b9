"""Scores by shared words. Each function gives a matrix [queries, sentences]."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Literal

import numpy as np
from rank_bm25 import BM25Okapi
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

Words = Sequence[Sequence[str]]
Idf = Literal["positive", "paper"]

_K, _B = 1.25, 0.75


class _Bm25(BM25Okapi):
    """The paper's IDF is negative for a word in over half the sentences, so that sharing it does harm."""

    def __init__(self, sentences: Words, idf: Idf) -> None:
        self._offset = 1 if idf == "positive" else 0
        super().__init__(sentences, k1=_K, b=_B)
        self.doc_len: np.ndarray = np.array(self.doc_len)  # or each look-up would convert the list

    def _calc_idf(self, sentence_counts: Mapping[str, int]) -> None:
        for word, count in sentence_counts.items():
            self.idf[word] = math.log(self._offset + (self.corpus_size - count + 0.5) / (count + 0.5))


def bm25(queries: Words, sentences: Words, idf: Idf = "positive") -> np.ndarray:
    shared = number_words([sorted(set(chain(*queries)).intersection(chain(*sentences)))])
    if not shared:
        return np.zeros((len(queries), len(sentences)))
    index = _Bm25(sentences, idf)
    # A score is a sum over the query's words. So each word is scored once for all queries, and only
    # in the sentences that have it.
    by_word = count_words(sentences, shared).T.tocsr()
    for word, (start, stop) in zip(shared, pairwise(by_word.indptr), strict=True):
        by_word.data[start:stop] = index.get_batch_scores([word], by_word.indices[start:stop].tolist())
    return np.asarray((count_words(queries, shared) @ by_word).toarray())


def tfidf_cosine(queries: Words, sentences: Words, *, sublinear: bool = False) -> np.ndarray:
    vocabulary = number_words(sentences)
    if not vocabulary:
        return np.zeros((len(queries), len(sentences)))
    weighting = TfidfTransformer(sublinear_tf=sublinear)
    vectors = weighting.fit_transform(count_words(sentences, vocabulary))
    return np.asarray((weighting.transform(count_words(queries, vocabulary)) @ vectors.T).toarray())


def jaccard(queries: Words, sentences: Words) -> np.ndarray:
    vocabulary = number_words([*sentences, *queries])
    ours, theirs = (count_words(texts, vocabulary).sign() for texts in (queries, sentences))
    shared = (ours @ theirs.T).toarray()
    return np.asarray(shared / np.maximum(ours.sum(1)[:, None] + theirs.sum(1) - shared, 1))


def number_words(texts: Words) -> dict[str, int]:
    return {word: number for number, word in enumerate(dict.fromkeys(chain(*texts)))}


def count_words(texts: Words, vocabulary: Mapping[str, int]) -> sparse.csr_array:
    """[texts, vocabulary]. Other words are left out."""
    rows = [[vocabulary[word] for word in text if word in vocabulary] for text in texts]
    columns = np.fromiter(chain(*rows), np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    counts = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(texts), len(vocabulary)))
    counts.sum_duplicates()
    return counts


def ranks(scores: np.ndarray) -> np.ndarray:
    """Each score's rank in its row, from 0. Of equal scores the earlier sentence ranks first."""
    return np.argsort(-scores, axis=-1, kind="stable").argsort(axis=-1)


def best_places(scores: np.ndarray, allowed: np.ndarray, count: int) -> list[int]:
    """Of one row."""
    order = np.argsort(-scores, kind="stable")
    return [int(place) for place in order[allowed[order]][:count]]

"""word2vec vectors of a field, and the similarity of words that the language model builds on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scibrief.errors import ScibriefError
from scibrief.linkage.nudt.settings import VectorSettings
from scibrief.linkage.rankers import Words, count_words

_MAX_COSINE = 0.99  # the logit of identical words would be infinite
_SELF_SIMILARITY = float(np.log(_MAX_COSINE / (1 - _MAX_COSINE)))
_SAMPLED_PAIRS = 50_000
_BLOCK_WORDS = 1024


@dataclass(frozen=True)
class WordVectors:
    words: Sequence[str]
    vectors: np.ndarray  # [words, width]
    counts: np.ndarray  # in the corpus
    masses: np.ndarray  # each word's similarity, summed over all words
    threshold: float  # τ: the mean cosine of word pairs, plus two standard deviations

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def similarities(self, these: Sequence[str], those: Sequence[str]) -> np.ndarray:
        """s(a, b), [these, those]. A word without a vector is like itself alone."""
        ours, theirs = (unit_rows(self.summed([[word] for word in words])) for words in (these, those))
        similarities = _similarity(ours @ theirs.T, self.threshold)
        columns = {word: column for column, word in enumerate(those)}
        for row, word in enumerate(these):
            if word in columns:
                similarities[row, columns[word]] = _SELF_SIMILARITY
        return similarities

    def summed(self, texts: Words) -> np.ndarray:
        return np.asarray(count_words(texts, self.numbers).astype(np.float32) @ self.vectors)

    def masses_of(self, words: Sequence[str]) -> np.ndarray:
        return self._look_up(self.masses, words, _SELF_SIMILARITY)

    def probabilities_of(self, words: Sequence[str]) -> np.ndarray:
        """p(word | corpus). A word that is too rare for a vector counts once."""
        return np.asarray(self._look_up(self.counts, words, 1) / self.counts.sum())

    def _look_up(self, values: np.ndarray, words: Sequence[str], unknown: float) -> np.ndarray:
        return np.array([values[self.numbers[word]] if word in self.numbers else unknown for word in words])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "words": np.frombuffer("\n".join(self.words).encode(), np.uint8),
            "vectors": self.vectors.astype(np.float16),
            "counts": self.counts,
            "masses": self.masses,
            "threshold": np.array([self.threshold]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        words, vectors = arrays["words"].tobytes().decode().split("\n"), arrays["vectors"].astype(np.float32)
        return cls(words, vectors, arrays["counts"], arrays["masses"], float(arrays["threshold"][0]))


def train_vectors(sentences: Words, settings: VectorSettings, seed: int) -> WordVectors:
    from gensim.models import Word2Vec

    # One thread, since several make the result depend on their timing.
    model = Word2Vec(
        vector_size=settings.width,
        window=settings.window,
        min_count=settings.min_count,
        sg=1,
        seed=seed,
        workers=1,
    )
    model.build_vocab(sentences)
    if len(model.wv) < 2:
        raise ScibriefError(f"the corpus has next to no word that occurs {settings.min_count} times or more")
    model.train(sentences, total_examples=model.corpus_count, epochs=settings.epochs)

    vectors = model.wv.vectors.astype(np.float16).astype(np.float32)  # as they will be stored
    units = unit_rows(vectors)
    first, second = np.random.default_rng(seed).integers(len(units), size=(2, _SAMPLED_PAIRS))
    cosines = np.einsum("ij,ij->i", units[first], units[second])
    threshold = min(float(cosines.mean() + 2 * cosines.std()), _MAX_COSINE)
    masses = [
        _similarity(units[start : start + _BLOCK_WORDS] @ units.T, threshold).sum(axis=1)
        for start in range(0, len(units), _BLOCK_WORDS)
    ]
    words = list(model.wv.index_to_key)
    counts = np.array([model.wv.get_vecattr(word, "count") for word in words])
    return WordVectors(words, vectors, counts, np.concatenate(masses), threshold)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


def _similarity(cosines: np.ndarray, threshold: float) -> np.ndarray:
    """Below a cosine of one half the logit is negative, and a similar word must not count against."""
    similarities = np.zeros_like(cosines)
    close = cosines > max(threshold, 0.5)
    capped = np.minimum(cosines[close], _MAX_COSINE)
    similarities[close] = np.log(capped / (1 - capped))
    return similarities

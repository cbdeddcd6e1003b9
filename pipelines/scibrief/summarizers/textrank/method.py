"""TextRank: PageRank over the cosine similarity of the sentences' mean word vectors."""

import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from scibrief.summarizers.extractive import ExtractiveMethod
from scibrief.summarizers.method import SummarySettings
from scibrief.text.words import FUNCTION_WORDS, cased_words

# A word's vector, or None for a word without one.
WordVectors = Callable[[str], np.ndarray | None]

_DAMPING = 0.85
_SPELLING_WIDTH = 1024
_SPELLING_NGRAMS = (3, 4, 5)


@lru_cache(maxsize=2**13)
def spelling_vector(word: str) -> np.ndarray:
    """Hashed character n-grams, so "catalyst" lies near "catalytic". It needs no file and no training."""
    marked = f"<{word.lower()}>".encode()
    vector = np.zeros(_SPELLING_WIDTH, np.float32)
    for size in _SPELLING_NGRAMS:
        for start in range(len(marked) - size + 1):
            sign, column = divmod(zlib.crc32(marked[start : start + size]), _SPELLING_WIDTH)
            vector[column] += 1 if sign % 2 else -1
    return _unit(vector)


class TextRank(ExtractiveMethod):
    def __init__(self, settings: SummarySettings, vectors: WordVectors = spelling_vector) -> None:
        super().__init__(settings)
        self._vectors = vectors

    def rank(self, sentences: Sequence[str]) -> list[int]:
        # Rounded, so that rounding errors do not decide between equals: the earlier one wins.
        return np.argsort(-page_rank(self.similarities(sentences)).round(9), kind="stable").tolist()

    def similarities(self, sentences: Sequence[str]) -> np.ndarray:
        """The graph's weights. None is negative, and no sentence leads to itself."""
        directions = [self._direction(sentence) for sentence in sentences]
        known = [place for place, direction in enumerate(directions) if direction is not None]
        weights = np.zeros((len(sentences), len(sentences)))
        if known:
            rows = np.array([directions[place] for place in known], np.float64)
            weights[np.ix_(known, known)] = (rows @ rows.T).clip(min=0)
        np.fill_diagonal(weights, 0)
        return weights

    def _direction(self, sentence: str) -> np.ndarray | None:
        words = [word for word in cased_words(sentence) if word.lower() not in FUNCTION_WORDS]
        vectors = [vector for vector in map(self._vectors, words) if vector is not None]
        return _unit(np.mean(vectors, axis=0)) if vectors else None


def page_rank(weights: np.ndarray) -> np.ndarray:
    """Solved exactly. From a node without edges, the walk goes anywhere."""
    count, totals = len(weights), weights.sum(axis=1, keepdims=True)
    moves = np.divide(weights, totals, out=np.full_like(weights, 1 / count), where=totals > 0)
    return np.linalg.solve(np.eye(count) - _DAMPING * moves.T, np.full(count, (1 - _DAMPING) / count))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)

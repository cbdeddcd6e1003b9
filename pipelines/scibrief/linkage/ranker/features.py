"""Cheap signals over all sentences pick the candidates, and the cross-encoder reads only those.

A score is standardised within its citance, so that weights carry over between short and long
citances, papers and fields. Stored weights depend on these definitions: a change needs a new name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from scibrief.linkage.document import Document
from scibrief.linkage.pairs import Pairs
from scibrief.linkage.ranker.markers import without_markers
from scibrief.linkage.ranker.priors import PRIORS, priors
from scibrief.linkage.ranker.settings import RankerSettings
from scibrief.linkage.rankers import bm25, ranks, tfidf_cosine
from scibrief.linkage.words import content_words
from scibrief.text.words import lower_words, stem

GROUPS = {
    "matches": ("bm25", "bigrams", "letters", "cosine", "rank"),
    "the cross-encoder": ("cross_encoder",),
    "neighbouring sentences": ("previous", "next"),
    "the other citances": ("consensus",),
    "priors": PRIORS,
}
COLUMNS = tuple(name for group in GROUPS.values() for name in group)

_LETTER_RUN = 5


@dataclass(frozen=True)
class RankerFeatures:
    settings: RankerSettings
    embed: Callable[[Sequence[str]], np.ndarray]
    cross_encode: Callable[[Sequence[tuple[str, str]]], np.ndarray] | None

    def __call__(self, document: Document, citances: Sequence[str]) -> Pairs:
        queries, texts = ([without_markers(text) for text in texts] for texts in (citances, document.texts))
        cosines = self.embed(queries) @ self.embed(texts).T
        has_words = np.array([bool(words) for words in document.words])
        is_matched = np.array([bool(content_words(query)) for query in queries])
        is_matched &= cosines.max(axis=1, where=has_words, initial=-2) >= self.settings.least_cosine

        columns = priors(document) | {
            # With the markers: a citance that names a third paper often means the sentence that does too.
            "bm25": _standard(bm25([*map(_stems, citances)], [*map(_stems, document.texts)])),
            "bigrams": _standard(bm25([*map(_bigrams, queries)], [*map(_bigrams, texts)])),
            "letters": _standard(
                tfidf_cosine([*map(_letter_runs, queries)], [*map(_letter_runs, texts)], sublinear=True)
            ),
            "cosine": _standard(cosines),
        }
        match = (columns["bm25"] + columns["letters"] + columns["cosine"]) / 3 * is_matched[:, None]
        beside = np.pad(match, ((0, 0), (1, 1)))
        columns |= {
            "rank": np.log1p(ranks(match)),
            "previous": beside[:, :-2],
            "next": beside[:, 2:],
            "consensus": _consensus(match, is_matched),
            "cross_encoder": np.zeros(1),
        }

        others = (match.sum(axis=0) - match) / max(is_matched.sum() - 1, 1)
        promise = np.where(has_words, match + 0.5 * others + 0.7 * columns["contribution"], -np.inf)
        considered = (ranks(promise) < self.settings.candidates) & has_words & is_matched[:, None]
        features = np.stack([np.broadcast_to(columns[name], match.shape)[considered] for name in COLUMNS], -1)
        rows, places = np.nonzero(considered)
        pairs = Pairs(rows, places, features.astype(np.float32))
        if self.cross_encode and len(pairs):
            logits = self.cross_encode(
                [
                    (queries[one], texts[place])
                    for one, place in zip(pairs.citances, pairs.places, strict=True)
                ]
            )
            by_citance = logits.reshape(is_matched.sum(), -1)
            pairs.features[:, COLUMNS.index("cross_encoder")] = _standard(by_citance).ravel()
        return pairs


def _standard(scores: np.ndarray) -> np.ndarray:
    return np.asarray(
        (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-6)
    )


def _consensus(match: np.ndarray, is_matched: np.ndarray) -> np.ndarray:
    """How much more than chance the other citances point to a sentence, as a logarithm. Zero without any."""
    pointing = softmax(match, axis=1) * match.shape[1] * is_matched[:, None]
    return np.asarray(np.log((pointing.sum(axis=0) - pointing + 1) / max(is_matched.sum(), 1)))


def _stems(text: str) -> list[str]:
    return [stem(word) for word in content_words(text)]


def _bigrams(text: str) -> list[str]:
    return [" ".join(pair) for pair in pairwise(map(stem, lower_words(text)))]


def _letter_runs(text: str) -> list[str]:
    """Across spaces, since PDFs break words ("seg mentation") and join them."""
    letters = "".join(content_words(text))
    return [letters[start : start + _LETTER_RUN] for start in range(len(letters) - _LETTER_RUN + 1)]

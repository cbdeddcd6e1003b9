"""A softmax over each citance's candidates, linear in their features."""

from collections.abc import Collection

import numpy as np
from scipy.optimize import minimize

from scibrief.errors import ScibriefError
from scibrief.linkage.method import MAX_LINKED
from scibrief.linkage.pairs import Pairs, Picks
from scibrief.linkage.ranker.features import COLUMNS
from scibrief.settings import Settings


class Ranker(Settings):
    weights: dict[str, float]  # by feature
    mean_cited: float  # how many of a citance's candidates are cited

    def probabilities(self, pairs: Pairs) -> np.ndarray:
        """Of each pair being cited, if a citance draws `mean_cited` times from its softmax."""
        weights = np.array([self.weights.get(name, 0.0) for name in COLUMNS])
        shares = np.exp(_log_shares(pairs.features @ weights, pairs.citances))
        return np.asarray(1 - np.maximum(1 - shares, 0) ** self.mean_cited)


def pick(pairs: Pairs, probabilities: np.ndarray, threshold: float) -> Picks:
    ranks = pairs.ranks(probabilities)
    return Picks((ranks == 0) | (probabilities >= threshold) & (ranks < MAX_LINKED), probabilities)


def train_ranker(
    pairs: Pairs, cited: np.ndarray, regularization: float, without: Collection[str] = ()
) -> Ranker:
    if not cited.any():
        raise ScibriefError("no cited sentence is among the candidates of a fold's training papers")
    spread = pairs.features.std(axis=0, dtype=float)
    used = (spread > 1e-6) & np.array([name not in without for name in COLUMNS])
    features = pairs.features[:, used] / spread[used]
    draws = np.bincount(pairs.citances, cited)[pairs.citances]

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_shares = _log_shares(features @ weights, pairs.citances)
        loss = -log_shares[cited].sum() + regularization * weights @ weights / 2
        return loss, (draws * np.exp(log_shares) - cited) @ features + regularization * weights

    weights = np.zeros(len(COLUMNS))
    weights[used] = minimize(loss_and_gradient, weights[used], jac=True, method="L-BFGS-B").x / spread[used]
    return Ranker(
        weights=dict(zip(COLUMNS, weights.round(5).tolist(), strict=True)),
        mean_cited=round(cited.sum() / len(np.unique(pairs.citances)), 5),
    )


def _log_shares(logits: np.ndarray, citances: np.ndarray) -> np.ndarray:
    if not len(logits):
        return logits
    starts = np.flatnonzero(np.diff(citances, prepend=-1))
    sizes = np.diff(starts, append=len(logits))
    logits = logits - np.maximum.reduceat(logits, starts).repeat(sizes)
    return np.asarray(logits - np.log(np.add.reduceat(np.exp(logits), starts)).repeat(sizes))

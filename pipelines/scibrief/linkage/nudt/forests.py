"""One forest of the pool. Each seed rebalances the pairs in its own way, and so gives another forest."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from scibrief.errors import ScibriefError
from scibrief.linkage.nudt.features import FOREST_COLUMNS
from scibrief.linkage.nudt.settings import ForestSettings

_SMOTE_NEIGHBOURS = 5


def train_forest(
    features: np.ndarray, cited: np.ndarray, settings: ForestSettings, seed: int
) -> RandomForestClassifier:
    """`features` is [pairs, COLUMNS]."""
    from imblearn.combine import SMOTEENN

    positives, negatives = np.flatnonzero(cited), np.flatnonzero(~cited)
    if min(len(positives), len(negatives)) <= _SMOTE_NEIGHBOURS:
        raise ScibriefError(
            f"a forest needs over {_SMOTE_NEIGHBOURS} cited and uncited pairs, and a fold's training papers "
            f"have {len(positives)} and {len(negatives)}: give more papers"
        )
    if settings.negatives:
        negatives = np.random.default_rng(seed).permutation(negatives)[: settings.negatives * len(positives)]
    rows = np.concatenate([positives, negatives])
    # SMOTE and ENN go by distance, in which BM25 would drown the features that lie between 0 and 1.
    pairs = features[rows, FOREST_COLUMNS]
    spread = np.maximum(pairs.std(axis=0), 1e-6)
    wanted = {True: max(len(positives), int(settings.balance * len(negatives)))}
    balanced, labels = SMOTEENN(sampling_strategy=wanted, random_state=seed).fit_resample(
        pairs / spread, cited[rows]
    )
    forest = RandomForestClassifier(settings.trees, random_state=seed)
    return forest.fit(balanced * spread, labels)


def forest_votes(forest: RandomForestClassifier, features: np.ndarray) -> np.ndarray:
    return forest.predict(features[:, FOREST_COLUMNS]) if len(features) else np.zeros(0, bool)

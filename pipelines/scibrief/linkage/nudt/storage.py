"""scikit-learn's estimators as skops files, which run no code when they load."""

from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
import skops.io
from sklearn.ensemble import RandomForestClassifier

_TREE = "sklearn.tree._tree.Tree"  # skops leaves it to us to check a tree's indices, which C code follows


def dump_estimators(estimators: Any) -> bytes:
    return bytes(skops.io.dumps(estimators, compression=ZIP_DEFLATED, compresslevel=1))


def load_topics(content: bytes) -> Any:
    return skops.io.loads(content)


def load_forests(content: bytes, features: int) -> list[RandomForestClassifier]:
    forests = skops.io.loads(content, trusted=[_TREE])
    for forest in forests:
        if type(forest) is not RandomForestClassifier or not all(
            _stays_in_bounds(estimator.tree_, features) for estimator in forest.estimators_
        ):
            raise ValueError("it holds something other than sound forests")
    return list(forests)


def _stays_in_bounds(tree: Any, features: int) -> bool:
    if not 0 < tree.node_count <= tree.capacity:
        return False
    splits = np.flatnonzero(tree.children_left != -1)
    children = np.stack([tree.children_left[splits], tree.children_right[splits]])
    columns = tree.feature[splits]
    return bool(
        ((splits < children) & (children < tree.node_count) & (columns >= 0) & (columns < features)).all()
    )

"""How often each different word occurs, in 16 bytes a word."""

from collections.abc import Mapping
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

_ENTRY = np.dtype([("hash", "<u8"), ("count", "<i8")])


class Vocabulary:
    """Words are kept as 64-bit hashes. Among ten million, the chance of a collision is 3 in a million."""

    def __init__(self, counts: Mapping[str, int] | None = None) -> None:
        entries = ((_hash(word), count) for word, count in (counts or {}).items())
        # Each part is sorted by hash and less than half as long as the one before, so that merging
        # takes n log n time in all.
        self._parts = [np.sort(np.fromiter(entries, _ENTRY), order="hash")]

    def add(self, other: "Vocabulary") -> None:
        for part in other._parts:
            self._parts.append(part)
            while len(self._parts) > 1 and 2 * len(self._parts[-1]) >= len(self._parts[-2]):
                self._merge_last()

    def size(self, more_than: int = 0) -> int:
        """The number of words that occur more than so many times."""
        while len(self._parts) > 1:
            self._merge_last()
        return int(np.count_nonzero(self._parts[0]["count"] > more_than))

    def _merge_last(self) -> None:
        self._parts[-2:] = [_merged(*self._parts[-2:])]


def _hash(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest())


def _merged(first: NDArray[np.void], second: NDArray[np.void]) -> NDArray[np.void]:
    """Changes neither: a part can belong to two vocabularies."""
    places = np.searchsorted(first["hash"], second["hash"])
    known = places < len(first)
    known[known] = first["hash"][places[known]] == second["hash"][known]
    merged = np.insert(first, places[~known], second[~known])
    merged["count"][places[known] + np.cumsum(~known)[known]] += second["count"][known]
    return merged

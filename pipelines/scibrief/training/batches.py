"""Which pairs each step takes. A function of the data, the seed and the step alone, so a run has no
reading position to save, and takes the same steps on any number of workers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scibrief.training.task import Example

# A row of the index of pairs, which is all that is ever held of a whole corpus. `key` hashes the tokens.
PAIR_INDEX = np.dtype([("key", "<i8"), ("source_length", "<i4"), ("target_length", "<i4")])

# Gives the pairs with these keys.
Fetch = Callable[[Sequence[int]], Mapping[int, "Example"]]

# Pairs are sorted by length among this many batches: more would pad less, and shuffle less.
_BATCHES_IN_POOL = 50
_PAIRS_IN_SHARD = 20_000


@dataclass(frozen=True, slots=True)
class MicroBatch:
    keys: list[int]
    # Its place in the step, counted over all workers.
    slot: int
    # Ranks must run the same number of passes, so one that is short of pairs repeats one, to no effect.
    is_filler: bool = False


@dataclass(frozen=True, slots=True)
class Share:
    """One rank's part of a batch, and the size of the whole batch."""

    micro_batches: list[MicroBatch]
    pairs: int
    target_tokens: int


def steps_in_epoch(pairs: int, pairs_per_step: int) -> int:
    return -(-pairs // pairs_per_step)


def by_length(index: np.ndarray) -> np.ndarray:
    return index[np.lexsort((index["target_length"], index["source_length"]))]


def training_batches(
    index: np.ndarray, pairs_per_step: int, seed: int, done: int = 0
) -> Iterator[np.ndarray]:
    """The batches that follow step `done`, without end. Each epoch holds every pair once."""
    epoch, skipped = divmod(done, steps_in_epoch(len(index), pairs_per_step))
    while True:
        yield from islice(_epoch(index, pairs_per_step, np.random.default_rng([seed, epoch])), skipped, None)
        epoch, skipped = epoch + 1, 0


def _epoch(index: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    # At least four pools, or a small corpus would fall into the same batches in every epoch.
    pool_size = size * min(_BATCHES_IN_POOL, max(1, len(index) // size // 4))
    pools = _cut(index[random.permutation(len(index))], pool_size)
    batches = [batch for pool in pools for batch in _cut(by_length(pool), size)]
    return [batches[place] for place in random.permutation(len(batches))]


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def share_of(batch: np.ndarray, rank: int, workers: int, passes: int) -> Share:
    """Deal neighbouring slices of a batch to the ranks in turn, so each pass takes them equally long."""
    slices = np.array_split(batch["key"], workers * passes)
    filler = [int(batch["key"][0])]
    micro_batches = [
        MicroBatch(slices[slot].tolist() or filler, slot, is_filler=not len(slices[slot]))
        for slot in range(rank, len(slices), workers)
    ]
    return Share(micro_batches, len(batch), int(batch["target_length"].sum()))


def with_examples(shares: Iterable[Share], fetch: Fetch) -> Iterator[tuple[Share, Mapping[int, "Example"]]]:
    """Each share with a shard that holds its pairs. One shard of bounded size is in memory at a time."""
    shares = iter(shares)
    while True:
        stretch: list[Share] = []
        keys: set[int] = set()
        for share in shares:
            stretch.append(share)
            keys.update(key for micro_batch in share.micro_batches for key in micro_batch.keys)
            if max(len(keys), len(stretch)) >= _PAIRS_IN_SHARD:
                break
        if not stretch:
            return
        shard = fetch(sorted(keys))
        for share in stretch:
            yield share, shard

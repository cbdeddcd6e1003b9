from collections import Counter
from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tests.toy_loop import CORPUS, toy_config

from scibrief.training import batches
from scibrief.training.corpus import Corpus, index_row
from scibrief.training.task import Example


def index_of(pairs):
    lengths = np.random.default_rng(0).integers(1, 400, (pairs, 2))
    return np.array([(key, *lengths[key]) for key in range(pairs)], batches.PAIR_INDEX)


def keys_of(index, size, count, seed=0, done=0):
    return [
        batch["key"].tolist() for batch in islice(batches.training_batches(index, size, seed, done), count)
    ]


@given(pairs=st.integers(1, 300), size=st.integers(1, 40), done=st.integers(0, 100))
def test_an_epoch_holds_every_pair_once_and_a_resume_goes_on_in_place(pairs, size, done):
    index, steps = index_of(pairs), batches.steps_in_epoch(pairs, size)

    plan = keys_of(index, size, done + 2 * steps)

    for epoch in (plan[:steps], plan[steps : 2 * steps]):
        assert sorted(key for batch in epoch for key in batch) == list(range(pairs))
    assert keys_of(index, size, 5, done=done)[: len(plan) - done] == plan[done : done + 5]


def test_epochs_and_seeds_form_different_batches():
    index = index_of(64)
    two_epochs = [frozenset(batch) for batch in keys_of(index, 8, 16)]
    assert set(two_epochs[:8]) != set(two_epochs[8:])
    assert keys_of(index, 8, 8, seed=1) != keys_of(index, 8, 8)


def test_buckets_leave_little_padding():
    index = index_of(4000)
    padded = sum(index[keys]["source_length"].max() * len(keys) for keys in keys_of(index, 8, 500))
    assert padded < 1.05 * index["source_length"].sum()


@given(pairs=st.integers(1, 40), workers=st.integers(1, 8), passes=st.integers(1, 5))
def test_ranks_run_equally_many_passes_and_count_each_pair_once(pairs, workers, passes):
    shares = [batches.share_of(index_of(pairs), rank, workers, passes) for rank in range(workers)]

    parts = [part for share in shares for part in share.micro_batches]
    assert {len(share.micro_batches) for share in shares} == {passes}
    assert all(part.keys for part in parts)
    assert Counter(key for part in parts if not part.is_filler for key in part.keys) == Counter(range(pairs))


def test_a_large_corpus_is_fetched_in_bounded_shards(monkeypatch):
    monkeypatch.setattr(batches, "_PAIRS_IN_SHARD", 20)
    plan = islice(batches.training_batches(index_of(200), 8, seed=0), 25)

    fed = list(batches.with_examples((batches.share_of(batch, 0, 2, 1) for batch in plan), dict.fromkeys))

    assert len(fed) == 25
    assert all(set(share.micro_batches[0].keys) <= set(shard) and len(shard) == 20 for share, shard in fed)


def test_the_data_hash_follows_the_tokens_and_the_splits_but_not_the_order():
    train, validation = CORPUS.train, CORPUS.validation
    assert Corpus.of(train[::-1], validation[::-1], 100).data_hash == CORPUS.data_hash
    assert Corpus.of(train[1:], validation, 100).data_hash != CORPUS.data_hash
    assert Corpus.of(train[:-1], np.append(train[-1:], validation), 100).data_hash != CORPUS.data_hash
    assert index_row(Example([1, 2], [3]))[0] != index_row(Example([1], [2, 3]))[0]


def test_the_run_ends_at_the_nearer_limit():
    def steps(**limits):
        return CORPUS.total_steps(toy_config(training=limits))

    assert [steps(epochs=2), steps(epochs=5), steps(epochs=0.01), steps(epochs=1.5, max_steps=None)] == [
        6,
        7,
        1,
        5,
    ]

"""The search that a GPU runs, checked on any machine."""

import random
from dataclasses import replace

import pytest
import torch
from tests.decoding.toys import SEARCH, model_that_ends, random_sources, tokens_of
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from scibrief.decoding import search as search_module
from scibrief.decoding.bart import bart_weights
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.keywords import Keyword
from scibrief.decoding.transformer import FastTransformer

KERNELS = choose_kernels("fp32", torch.device("cpu"))
# What makes the host wait for the device, or sends it data. Neither can be part of a graph.
ROUND_TRIPS = ("_local_scalar_dense", "item", "is_nonzero", "nonzero", "masked_select", "lift_fresh")


class Tape(TorchDispatchMode):
    """As a CUDA graph does, it replays operations on the tensors that they had, and runs no Python."""

    def __init__(self, step):
        super().__init__()
        self.step, self.operations, self.replays = step, [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.overloadpacket.__name__ not in ROUND_TRIPS
        result = operation(*args, **kwargs or {})
        self.operations.append((operation, args, kwargs or {}, result))
        return result

    def __call__(self):
        if not self.operations:
            with self:
                return self.step()
        fresh = {}
        for operation, args, kwargs, old in self.operations:
            args, kwargs = tree_map_only(torch.Tensor, lambda x: fresh.get(id(x), x), (args, kwargs))
            for before, now in zip(tree_leaves(old), tree_leaves(operation(*args, **kwargs)), strict=True):
                assert now.shape == before.shape
                fresh[id(before)] = now
        self.replays += 1
        return None


@pytest.mark.parametrize("seed", range(8))
def test_one_recorded_step_replays_to_the_hypotheses_of_the_shrinking_search(seed, monkeypatch):
    draw = random.Random(seed)
    search = replace(
        SEARCH, beams=[5, 1, 2][seed % 3], min_tokens=draw.randint(2, 8), first_token=[0, None][seed % 2]
    )
    weights, sources = bart_weights(model_that_ends(seed=seed)), random_sources(seed)
    word_starts = torch.tensor([draw.random() < 0.7 for _ in range(261)])
    keywords = [{token: Keyword(token % 5, 0.8) for token in source[1:9]} for source in sources]
    tapes = []
    monkeypatch.setattr(search_module, "recorded", lambda step, _: tapes.append(Tape(step)) or tapes[0])

    expected, found = (
        FastTransformer(weights, kernels, 64).generate(sources, search, None, word_starts, keywords)
        for kernels in (KERNELS, replace(KERNELS, static=True))
    )
    assert tapes[0].replays >= search.min_tokens - 1
    assert tokens_of(found) == tokens_of(expected)
    assert [best.score for best, *_ in found] == pytest.approx(
        [best.score for best, *_ in expected], abs=1e-3
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_records_the_step(caplog):
    runtime = FastTransformer(bart_weights(model_that_ends()), choose_kernels("auto", torch.device("cuda")))
    sources = random_sources(0)
    assert runtime.generate(sources, SEARCH) == runtime.generate(sources, SEARCH)
    assert "without CUDA graphs" not in caplog.text

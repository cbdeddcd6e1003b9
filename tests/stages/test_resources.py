import pytest

from scibrief.model_info import ModelInfo
from scibrief.stages.resources import plan_pool

GB = 2**30
NEURAL = ModelInfo("neural", "v", neural=True, memory_bytes=2 * GB)
LIGHT = ModelInfo("light", "v", neural=False, memory_bytes=GB // 4)


def node(cpus, memory=64, gpus=0):
    return {"CPU": cpus, "memory": memory * GB, "GPU": gpus}


@pytest.mark.parametrize(
    ("model", "nodes", "options", "workers_threads_gpus"),
    [
        (NEURAL, [node(2)], {"articles": 457}, (2, 1, 0)),
        (NEURAL, [node(2, memory=3)], {}, (1, 2, 0)),
        (NEURAL, [node(2, memory=1)], {}, (1, 2, 0)),
        (NEURAL, [node(16, memory=8)], {}, (3, 5, 0)),
        (NEURAL, [node(4, memory=8)], {}, (2, 2, 0)),
        (NEURAL, [node(0), node(8), node(8)], {}, (16, 1, 0)),
        (NEURAL, [node(8), node(8, memory=5)], {}, (4, 4, 0)),
        (NEURAL, [node(64, memory=256)], {"articles": 20}, (2, 8, 0)),
        (NEURAL, [node(8)], {"workers": 2}, (2, 4, 0)),
        (NEURAL, [node(2)], {"workers": 5}, (5, 1, 0)),
        (NEURAL, [node(4), node(16, gpus=4)], {}, (4, 4, 1)),
        (NEURAL, [node(0)], {}, (1, 1, 0)),
        (LIGHT, [node(16, gpus=4)], {}, (16, 1, 0)),
        (LIGHT, [node(16)], {"articles": 100}, (1, 1, 0)),
    ],
)
def test_pool_size(model, nodes, options, workers_threads_gpus):
    pool = plan_pool(model, nodes=nodes, **options)
    assert (pool.workers, pool.threads, pool.gpus) == workers_threads_gpus

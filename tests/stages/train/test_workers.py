import pytest

from scibrief.stages.train.workers import WorkerSize, size_workers
from scibrief.training.config import EngineSettings

HEAD, CPU_NODE, GPU_NODE = {}, {"CPU": 16}, {"CPU": 48, "GPU": 4}


@pytest.mark.parametrize(
    ("engine", "nodes", "size"),
    [
        ({"workers": 1}, [CPU_NODE], (0, 16, True)),
        ({"workers": 3}, [HEAD, CPU_NODE, CPU_NODE], (0, 8, True)),
        ({"workers": 2, "threads": 3}, [CPU_NODE], (0, 3, True)),
        ({"workers": 2, "threads": 9}, [CPU_NODE], (0, 9, False)),
        ({"workers": 8}, [HEAD, GPU_NODE, GPU_NODE], (1, 4, True)),
        ({"workers": 8}, [GPU_NODE], (0, 6, True)),
        ({"workers": 2, "gpus_per_worker": 0}, [GPU_NODE], (0, 24, True)),
        ({"workers": 8, "gpus_per_worker": 1}, [GPU_NODE], (1, 1, False)),
        ({"workers": 2}, [HEAD], (0, 1, False)),
    ],
)
def test_workers_are_sized_to_the_nodes(engine, nodes, size):
    assert size_workers(EngineSettings(**engine), nodes) == WorkerSize(*size)

import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tiny models gain nothing from threads, and beside Ray's processes they lose much.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def examples():
    return ROOT / "docs" / "examples"


@pytest.fixture(scope="session")
def corpora():
    """The real corpora, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def ray_cluster(tmp_path_factory):
    """One embedded Ray for all the tests that need one."""
    from scibrief.stages.cluster import ray_session

    with ray_session(log_file=tmp_path_factory.mktemp("ray") / "ray.log", num_cpus=4):
        yield


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """A plain transformers folder: a small BART with random weights and a byte-level tokenizer."""
    from tests.tiny_models import save_tiny_bart

    return save_tiny_bart(tmp_path_factory.mktemp("tiny-bart"))

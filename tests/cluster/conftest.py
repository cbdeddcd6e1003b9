import pytest
from tests.cluster.local_cluster import local_cluster, s3_store


@pytest.fixture(scope="module")
def store():
    with s3_store() as store:
        yield store


@pytest.fixture(scope="module")
def cluster(store):
    with local_cluster(store, 2, 2) as cluster:
        yield cluster

"""Kills a node, with all its processes, under `summarize` and under `train`, and checks what comes out.

    python -m benchmarks.resilience CATALOGUE [--model M]

The jobs go through `ray job submit` to a head and a second node on this machine, and write to an S3 server
on loopback. `summarize` must finish on the node that is left. `train` needs both of its workers, so a new
node joins, as the autoscaler would see to, and its model is compared with that of an undisturbed run.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from tests.cluster.local_cluster import (
    BUCKET,
    LocalCluster,
    Store,
    local_cluster,
    output_of,
    s3_store,
    with_settings,
)
from tests.processes import end_family, wait_until

from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records

S3 = f"s3://{BUCKET}"


def kill_node(cluster: LocalCluster, worker_class: str) -> float:
    """Fails unless a worker is on it, since the kill would then prove nothing."""
    raylet = cluster.raylets.pop()
    titles = [" ".join(child.cmdline()) for child in raylet.children(recursive=True) if child.is_running()]
    assert any(worker_class in title for title in titles), titles
    end_family(raylet.pid)
    return time.monotonic()


def summarize(cluster: LocalCluster, store: Store, catalogue: Path, model: str) -> bool:
    [file] = expand_inputs([str(catalogue)])
    ids = [record.id for record in read_records(file, ReadOptions())]
    uri = store.put(catalogue.name, catalogue.read_bytes())
    job = cluster.start_job("summarize", uri, "-o", f"{S3}/blurbs.jsonl", "--model", model, "--workers", 2)

    def has_results() -> bool:
        assert job.poll() is None, output_of(job)
        return bool(store.keys(".blurbs.jsonl.scibrief-work/results"))

    wait_until(has_results, "the first batch is done", 900, pause=0.5)
    killed = kill_node(cluster, "MapWorker")
    output_of(job)
    blurbs = [json.loads(line) for line in store.get("blurbs.jsonl").splitlines()]
    in_order, failed = [one["id"] for one in blurbs] == ids, sum(one["status"] == "failed" for one in blurbs)
    print(
        f"summarize: done {time.monotonic() - killed:.0f} s after the kill, with {len(blurbs)} blurbs for "
        f"{len(ids)} records, {failed} failed; each once and in order: {in_order}"
    )
    return in_order and not failed


def train(cluster: LocalCluster, store: Store) -> bool:
    settings = ["training.max_steps=60", "checkpoints.every=10", "engine.threads=1", "engine.max_restarts=2"]
    options = with_settings(*settings)
    cluster.run_job("train", "tiny-bart", "-o", f"{S3}/calm", *options)
    job = cluster.start_job("train", "tiny-bart", "-o", f"{S3}/hit", *options)

    def has_checkpoint() -> bool:
        assert job.poll() is None, output_of(job)
        return any(key.endswith("checkpoint.json") for key in store.keys("hit/checkpoints"))

    wait_until(has_checkpoint, "the first checkpoint is written", 900, pause=0.2)
    killed = kill_node(cluster, "RayTrainWorker")
    cluster.add_node(1)
    resumed = [line for line in output_of(job).splitlines() if "resuming after step" in line]
    same = store.get("hit/model/model.safetensors") == store.get("calm/model/model.safetensors")
    print(
        f"train: done {time.monotonic() - killed:.0f} s after the kill; {resumed}; "
        f"weights identical to an undisturbed run's: {same}"
    )
    return bool(resumed) and same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue", type=Path, help="one file, of a few hundred articles")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", choices=["summarize", "train"])
    arguments = parser.parse_args()
    passed = []
    with s3_store() as store, local_cluster(store, 1) as cluster:
        if arguments.only != "train":
            cluster.add_node(1)
            passed.append(summarize(cluster, store, arguments.catalogue, arguments.model))
        if arguments.only != "summarize":
            cluster.add_node(1)
            passed.append(train(cluster, store))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

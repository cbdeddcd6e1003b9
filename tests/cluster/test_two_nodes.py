"""`ray job submit` and `serve deploy`, with s3://, on a head and a second node that lack scibrief."""

import json
import subprocess
from dataclasses import asdict

import psutil
import pyarrow.parquet as pq
import pytest
import requests
import yaml
from tests.cluster.local_cluster import BUCKET, ROOT, output_of, with_settings
from tests.papers import paper
from tests.processes import addresses_of, free_port, wait_until
from tests.serving.service import Caller, steady_load

from scibrief import load_summarizer
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records
from scibrief_serving import examples as sample

pytestmark = pytest.mark.slow

S3 = f"s3://{BUCKET}"


def lines(content):
    return [json.loads(line) for line in content.splitlines()]


def nodes_that_ran(cluster, actor_class):
    actors = cluster.api("api/v0/actors?limit=1000")["data"]["result"]["result"]
    return {actor["node_id"] for actor in actors if actor_class in actor["class_name"]}


def test_the_nodes_lack_scibrief_and_ask_for_the_token(cluster):
    imported = subprocess.run(
        [cluster.python, "-c", "import pyarrow, scibrief"],
        env=cluster.environment,
        capture_output=True,
        text=True,
    )
    assert "No module named 'scibrief'" in imported.stderr
    assert requests.get(f"{cluster.dashboard}/api/jobs/", timeout=60).status_code == 401
    assert cluster.api("api/jobs/") == []


@pytest.fixture(scope="module")
def ingested(cluster, store, examples):
    store.put("raw/training.jsonl", (examples / "training.jsonl").read_bytes())
    return cluster.run_job("ingest", f"{S3}/raw", "-o", f"{S3}/ingested")


@pytest.fixture(scope="module")
def trained(cluster, ingested):
    settings = [f"data.0.inputs={S3}/ingested", "training.max_steps=4", "engine.threads=2"]
    return cluster.run_job("train", "tiny-bart", "-o", f"{S3}/run", *with_settings(*settings))


def test_ingest(ingested, store, examples):
    shards = [f"{BUCKET}/ingested/{key}" for key in store.keys("ingested") if key.endswith(".parquet")]
    ids = [id for shard in shards for id in pq.read_table(shard, filesystem=store.files)["id"].to_pylist()]
    assert sorted(ids) == sorted(one["id"] for one in lines((examples / "training.jsonl").read_bytes()))
    assert "local paths" not in ingested


def test_train_with_a_worker_on_each_node(trained, cluster, store):
    assert "Took 4 of 4 steps" in trained
    assert len(nodes_that_ran(cluster, "RayTrainWorker")) == 2
    assert {
        "checkpoints/step-00000004/weights-00001-of-00002.safetensors",
        "model/scibrief.json",
        "logs/ray.log",
    } < set(store.keys("run"))


def test_summarize_with_the_model_just_trained(trained, cluster, store, examples, monkeypatch, tmp_path):
    model, catalogue = f"{S3}/run/model", "docs/examples/catalogue.jsonl"
    log = cluster.run_job(
        "summarize", catalogue, "-o", f"{S3}/toc/blurbs.jsonl", "--model", model, "--workers", 1
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    [file] = expand_inputs([str(ROOT / catalogue)])
    expected = load_summarizer(model).summarize(list(read_records(file, ReadOptions())))
    written = lines(store.get("toc/blurbs.jsonl"))
    assert [(b["summary"], b["model_version"]) for b in written] == [
        (b.summary, b.model_version) for b in expected
    ]
    assert store.keys("toc") == ["blurbs.jsonl", "blurbs.jsonl.report.json"]
    assert "local paths" not in log


@pytest.fixture(scope="module")
def swept(cluster, store):
    papers = "".join(json.dumps(asdict(paper(number))) + "\n" for number in range(6))
    return cluster.run_job(
        *("sweep", "nudt", "-o", f"{S3}/sweep"),
        *with_settings(
            f"data={{train: '{store.put('papers.jsonl', papers.encode())}'}}",
            "linker={kind: nudt, vectors: {width: 8}, topics: {count: 4}, forests: {pool: 2, trees: 3}}",
            "search={folds: 2, space: {forests: 2, threshold: [1, 2]}}",
        ),
    )


def test_sweep(swept, store):
    assert "Trials: 2" in swept
    assert {"linker/linker.json", "trials.csv", "report.html"} < set(store.keys("sweep"))


def test_link_with_the_linker_just_swept_and_the_warning_of_a_local_path(swept, cluster, tmp_path):
    output = tmp_path / "links.jsonl"
    log = cluster.run_job("link", f"{S3}/papers.jsonl", "-o", output, "--linker", f"{S3}/sweep/linker")
    assert f"warning: local paths on a cluster of several nodes: {output}" in log
    links = lines(output.read_bytes())
    assert len(links) == 36 and any(link["sentences"] for link in links)


class Deployment:
    """The shipped Serve config, with quick models, a port of our own, and the checkout on the nodes' path."""

    def __init__(self, cluster):
        self.cluster, self.file = cluster, cluster.folder / "serve.yaml"
        self.config = yaml.safe_load((ROOT / "serving/serve.yaml").read_text())
        self.config["proxy_location"] = "HeadOnly"  # both nodes would want the one port
        self.config["http_options"]["port"] = port = free_port()
        [self.application] = self.config["applications"]
        paths = ":".join(str(ROOT / folder) for folder in ("pipelines", "serving"))
        self.application["runtime_env"] = {"env_vars": {"PYTHONPATH": paths}}
        (key_file := cluster.folder / "key").write_text("from-a-secret\n")
        self.application["args"] |= {"api_key_file": str(key_file), "linkers": []}
        self.caller = Caller(f"http://127.0.0.1:{port}", "from-a-secret")

    def deploy(self, outcome, **changes):
        [summarizer] = self.application["args"]["summarizers"]
        summarizer |= changes
        self.file.write_text(yaml.safe_dump(self.config))
        output_of(self.cluster.command("serve", "deploy", "--address", self.cluster.dashboard, self.file))
        return wait_until(lambda: self._settled(outcome), f"the application is {outcome}", pause=0.5)

    def _settled(self, outcome):
        state = self.cluster.api("api/serve/applications/")["applications"].get("scibrief", {})
        assert outcome == "DEPLOY_FAILED" or state.get("status") != "DEPLOY_FAILED", json.dumps(state)
        return state.get("status") == outcome and state

    def version(self):
        return self.caller.results("/v1/summarize", {"articles": [sample.ARTICLE]})[0]["model_version"]


def test_swaps_and_a_broken_model_fail_no_request(cluster):
    a, b = ({"model": "lead-2", "blurbs": {"sentences": count}} for count in (2, 1))
    version_a, version_b = (load_summarizer("lead-2", **one["blurbs"]).version for one in (a, b))
    service = Deployment(cluster)
    service.deploy("RUNNING", **a)
    wait_until(lambda: service.caller.get("/healthz").ok, "the proxy knows the route")
    assert Caller(service.caller.url).get("/v1/models").status_code == 401
    with steady_load(service.version, 2) as versions:
        service.deploy("RUNNING", **b)
        wait_until(lambda: versions[-8:] == [version_b] * 8, "B answers")
        service.deploy("RUNNING", **a)
        wait_until(lambda: versions[-8:] == [version_a] * 8, "A answers again")
        state = service.deploy("DEPLOY_FAILED", model=f"{S3}/absent")
    assert "absent holds no model" in state["deployments"]["summarizer-default"]["message"]
    assert set(versions) == {version_a, version_b}
    assert service.version() == version_a and service.caller.get("/healthz").ok


def test_every_socket_is_on_loopback(cluster):
    addresses = addresses_of(psutil.Process(cluster.process.pid).children(recursive=True))
    assert addresses and all(address.is_loopback for address in addresses), addresses

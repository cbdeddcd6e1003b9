"""The files in cluster/, against KubeRay's schemas and Ray's own parsers. Nothing here starts anything."""

import copy
import gzip
import re
import shlex
from functools import cache

import jsonschema
import pytest
import ray
import typer
import yaml
from ray._private.runtime_env.packaging import _dir_travel, _get_excludes
from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.runtime_env import RuntimeEnv
from ray.serve._private.build_app import build_app
from ray.serve.schema import ServeDeploySchema
from tests.cluster.local_cluster import ROOT

from scibrief.training.config_file import load_config
from scibrief_jobs.cli import app
from scibrief_serving.app import build

MANIFESTS = sorted(path.name for path in (ROOT / "cluster/kuberay").iterdir())
DOCKERFILE = (ROOT / "cluster/Dockerfile").read_text()


def load(path):
    return yaml.safe_load((ROOT / path).read_text())


def spec_of(name):
    return load(f"cluster/kuberay/{name}")["spec"]


def cluster_of(name):
    spec = spec_of(name)
    return spec.get("rayClusterSpec") or spec.get("rayClusterConfig") or spec


def pods_of(name):
    cluster = cluster_of(name)
    return [group["template"]["spec"] for group in [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]]


def closed(schema):
    """Kubernetes drops a key that it does not know, so a misspelt one would pass unnoticed."""
    if "properties" in schema:
        properties = {name: closed(part) for name, part in schema["properties"].items()}
        return schema | {"properties": properties, "additionalProperties": False}
    return schema | ({"items": closed(schema["items"])} if "items" in schema else {})


@cache
def schema_of(kind, folder):
    text = gzip.decompress((folder / f"kuberay/ray.io_{kind.lower()}s.yaml.gz").read_bytes())
    versions = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]["versions"]
    [schema] = [version["schema"]["openAPIV3Schema"] for version in versions if version["name"] == "v1"]
    return jsonschema.Draft4Validator(closed(schema))


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_fits_kuberays_schema_and_a_misspelt_one_does_not(corpora, name):
    text = (ROOT / "cluster/kuberay" / name).read_text()
    manifest = yaml.safe_load(text)
    assert manifest["apiVersion"] == "ray.io/v1"
    schema = schema_of(manifest["kind"], corpora)
    schema.validate(manifest)
    assert not schema.is_valid(yaml.safe_load(text.replace("secretRef:", "secretRefs:")))


@pytest.mark.parametrize("name", MANIFESTS)
def test_rays_autoscaler_finds_the_gpus_and_keeps_work_off_the_head(name):
    resource = {"metadata": {"name": "a", "namespace": "b"}, "spec": cluster_of(name)}
    types = _derive_autoscaling_config_from_ray_cr(resource)["available_node_types"]
    assert types["gpu"]["resources"]["GPU"] >= 1
    assert types["headgroup"]["resources"]["CPU"] == 0


@pytest.mark.parametrize("name", MANIFESTS)
def test_pods_run_our_images_not_as_root_and_behind_a_token(name):
    assert cluster_of(name)["authOptions"] == {"mode": "token"}
    assert cluster_of(name)["rayVersion"] == ray.__version__
    for pod in pods_of(name):
        [container] = pod["containers"]
        target = "cuda" if "nvidia.com/gpu" in container["resources"]["limits"] else "cpu"
        assert container["image"] == f"scibrief:{target}"
        assert f" AS {target}\n" in DOCKERFILE
        stage = DOCKERFILE.rpartition("\nFROM ")[2]
        assert re.findall(r"^USER (\d+)$", stage, re.MULTILINE) == [str(pod["securityContext"]["runAsUser"])]
        assert pod["securityContext"]["runAsNonRoot"]


def parsed_entrypoint(name):
    program, command, *arguments = shlex.split(spec_of(name)["entrypoint"])
    assert program == "scibrief"
    return typer.main.get_command(app).commands[command].make_context(command, arguments).params


def gpus_of(name, bound):
    [group] = cluster_of(name)["workerGroupSpecs"]
    return group[bound] * int(pods_of(name)[1]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"])


def test_the_jobs_commands_parse_and_ask_for_the_gpus_that_there_are():
    training = parsed_entrypoint("rayjob-train.yaml")
    engine = load_config(training["config"], training["overrides"]).engine
    assert engine.workers * engine.gpus_per_worker == gpus_of("rayjob-train.yaml", "minReplicas")
    assert parsed_entrypoint("rayjob-summarize.yaml")["workers"] == gpus_of(
        "rayjob-summarize.yaml", "maxReplicas"
    )


@pytest.mark.parametrize(
    "config", [load("serving/serve.yaml"), yaml.safe_load(spec_of("rayservice.yaml")["serveConfigV2"])]
)
def test_a_serve_config_parses_and_builds(config):
    [application] = ServeDeploySchema.model_validate(config, extra="forbid").applications
    assert application.import_path == f"{build.__module__}:{build.__name__}"
    built = build_app(build(application.args), name="x", make_deployment_handle=lambda *_: None)
    assert {one.name for one in application.deployments} <= {one.name for one in built.deployments}
    assert not application.args.get("allow_no_key")


def test_every_pod_of_the_service_takes_the_key_from_a_secret():
    for pod in pods_of("rayservice.yaml"):
        [variable] = pod["containers"][0]["env"]
        assert variable["name"] == "SCIBRIEF_API_KEY" and "secretKeyRef" in variable["valueFrom"]


def test_the_launcher_config_fits_rays_schema():
    config = prepare_config(load("cluster/aws.yaml"))
    validate_config(config)
    assert all((ROOT / source).is_file() for source in config["file_mounts"].values())
    misspelt = copy.deepcopy(config)
    misspelt["available_node_types"]["gpu"]["max_worker"] = 1
    with pytest.raises(jsonschema.ValidationError):
        validate_config(misspelt)


def test_a_job_sends_the_code_and_none_of_the_users_data(tmp_path):
    sent = ["pipelines/scibrief/a.py", "jobs/b.py", "serving/c.py", "configs/d.yaml", "docs/examples/e.jsonl"]
    for name in [*sent, "catalogue.jsonl", "data/f.csv", "docs/g.png", ".env", "jobs/__pycache__/b.pyc"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    excludes, found = RuntimeEnv(**load("jobs/runtime-env.yaml"))["excludes"], []
    _dir_travel(tmp_path, [_get_excludes(tmp_path, excludes)], found.append, include_gitignore=False)
    assert {str(path.relative_to(tmp_path)) for path in found if path.is_file()} == set(sent)

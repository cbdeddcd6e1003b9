import pytest
from prometheus_client.parser import text_string_to_metric_families
from ray.serve._private.build_app import build_app

from scibrief.errors import UsageError
from scibrief_serving.app import build
from scibrief_serving.metrics import merge_pages

MODEL = {"name": "house", "model": "lead-2"}


def test_each_model_is_a_deployment_of_the_size_asked_for():
    sized = MODEL | {"cpus": 2, "gpus": 0.25, "min_replicas": 2, "max_replicas": 5, "max_batch": 100}
    application = build({"summarizers": [sized, MODEL | {"name": "a/b#c"}], "linkers": [MODEL]})
    built = build_app(application, name="x", make_deployment_handle=lambda *_: None)
    deployments = {deployment.name: deployment for deployment in built.deployments}
    assert len(deployments) == 4 and {"ingress", "linker-house"} < set(deployments)
    assert not any("#" in name for name in deployments)  # Serve's own separator
    house = deployments["summarizer-house"]
    assert (house.ray_actor_options["num_cpus"], house.ray_actor_options["num_gpus"]) == (2, 0.25)
    assert house.ray_actor_options["runtime_env"]["env_vars"]["OMP_NUM_THREADS"] == "2"
    scaling = house._deployment_config.autoscaling_config
    assert (scaling.min_replicas, scaling.max_replicas) == (2, 5)
    assert house.max_ongoing_requests >= 100  # or no batch could ever fill


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({}, "at least one"),
        ({"summarizers": [MODEL, MODEL]}, "two models are named 'house'"),
        ({"summarizers": [MODEL | {"gpu": 1}]}, "summarizers.0.gpu: unknown key"),
        ({"linkers": [MODEL | {"min_replicas": 3}]}, "max_replicas is below min_replicas"),
        ({"linkers": [MODEL], "api_key": "secret"}, "api_key: unknown key"),
    ],
)
def test_wrong_args_are_named(args, message):
    with pytest.raises(UsageError, match=message):
        build(args)


def test_the_metrics_of_several_nodes_become_one_page():
    page = (
        "# HELP ray_scibrief_refusals_total Refused.\n# TYPE ray_scibrief_refusals_total counter\n"
        'ray_scibrief_refusals_total{{WorkerId="{0}"}} {0}\n# TYPE ray_tasks gauge\nray_tasks 1\n'
    )
    [family] = text_string_to_metric_families(merge_pages([page.format(1), "", page.format(2)]).decode())
    assert (family.type, [sample.value for sample in family.samples]) == ("counter", [1, 2])

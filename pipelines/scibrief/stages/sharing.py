"""Warnings about paths that mean something else on each node of a cluster."""

import logging
from collections.abc import Iterable
from pathlib import Path

import ray

from scibrief.formats.storage import absolute_uri

log = logging.getLogger(__name__)

_SHOWN = 3


def warn_of_local_paths(output: str, inputs: Iterable[str] = (), models: Iterable[str] = ()) -> None:
    """Says nothing without Ray. Only a warning, since a path may well be on a shared mount."""
    if not ray.is_initialized():  # or the next line would start a Ray, and not one that keeps to itself
        return
    shipped = Path.cwd() if ray.get_runtime_context().runtime_env.get("working_dir") else None
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    # A head without CPUs is waiting for the autoscaler to add other machines.
    has_others = len(nodes) > 1 or not nodes[0].get("CPU")
    folders = [model for model in models if Path(model).expanduser().is_dir()]
    for warning in path_warnings(output, [*inputs, *folders], has_others, shipped):
        log.warning(warning)


def path_warnings(output: str, read: Iterable[str], has_others: bool, shipped: Path | None) -> list[str]:
    """`shipped` is the folder that `ray job submit` has copied to every node."""

    def is_shipped(path: str) -> bool:
        return shipped is not None and Path(absolute_uri(path)).is_relative_to(shipped)

    warnings = []
    local = [path for path in dict.fromkeys([output, *read]) if "://" not in absolute_uri(path)]
    if output in local and is_shipped(output):
        warnings.append(
            f"{output} lies in the job's working directory, which Ray deletes after the job: "
            "write to s3:// or to a shared mount"
        )
    if has_others and (unshared := [path for path in local if not is_shipped(path)]):
        more = f" and {len(unshared) - _SHOWN} more" if len(unshared) > _SHOWN else ""
        warnings.append(
            f"local paths on a cluster of several nodes: {', '.join(unshared[:_SHOWN])}{more}. "
            "Unless every node mounts them at the same place, use s3://"
        )
    return warnings

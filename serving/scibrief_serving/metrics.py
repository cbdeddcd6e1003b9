"""Prometheus metrics. Ray exports them on each node's metrics port, with `ray_` before their names."""

import asyncio
from collections import Counter as Tally
from collections.abc import Iterable, Sequence
from typing import Any

import aiohttp
import ray
from prometheus_client import Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from ray._private.authentication.http_token_authentication import get_auth_headers_if_auth_enabled
from ray.util.metrics import Counter, Histogram

from scibrief_serving.logs import log

_SECONDS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120]
_SIZES = [1, 2, 4, 8, 16, 32, 64, 128, 256]
_PREFIX = "ray_scibrief_"
_SCRAPE_SECONDS = 5


class RequestMetrics:
    def __init__(self) -> None:
        self._seconds = Histogram(
            "scibrief_request_seconds", "Time to answer a request.", _SECONDS, ("route", "status")
        )
        self._refusals = Counter("scibrief_refusals", "Requests that got no result.", ("reason",))

    def record_request(self, route: str, status: int, seconds: float) -> None:
        self._seconds.observe(seconds, {"route": route, "status": str(status)})

    def record_refusal(self, reason: str) -> None:
        self._refusals.inc(1, {"reason": reason})


class ModelMetrics:
    def __init__(self, kind: str, name: str) -> None:
        self._tags = {"kind": kind, "model": name}
        keys = tuple(self._tags)
        self._size = Histogram("scibrief_batch_size", "Articles or papers in a batch.", _SIZES, keys)
        self._seconds = Histogram("scibrief_batch_seconds", "Time to work through a batch.", _SECONDS, keys)
        self._results = Counter("scibrief_results", "Blurbs and links made.", (*keys, "status", "reason"))

    def record_batch(self, answers: Sequence[Sequence[dict[str, Any]]], seconds: float) -> None:
        self._size.observe(len(answers), self._tags)
        self._seconds.observe(seconds, self._tags)
        outcomes = Tally((row["status"], row["reason"] or "none") for rows in answers for row in rows)
        for (status, reason), count in outcomes.items():
            self._results.inc(count, self._tags | {"status": status, "reason": reason})


async def cluster_metrics() -> bytes:
    """scibrief's metrics from every node that answers, so that one address serves for all the replicas."""
    nodes = [node for node in await asyncio.to_thread(ray.nodes) if node["Alive"]]
    token = get_auth_headers_if_auth_enabled({})  # the cluster's, which its metrics ports ask for
    async with aiohttp.ClientSession(
        headers=token, timeout=aiohttp.ClientTimeout(_SCRAPE_SECONDS)
    ) as session:
        pages = await asyncio.gather(*(_scrape(session, node) for node in nodes))
    return await asyncio.to_thread(merge_pages, pages)


async def _scrape(session: aiohttp.ClientSession, node: dict[str, Any]) -> str:
    host = node["NodeManagerAddress"]
    url = f"http://{f'[{host}]' if ':' in host else host}:{node['MetricsExportPort']}/metrics"
    try:
        async with session.get(url, raise_for_status=True) as response:
            return await response.text()
    except (aiohttp.ClientError, TimeoutError) as error:
        log.warning("No metrics from %s: %s %s", url, type(error).__name__, error)
        return ""


def merge_pages(pages: Iterable[str]) -> bytes:
    """Prometheus wants each family once. Their series differ already, by the label of their process."""
    families: dict[tuple[str, str], Metric] = {}
    for page in pages:
        ours = "".join(line for line in page.splitlines(keepends=True) if _PREFIX in line[:30])
        for family in text_string_to_metric_families(ours):
            known = families.setdefault((family.name, family.type), family)
            if known is not family:
                known.samples += family.samples
    return generate_latest(_Collected(families.values()))


class _Collected:
    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families

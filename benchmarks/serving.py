"""`scibrief serve` under load on loopback: batching, autoscaling, overload, and a killed replica.

    python -m benchmarks.serving CATALOGUE [--model M] [--articles N]

The service has one one-thread replica for each core, and shares the cores with Ray and with the callers.
The bare decoder has as many processes, and the cores to itself. Every request holds one article.
"""

import argparse
import asyncio
import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import cycle, islice
from typing import NamedTuple

import aiohttp
import numpy as np
import psutil
from benchmarks.corpus import read_articles
from benchmarks.job import run_bare
from tests.serving.service import Service, running_service

from scibrief import Article
from scibrief.allocator import KEEP_FREED_MEMORY

CALLERS = 32
OVERLOAD = 5
MEMORY_SECONDS = 10
AUTOSCALING_ROUNDS = 12


class Answer(NamedTuple):
    status: int
    seconds: float
    summary: str | None


def connect(service: Service) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(service.url, connector=aiohttp.TCPConnector(limit=0))


async def ask(session: aiohttp.ClientSession, article: Article) -> Answer:
    started = time.monotonic()
    async with session.post("/v1/summarize", json={"articles": [asdict(article)]}) as response:
        body = await response.json()
    summary = body["results"][0]["summary"] if response.ok else None
    return Answer(response.status, time.monotonic() - started, summary)


async def ask_all(
    service: Service, articles: Sequence[Article], callers: int = CALLERS
) -> tuple[float, list[Answer]]:
    """Each caller sends its next article as soon as it has an answer. Gives the seconds that all took."""
    waiting, answers = iter(enumerate(articles)), {}

    async def caller() -> None:
        for place, article in waiting:
            answers[place] = await ask(session, article)

    async with connect(service) as session:
        started = time.monotonic()
        await asyncio.gather(*(caller() for _ in range(callers)))
        return time.monotonic() - started, [answers[place] for place in range(len(articles))]


def percentiles(answers: Sequence[Answer]) -> str:
    median, worst = np.percentile([answer.seconds for answer in answers], [50, 99]) * 1000
    return f"p50 {median:,.0f} ms, p99 {worst:,.0f} ms"


def statuses(answers: Sequence[Answer]) -> dict[int, int]:
    return dict(Counter(answer.status for answer in answers))


def counted(service: Service, metric: str) -> list[float]:
    """One value for each replica and set of labels, a few seconds late."""
    page = service.get("/metrics").text
    return [float(value) for value in re.findall(rf"^ray_scibrief_{metric}\S* (\S+)$", page, re.MULTILINE)]


def work_done(service: Service) -> np.ndarray:
    return np.array([sum(counted(service, name)) for name in ("results_total", "batch_size_count")])


async def throughput(label: str, service: Service, articles: Sequence[Article]) -> tuple[float, list[str]]:
    await ask_all(service, articles[:CALLERS])  # connections and caches
    before = work_done(service)
    psutil.cpu_percent()
    seconds, answers = await ask_all(service, articles)
    blurbs, batches = work_done(service) - before
    print(
        f"{label}: {len(articles) / seconds:.1f} a second, {percentiles(answers)}, "
        f"statuses {statuses(answers)}, "
        f"cores {psutil.cpu_percent():.0f}% busy, {blurbs / batches:.1f} articles a batch"
    )
    return len(articles) / seconds, [answer.summary for answer in answers]


async def overload(service: Service, articles: Sequence[Article], rate: float, seconds: float) -> None:
    """Requests arrive on a timetable, whether or not earlier ones have been answered."""
    family, megabytes = service.family(), []

    async def watch_memory() -> None:
        while True:
            megabytes.append(sum(one.memory_info().rss for one in family if one.is_running()) // 10**6)
            await asyncio.sleep(MEMORY_SECONDS)

    async with connect(service) as session:
        started, calls, watcher = time.monotonic(), [], asyncio.create_task(watch_memory())
        for number, article in enumerate(islice(cycle(articles), int(rate * seconds))):
            await asyncio.sleep(started + number / rate - time.monotonic())
            calls.append(asyncio.create_task(ask(session, article)))
        sent = len(calls) / (time.monotonic() - started)
        answers = await asyncio.gather(*calls)
        watcher.cancel()
        after = await ask(session, articles[0])
    print(f"Overload, {sent:.0f} a second for {seconds:.0f} s: statuses {statuses(answers)}")
    for status in statuses(answers):
        those = [answer for answer in answers if answer.status == status]
        print(f"  {status}: {percentiles(those)}")
    print(f"  resident MB of all the service's processes, every {MEMORY_SECONDS} s: {megabytes}")
    print(f"  the next request: status {after.status} in {after.seconds * 1000:.0f} ms")


async def autoscale(service: Service, articles: Sequence[Article], replicas: int) -> None:
    """Load, until so many replicas have each answered a batch."""

    def at_work() -> int:
        return len(counted(service, "batch_size_count"))

    started, before, answers = time.monotonic(), len(service.replicas("summarizer-m")), []
    for batch in islice(cycle(range(0, len(articles), CALLERS)), AUTOSCALING_ROUNDS):
        answers += (await ask_all(service, articles[batch : batch + CALLERS]))[1]
        if at_work() >= replicas:
            break
    print(
        f"Autoscaling: from {before} to {at_work()} replicas at work in {time.monotonic() - started:.0f} s, "
        f"statuses {statuses(answers)}"
    )


async def kill_a_replica(service: Service, articles: Sequence[Article], after_seconds: float) -> None:
    load = asyncio.create_task(ask_all(service, articles))
    await asyncio.sleep(after_seconds)
    service.replicas("summarizer-m")[0].kill()
    _, answers = await load
    slowest = max(answer.seconds for answer in answers)
    print(f"A replica killed under load: statuses {statuses(answers)}, the slowest in {slowest:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue")
    parser.add_argument("--model", default="default")
    parser.add_argument("--articles", type=int, default=320)
    parser.add_argument("--overload-seconds", type=float, default=60)
    arguments = parser.parse_args()

    cores = len(os.sched_getaffinity(0))
    os.environ.update(KEEP_FREED_MEMORY, OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    articles = read_articles([arguments.catalogue])[: arguments.articles]
    print(f"{len(articles)} articles, model {arguments.model}, {cores} cores, {CALLERS} callers")

    options = ["--model", f"m={arguments.model}", "--linker", "none"]
    # The bare decoder runs between the two, so that the machine's load changes least between the sides.
    with running_service(*options, "--replicas", cores, "--max-batch", 1) as service:
        unbatched, alone = asyncio.run(throughput("Batching off", service, articles))
    bare_seconds, summaries = run_bare(arguments.model, articles, cores)
    bare = len(articles) / bare_seconds
    print(f"Bare decoder: {bare:.1f} a second")
    with running_service(*options) as service:
        asyncio.run(autoscale(service, articles, cores))
        batched, together = asyncio.run(throughput("Batching on", service, articles))
        same = sum(len(set(three)) == 1 for three in zip(summaries, alone, together, strict=True))
        print(f"{same} blurbs are the same on all three sides")
        print(
            f"Batching gives {batched / unbatched:.2f} times the throughput, "
            f"and {batched / bare:.0%} of the bare decoder's"
        )
        print(f"One caller: {percentiles(asyncio.run(ask_all(service, articles[:16], callers=1))[1])}")
        asyncio.run(overload(service, articles, OVERLOAD * batched, arguments.overload_seconds))
        share = articles[: len(articles) // 3]
        asyncio.run(kill_a_replica(service, share, after_seconds=len(share) / batched / 3))


if __name__ == "__main__":
    main()

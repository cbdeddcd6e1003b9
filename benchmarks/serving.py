"""`scibrief serve` under load on loopback: batching, overload, and a killed replica.

    python -m benchmarks.serving CATALOGUE [--model M] [--articles N]

The service has one one-thread replica for each core, and shares the cores with Ray and with the callers.
The bare decoder has as many processes, and the cores to itself. Every request holds one article.
"""

import argparse
import asyncio
import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import cycle, islice
from typing import NamedTuple

import aiohttp
import numpy as np
import psutil
from benchmarks.job import run_bare
from tests.serving.service import Service, running_service

from scibrief import Article
from scibrief.allocator import KEEP_FREED_MEMORY
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records

CALLERS = 32
OVERLOAD = 5
MEMORY_SAMPLES = 6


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


async def throughput(label: str, service: Service, articles: Sequence[Article], bare: list[str]) -> float:
    await ask_all(service, articles[:CALLERS])  # connections and caches
    psutil.cpu_percent()
    seconds, answers = await ask_all(service, articles)
    same = sum(answer.summary == summary for answer, summary in zip(answers, bare, strict=True))
    print(
        f"{label}: {len(articles) / seconds:.1f} a second, {percentiles(answers)}, "
        f"statuses {statuses(answers)}, {same} blurbs as the bare decoder's, "
        f"cores {psutil.cpu_percent():.0f}% busy"
    )
    return len(articles) / seconds


async def overload(service: Service, articles: Sequence[Article], rate: float, seconds: float) -> None:
    """Requests arrive on a timetable, whether or not earlier ones have been answered."""
    family, megabytes = service.family(), []

    async def watch_memory() -> None:
        for _ in range(MEMORY_SAMPLES):
            await asyncio.sleep(seconds / MEMORY_SAMPLES)
            megabytes.append(sum(one.memory_info().rss for one in family if one.is_running()) // 10**6)

    async with connect(service) as session:
        started, calls, watcher = time.monotonic(), [], asyncio.create_task(watch_memory())
        for number, article in enumerate(islice(cycle(articles), int(rate * seconds))):
            await asyncio.sleep(started + number / rate - time.monotonic())
            calls.append(asyncio.create_task(ask(session, article)))
        sent = len(calls) / (time.monotonic() - started)
        answers = await asyncio.gather(*calls)
        elapsed = time.monotonic() - started
        await watcher
        after = await ask(session, articles[0])
    print(f"Overload, {sent:.0f} a second for {seconds:.0f} s: statuses {statuses(answers)}")
    for status in statuses(answers):
        those = [answer for answer in answers if answer.status == status]
        print(f"  {status}: {len(those) / elapsed:.1f} a second, {percentiles(those)}")
    print(f"  resident MB of all the service's processes, at equal intervals: {megabytes}")
    print(f"  the next request: status {after.status} in {after.seconds * 1000:.0f} ms")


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
    parser.add_argument("--overload-seconds", type=float, default=30)
    arguments = parser.parse_args()

    cores = len(os.sched_getaffinity(0))
    os.environ.update(KEEP_FREED_MEMORY, OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    records = (
        one for file in expand_inputs([arguments.catalogue]) for one in read_records(file, ReadOptions())
    )
    articles = list(islice((one for one in records if isinstance(one, Article)), arguments.articles))
    print(f"{len(articles)} articles, model {arguments.model}, {cores} cores, {CALLERS} callers")

    bare_seconds, summaries = run_bare(arguments.model, articles, cores)
    bare = len(articles) / bare_seconds
    print(f"Bare decoder: {bare:.1f} a second")
    options = ["--model", f"m={arguments.model}", "--linker", "none", "--replicas", cores]
    with running_service(*options) as service:
        batched = asyncio.run(throughput("Batching on", service, articles, summaries))
        print(f"One caller: {percentiles(asyncio.run(ask_all(service, articles[:16], callers=1))[1])}")
        asyncio.run(overload(service, articles, OVERLOAD * batched, arguments.overload_seconds))
        share = articles[: len(articles) // 3]
        asyncio.run(kill_a_replica(service, share, after_seconds=len(share) / batched / 3))
    with running_service(*options, "--max-batch", 1) as service:
        unbatched = asyncio.run(throughput("Batching off", service, articles, summaries))
    print(
        f"Batching gives {batched / unbatched:.2f} times the throughput, "
        f"and {batched / bare:.0%} of the bare decoder's"
    )


if __name__ == "__main__":
    main()

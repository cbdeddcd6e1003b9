"""The whole `scibrief summarize` job against the bare decoder, on the same articles and cores.

    python -m benchmarks.job CATALOGUE [--model M] [--workers N]

The bare side is one-thread processes without Ray. Each holds an equal share of the articles in memory
and summarizes it in one call. The job is timed over reading, decoding and writing. Neither side counts
starting its processes and loading the model, which is shown apart.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier

from benchmarks.corpus import read_articles

from scibrief import Article, load_summarizer
from scibrief.allocator import KEEP_FREED_MEMORY


def decode_share(model: str, articles: Sequence[Article], all_loaded: Barrier) -> tuple[float, list[str]]:
    try:
        summarizer = load_summarizer(model, device="cpu")
    except BaseException:
        all_loaded.abort()
        raise
    all_loaded.wait()
    started = time.monotonic()
    blurbs = summarizer.summarize(articles)
    return time.monotonic() - started, [blurb.summary for blurb in blurbs]


def run_bare(model: str, articles: Sequence[Article], workers: int) -> tuple[float, list[str]]:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(workers, context) as processes:
        all_loaded = manager.Barrier(workers)
        shares = [articles[first::workers] for first in range(workers)]
        running = [processes.submit(decode_share, model, share, all_loaded) for share in shares]
        seconds, summaries = zip(*(share.result() for share in running), strict=True)
    return max(seconds), [summaries[at % workers][at // workers] for at in range(len(articles))]


def run_job(model: str, catalogue: str, workers: int) -> tuple[dict[str, float], list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "blurbs.jsonl")
        options = ["-o", str(output), "--model", model, "--workers", str(workers), "--address", "local"]
        subprocess.run([sys.executable, "-m", "scibrief_jobs", "summarize", catalogue, *options], check=True)
        report = json.loads(Path(f"{output}.report.json").read_bytes())
        blurbs = map(json.loads, output.read_bytes().splitlines())
        return report["seconds"], [blurb["summary"] for blurb in blurbs if blurb["input_hash"]]


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue")
    parser.add_argument("--model", default="default")
    parser.add_argument("--workers", type=int, choices=range(1, len(cores) + 1), default=len(cores))
    arguments = parser.parse_args()

    # Both sides inherit these, so Ray's own processes must share the workers' cores.
    os.sched_setaffinity(0, cores[: arguments.workers])
    os.environ.update(KEEP_FREED_MEMORY, OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    articles = read_articles([arguments.catalogue])

    bare_seconds, bare_summaries = run_bare(arguments.model, articles, arguments.workers)
    parts, job_summaries = run_job(arguments.model, arguments.catalogue, arguments.workers)
    job_seconds = parts["read"] + parts["summarize"] + parts["write"]
    same = sum(bare == job for bare, job in zip(bare_summaries, job_summaries, strict=True))

    print(f"{len(articles)} articles, model {arguments.model}, {arguments.workers} one-thread workers\n")
    print("| Side | Seconds | Articles a second | Share of bare |\n| --- | --- | --- | --- |")
    for side, seconds in [("Bare decoder", bare_seconds), ("Whole job after start-up", job_seconds)]:
        print(f"| {side} | {seconds:.1f} | {len(articles) / seconds:.2f} | {bare_seconds / seconds:.0%} |")
    print("\nThe job's seconds:", ", ".join(f"{part} {seconds:.1f}" for part, seconds in parts.items()))
    print(f"Identical blurbs: {same} of {len(articles)}")


if __name__ == "__main__":
    main()

"""Time and memory of `scibrief stats` as the corpus grows.

    python benchmarks/stats.py CATALOGUE... [--articles N]... [--ingest]

Each corpus is the catalogues' articles over and over, every copy with made-up words of its own, so that
the vocabulary keeps growing. Memory is the peak of the proportional set sizes of all processes together,
and needs Linux.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from scibrief import Article
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all

COMMAND = [sys.executable, "-m", "scibrief_jobs"]
NEW_WORDS = 3
AS_LETTERS = str.maketrans("0123456789", "bcdfghjkmn")


def write_corpus(articles: Sequence[Article], count: int, path: Path) -> None:
    with path.open("w") as file:
        for number, article in enumerate(islice(cycle(articles), count)):
            words = " ".join(f"q{number}{word}".translate(AS_LETTERS) for word in range(NEW_WORDS))
            abstract = f"{article.abstract} With {words}."
            row = {"id": f"a{number}", "title": article.title, "abstract": abstract}
            print(json.dumps(row | {"summary": article.reference_summaries[:1]}), file=file)


def measure(corpus: Path, output: Path) -> tuple[float, float, float]:
    """Seconds on the clock and of the processors, and the peak memory in MB."""
    started, peak, busy = time.monotonic(), 0, {}
    job = psutil.Popen(
        [*COMMAND, "stats", corpus, "-o", output, "--address", "local"], stdout=subprocess.DEVNULL
    )
    while job.poll() is None:
        memory = 0
        with suppress(psutil.Error):  # a process has just ended
            for process in [job, *job.children(recursive=True)]:
                memory += process.memory_full_info().pss
                busy[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, memory)
        time.sleep(1)
    if job.returncode:
        sys.exit(job.returncode)
    return time.monotonic() - started, sum(busy.values()), peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogues", nargs="+")
    parser.add_argument("--articles", type=int, action="append")
    parser.add_argument("--ingest", action="store_true", help="measure on ingested shards, not on one file")
    arguments = parser.parse_args()
    records = read_all(expand_inputs(arguments.catalogues), ReadOptions())
    articles = [record for record in records if isinstance(record, Article)]

    print("| Articles | Different words | Seconds | Processor seconds | Peak MB |\n" + "| --- " * 5 + "|")
    for count in arguments.articles or [30_000, 308_000]:
        with tempfile.TemporaryDirectory() as folder:
            corpus, output = Path(folder, "corpus.jsonl"), Path(folder, "stats")
            write_corpus(articles, count, corpus)
            if arguments.ingest:
                subprocess.run([*COMMAND, "ingest", corpus, "-o", Path(folder, "in")], check=True)
                corpus = Path(folder, "in")
            seconds, busy, memory = measure(corpus, output)
            words = json.loads((output / "stats.json").read_bytes())["splits"]["all"]["figures"]["vocabulary"]
        print(f"| {count:,} | {words:,} | {seconds:.0f} | {busy:.0f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()

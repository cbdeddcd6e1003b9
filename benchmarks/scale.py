"""Time and memory of the jobs at the size of a back-catalogue.

    python -m benchmarks.scale CATALOGUE [--only growth|resume|s3|leak]...

growth  ingest, stats and summarize --model lead-2, on a small corpus and on a large one
resume  the large summarize again, killed when it is nearly finished, and then run to its end
s3      the small corpus as separate JATS files, on an S3 server on loopback
leak    the default model's memory, from the first tenth of a long job to the last

A corpus is the catalogue's articles over and over, every copy with made-up words of its own, so that the
vocabulary keeps growing. Memory is the proportional set size of all a job's processes, Ray's included.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

import psutil
from benchmarks.corpus import read_articles
from tests.cluster.local_cluster import BUCKET, s3_store

from scibrief import Article
from scibrief.stages.summarize.output import Output

NEW_WORDS = 3
AS_LETTERS = str.maketrans("0123456789", "bcdfghjkmn")
NEARLY_FINISHED = 0.98
SAMPLE_SECONDS = 1.0
JATS = """<article><front><article-meta><article-id pub-id-type="doi">10.5555/{}</article-id>
<title-group><article-title>{}</article-title></title-group><abstract><p>{}</p></abstract>
<abstract abstract-type="toc"><p>{}</p></abstract></article-meta></front></article>"""


@dataclass
class Usage:
    seconds: float = 0
    megabytes: list[float] = field(default_factory=list)
    processor_seconds: dict[int, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.seconds:.0f} | {sum(self.processor_seconds.values()):.0f} | {max(self.megabytes):,.0f}"


def copies(articles: Sequence[Article], count: int) -> Iterator[Article]:
    for number, article in enumerate(islice(cycle(articles), count)):
        words = " ".join(f"q{number}{word}".translate(AS_LETTERS) for word in range(NEW_WORDS))
        yield replace(article, id=f"a{number}", abstract=f"{article.abstract} With {words}.")


def write_corpus(articles: Sequence[Article], count: int, folder: Path) -> Path:
    with (path := folder / f"{count}.jsonl").open("w") as file:
        for one in copies(articles, count):
            row = {"id": one.id, "title": one.title, "abstract": one.abstract}
            print(json.dumps(row | {"summary": one.reference_summaries[:1]}), file=file)
    return path


def run(*arguments: object, kill_when: Callable[[], bool] = lambda: False) -> Usage:
    command = [sys.executable, "-m", "scibrief_jobs", *map(str, arguments), "--address", "local"]
    usage, started = Usage(), time.monotonic()
    with tempfile.TemporaryFile("w+") as messages:
        job = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        while job.poll() is None and not kill_when():
            if time.monotonic() - started > len(usage.megabytes) * SAMPLE_SECONDS:
                sample(job, usage)
            time.sleep(0.1)
        if job.poll():
            messages.seek(0)
            sys.exit(messages.read())
    with suppress(psutil.NoSuchProcess):
        job.kill()
    job.wait()
    usage.seconds = time.monotonic() - started
    return usage


def sample(job: psutil.Popen, usage: Usage) -> None:
    memory, family = 0, []
    with suppress(psutil.Error):
        family = [job, *job.children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):  # it has just ended
            memory += process.memory_full_info().pss
            usage.processor_seconds[process.pid] = sum(process.cpu_times()[:2])
    usage.megabytes.append(memory / 1e6)


def three_jobs(label: str, corpus: object, folder: str) -> None:
    for job, *options in [["ingest"], ["stats"], ["summarize", "--model", "lead-2"]]:
        output = f"{folder}/{job}" + ".jsonl" * (job == "summarize")
        print(f"| {job} | {label} | {run(job, corpus, '-o', output, *options)} |", flush=True)


def report_of(output: object) -> dict:
    return json.loads(Output(str(output)).report.read() or b"")


def working_seconds(output: object) -> float:
    return sum(seconds for part, seconds in report_of(output)["seconds"].items() if part != "start_up")


def resume(corpus: Path, count: int, unbroken: Path) -> None:
    output = corpus.with_name("resumed.jsonl")
    command, results = ["summarize", corpus, "--model", "lead-2", "-o"], Output(str(output)).journal.results
    if not unbroken.exists():
        run(*command, unbroken)
    run(*command, output, kill_when=lambda: sum(map(len, results.ranges())) >= NEARLY_FINISHED * count)
    run(*command, output)
    again, whole = working_seconds(output), working_seconds(unbroken)
    print(
        f"\nResuming with {report_of(output)['decoded']:,} of {count:,} left: {again:.1f} s beyond start-up, "
        f"{again / whole:.1%} of the whole job's {whole:.0f} s. "
        f"The same output: {output.read_bytes() == unbroken.read_bytes()}\n"
    )


def on_s3(articles: Sequence[Article], count: int) -> None:
    def upload(one: Article) -> None:
        texts = (one.id, one.title, one.abstract, "".join(one.reference_summaries[:1]))
        store.put(f"jats/{one.id}.xml", JATS.format(*map(escape, texts)).encode())

    with s3_store() as store:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(upload, copies(articles, count)))
        three_jobs(f"{count:,} JATS files on S3", f"s3://{BUCKET}/jats", f"s3://{BUCKET}/out")
        print("\nStatuses from S3:", report_of(f"s3://{BUCKET}/out/summarize.jsonl")["statuses"])


def leak(corpus: Path, count: int) -> None:
    output = corpus.with_name("default.jsonl")
    usage = run("summarize", corpus, "-o", output)
    size = len(usage.megabytes)
    peaks = [round(max(usage.megabytes[size * part // 10 : size * (part + 1) // 10])) for part in range(10)]
    print(f"| summarize, default model | {count:,} | {usage} |\n\nPeak MB in each tenth of that job: {peaks}")
    print(f"{count / working_seconds(output):.2f} a second beyond start-up:", report_of(output)["statuses"])


def main() -> None:
    parts = ["growth", "resume", "s3", "leak"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue")
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--small", type=int, default=30_000)
    parser.add_argument("--large", type=int, default=308_000)
    parser.add_argument("--decoded", type=int, default=10_000, help="articles for the default model")
    arguments = parser.parse_args()
    articles, parts = read_articles([arguments.catalogue]), arguments.only or parts

    print("| Job | Articles | Seconds | Processor seconds | Peak MB |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, large = Path(scratch), arguments.large
        if "growth" in parts:
            for count in (arguments.small, large):
                three_jobs(f"{count:,}", write_corpus(articles, count, folder), f"{folder}/{count}")
        if "resume" in parts:
            resume(write_corpus(articles, large, folder), large, folder / str(large) / "summarize.jsonl")
        if "s3" in parts:
            on_s3(articles, arguments.small)
        if "leak" in parts:
            leak(write_corpus(articles, arguments.decoded, folder), arguments.decoded)


if __name__ == "__main__":
    main()

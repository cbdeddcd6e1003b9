"""Speed and memory of `scibrief ingest` on PubMed XML, beside a bare lxml pass over the same file.

    python -m benchmarks.ingest [--like FILE...] [--mb 100 1000]

The files are made of made-up records shaped like PubMed's, or with --like of real ones, repeated under
new PMIDs and DOIs. Each program is one process, charged its processor time from start to exit.
The two take turns on one core, so that whatever else the machine does slows both alike.
"""

import argparse
import gzip
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from lxml import etree

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples" / "training.jsonl"


def made_up_records() -> Iterator[str]:
    noise = random.Random(0)
    for line in EXAMPLES.read_text(encoding="utf-8").splitlines():
        article = {key: re.sub("<.*?>|[<&]", "", str(text)) for key, text in json.loads(line).items()}
        text = article["abstract"] + " In CO<sub>2</sub>." * (noise.random() < 0.2)
        authors = (
            "<Author><LastName>Okafor</LastName><ForeName>Ada</ForeName><Initials>A</Initials><AffiliationInfo>"
            "<Affiliation>Chemistry, Example University.</Affiliation></AffiliationInfo></Author>\n"
        ) * noise.randint(1, 10)
        subjects = '<MeshHeading><DescriptorName UI="D015032">Zinc</DescriptorName></MeshHeading>\n' * 10
        references = (
            "<Reference><Citation>Metals. 2001;3:1-9.</Citation><ArticleIdList>"
            '<ArticleId IdType="pubmed">7</ArticleId></ArticleIdList></Reference>\n'
        ) * noise.choice([0, 0, 30, 50])
        yield f"""<PubmedArticle><MedlineCitation><PMID Version="1">1</PMID><Article><Journal><JournalIssue>
<PubDate><Year>2020</Year></PubDate></JournalIssue><Title>Metals</Title></Journal>
<ArticleTitle>{article["title"]}</ArticleTitle><Abstract><AbstractText Label="AIM">{text}</AbstractText>
<AbstractText Label="RESULTS">{text}</AbstractText></Abstract><AuthorList>{authors}</AuthorList></Article>
<MeshHeadingList>{subjects}</MeshHeadingList></MedlineCitation><PubmedData><ArticleIdList>
<ArticleId IdType="doi">10.5555/a</ArticleId></ArticleIdList><ReferenceList>{references}</ReferenceList>
</PubmedData></PubmedArticle>"""


def real_records(files: list[Path]) -> Iterator[str]:
    for file in files:
        xml = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        yield from re.findall("<PubmedArticle>.*?</PubmedArticle>", xml.decode(), re.DOTALL)


def write_file(path: Path, records: list[str], size: float) -> int:
    numbered = [re.sub(r"(<PMID[^>]*>)\d+", "\\1\0", record, count=1) for record in records]
    templates = [re.sub(r'(IdType="doi"[^>]*>)[^<]+', "\\g<1>10.5555/\0", one).encode() for one in numbered]
    with path.open("wb") as file:
        file.write(b"<PubmedArticleSet>\n")
        for count, template in enumerate(cycle(templates), 1):
            file.write(template.replace(b"\0", b"%d" % count) + b"\n")
            if file.tell() >= size:
                break
        file.write(b"</PubmedArticleSet>\n")
    return count


def bare_pass(path: str) -> None:
    """Takes the same fields, and neither cleans nor stores them."""
    count = 0
    for _, record in etree.iterparse(path, tag="PubmedArticle"):
        article = record.find("MedlineCitation/Article")
        fields = (
            record.findtext("MedlineCitation/PMID"),
            record.findtext("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"),
            "".join(article.find("ArticleTitle").itertext()),
            " ".join("".join(part.itertext()) for part in article.iterfind("Abstract/AbstractText")),
            article.findtext("Journal/Title"),
            article.findtext("Journal/JournalIssue/PubDate/Year"),
        )
        count += bool(fields[0])
        record.clear()
        while record.getprevious() is not None:
            del record.getparent()[0]
    print(count)


def started(*arguments: str | Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def cost(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Processor seconds, and the peak resident memory in MB."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {process.args!r}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--like", type=Path, nargs="+", help="PubMed XML files whose records are repeated")
    parser.add_argument("--mb", type=float, nargs="+", default=[100, 1000])
    parser.add_argument("--bare", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.bare:
        bare_pass(arguments.bare)
        return
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    records = list(real_records(arguments.like) if arguments.like else made_up_records())
    print("| MB | Records | lxml, s | ingest, s | Speed against lxml | Peak MB | Against the first |")
    print("| --- " * 7 + "|")
    peaks = []
    for size in arguments.mb:
        with tempfile.TemporaryDirectory() as folder:
            file, output = Path(folder, "pubmed.xml"), Path(folder, "out")
            count = write_file(file, records, size * 1e6)
            peer = started(__file__, "--bare", file)
            ours, peak = cost(started("-m", "scibrief_jobs", "ingest", file, "-o", output))
            bare, _ = cost(peer)
            assert json.loads((output / "manifest.json").read_text())["articles"] == count
        peaks.append(peak)
        cells = f"{bare:.1f} | {ours:.1f} | {bare / ours:.0%} | {peak:.0f} | {peak / peaks[0]:.2f}"
        print(f"| {size:,.0f} | {count:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

import csv
import json
from dataclasses import asdict, replace

import pyarrow.parquet as pq
import pytest
from tests.catalogues import read_lines
from tests.papers import paper, write_papers

from scibrief import Citance, load_linker
from scibrief.errors import UsageError
from scibrief.stages.link import job, tasks
from scibrief.stages.link.job import LinkJob, run_job
from scibrief.stages.link.output import LinkOutput

pytestmark = pytest.mark.usefixtures("ray_cluster")


def rows(records):
    return json.loads(json.dumps([*map(asdict, records)]))


def test_a_job_gives_one_link_for_each_citance_in_order_and_then_rests(tmp_path):
    odd = replace(paper(2), citances=[Citance(id="1", text="")])
    bad = json.dumps({"id": "bad", "sentences": 3, "citances": ["One", "Two"]})
    papers = [paper(1), odd, paper(1), replace(paper(3), citances=())]
    source = write_papers(tmp_path / "in.jsonl", [*papers, bad, "{cut off"])
    settings = LinkJob(inputs=[source], output=str(tmp_path / "out.jsonl"), linker="bm25", digest=True)

    report = run_job(settings).report
    linker, links = load_linker("bm25"), read_lines(tmp_path / "out.jsonl")
    assert links[:13] == rows(linker.link(papers))
    assert [(link["paper_id"], link["citance_id"], link["reason"]) for link in links[13:]] == [
        ("bad", "1", "wrong_type"),
        ("bad", "2", "wrong_type"),
        ("", "", "broken_json"),
    ]
    assert links[-1]["detail"].startswith(f"{source}:6: ")
    assert report.statuses == {"ok": 12, "skipped": 1, "failed": 3}
    assert read_lines(tmp_path / "out.digests.jsonl")[:4] == rows(map(linker.digest, papers))

    assert run_job(settings).already_finished
    with pytest.raises(UsageError, match="add --overwrite"):
        run_job(replace(settings, linker="vsm"))
    with pytest.raises(UsageError, match="is an input"):
        run_job(replace(settings, output=source, overwrite=True))


def test_an_interrupted_job_links_only_what_is_missing(tmp_path, monkeypatch):
    papers = [paper(number) for number in range(tasks.PAPERS_A_PAGE + 8)]
    source = write_papers(tmp_path / "in.jsonl", papers)
    settings = LinkJob(inputs=[source], output=str(tmp_path / "out"), linker="bm25", digest=True, workers=1)

    def stop_early(journal, *arguments):
        tasks.link_missing(journal, *arguments)
        (journal.results.folder / journal.results.folder.names()[-1]).delete()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, "link_missing", stop_early)
        run_job(settings)
    assert not LinkOutput(settings.output).files()
    with pytest.raises(UsageError, match="half-finished by another job: linker was 'bm25'"):
        run_job(replace(settings, linker="vsm"))

    assert run_job(settings).report.resumed_papers == tasks.PAPERS_A_PAGE
    assert pq.read_table(tmp_path / "out").to_pylist() == rows(load_linker("bm25").link(papers))
    assert pq.read_table(tmp_path / "out" / "_digests.parquet").num_rows == len(papers)


def test_csv_keeps_text_as_text_and_stale_digests_go(tmp_path):
    write_papers(tmp_path / "in.jsonl", [replace(paper(1), id="=cmd()")])
    settings = LinkJob(inputs=[str(tmp_path)], output=str(tmp_path / "out.csv"), linker="vsm", digest=True)
    run_job(settings)
    assert (tmp_path / "out.digests.csv").exists()
    assert run_job(replace(settings, digest=False, overwrite=True)).report.papers == 1
    assert not (tmp_path / "out.digests.csv").exists()
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        first = next(csv.DictReader(file))
    assert first["paper_id"] == "'=cmd()"
    assert json.loads(first["sentence_ids"])[0] == paper(1).citances[0].gold_sentence_ids[0]

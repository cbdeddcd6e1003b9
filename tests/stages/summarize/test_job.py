import json

import pyarrow.parquet as pq
import pytest
from tests.catalogues import article, read_lines, write_catalogue

from scibrief.errors import ScibriefError, UsageError
from scibrief.stages import reading
from scibrief.stages.resumable import output
from scibrief.stages.summarize.job import SummarizeJob, run_job
from scibrief.stages.summarize.output import Output
from scibrief.summarizers.method import SummarySettings

ONE_SENTENCE = SummarySettings(sentences=1)


@pytest.fixture
def catalogue(tmp_path):
    return write_catalogue(tmp_path / "in.jsonl", map(article, range(10)))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_every_record_gives_one_blurb_in_input_order(summarize, tmp_path, out):
    first = write_catalogue(tmp_path / "b.jsonl", [article(0), "{broken", article(1, abstract="")])
    second = write_catalogue(tmp_path / "a.jsonl", [article(2, id="a0"), *map(article, range(3, 9))])
    report = summarize([first, second], out).report
    blurbs = read_lines(out)
    places = [(str(first), line) for line in (1, 2, 3)] + [(str(second), line) for line in range(1, 8)]
    assert [tuple(blurb["source"].values()) for blurb in blurbs] == places
    assert [(blurb["status"], blurb["reason"]) for blurb in blurbs[:3]] == [
        ("ok", None),
        ("failed", "broken_json"),
        ("skipped", "missing_abstract"),
    ]
    assert (report.records, report.decoded, report.unreadable, report.statuses["ok"]) == (10, 9, 1, 8)
    assert report.first_repeated_ids == [
        {"id": "a0", "count": 2, "sources": [blurbs[0]["source"], blurbs[3]["source"]]}
    ]
    stored = json.loads((tmp_path / "out.jsonl.report.json").read_text())
    assert stored == {"format_version": 1, **report.model_dump()}
    assert not list(tmp_path.glob(".*"))


def test_a_folder_is_one_parquet_dataset_and_loses_only_its_own_files(
    summarize, catalogue, tmp_path, monkeypatch
):
    monkeypatch.setattr(output, "SHARD_ROWS", 4)
    folder = tmp_path / "new" / "blurbs"
    assert len(summarize(catalogue, folder).report.files) == 3
    assert pq.read_table(folder)["id"].to_pylist() == [f"a{number}" for number in range(10)]
    (folder / "notes.txt").write_text("mine")
    summarize(write_catalogue(catalogue, map(article, range(4))), folder, overwrite=True)
    assert {path.name for path in folder.iterdir()} == {"_report.json", "blurbs-00000.parquet", "notes.txt"}


@pytest.mark.parametrize("flags", [{}, {"overwrite": True}, {"update": True}])
def test_the_same_command_finishes_what_is_missing(summarize, catalogue, out, tmp_path, flags):
    summarize(catalogue, out, interrupt_after=2, **flags)
    assert not out.exists()
    report = summarize(catalogue, out, **flags).report
    assert (summarize.decoded, report.decoded, report.resumed) == ([0, 1, 2, 3], 4, 6)
    summarize(catalogue, tmp_path / "unbroken.jsonl")
    assert out.read_bytes() == (tmp_path / "unbroken.jsonl").read_bytes()


def test_a_kill_while_publishing_is_made_good(summarize, catalogue, tmp_path, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Output, "sizes", killed)
        summarize(catalogue, tmp_path / "out", interrupt_after=99, overwrite=True)
    assert not (tmp_path / "out" / "_report.json").exists()
    assert summarize(catalogue, tmp_path / "out").report.resumed == 10
    assert pq.read_table(tmp_path / "out").num_rows == 10


def test_a_half_finished_output_refuses_another_job(summarize, catalogue, out, tmp_path):
    summarize(catalogue, out, interrupt_after=1)
    with pytest.raises(UsageError, match="sentences was 2, and is now 1"):
        summarize(catalogue, out, settings=ONE_SENTENCE)
    with pytest.raises(UsageError, match=r"more\.jsonl was not among its inputs"):
        summarize([catalogue, write_catalogue(tmp_path / "more.jsonl", [article(99)])], out, update=True)
    write_catalogue(catalogue, map(article, range(11)))
    with pytest.raises(UsageError, match=r"in\.jsonl has been modified"):
        summarize(catalogue, out)
    assert summarize(catalogue, out, overwrite=True).report.decoded == 11


def test_a_finished_job_is_left_alone_and_another_is_refused(summarize, catalogue, out):
    first, written = summarize(catalogue, out), out.stat().st_mtime_ns
    again = summarize(catalogue, out)
    assert (again.already_finished, again.report, summarize.decoded) == (True, first.report, [])
    with pytest.raises(UsageError, match=r"--update.*--overwrite"):
        summarize(catalogue, out, settings=ONE_SENTENCE)
    assert out.stat().st_mtime_ns == written
    out.unlink()
    assert summarize(catalogue, out).report.decoded == 10


@pytest.mark.parametrize("update", [False, True])
@pytest.mark.parametrize("theirs", ["theirs.jsonl", "theirs.csv", "theirs/part-0.parquet"])
def test_files_of_others_are_not_replaced_unasked(summarize, catalogue, tmp_path, theirs, update):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text('{"precious": 1}')
    for _ in range(2):
        with pytest.raises(ScibriefError, match="--overwrite"):
            summarize(catalogue, tmp_path / theirs.partition("/")[0], update=update)
    assert (tmp_path / theirs).read_text() == '{"precious": 1}'


def test_an_input_is_never_replaced(summarize, catalogue, tmp_path):
    before = catalogue.read_bytes()
    other = write_catalogue(tmp_path / "other.jsonl", [article(99)])
    (tmp_path / "link").symlink_to(tmp_path)
    for inputs in ([catalogue, other], tmp_path / "*.jsonl", tmp_path / "link" / "in.jsonl"):
        with pytest.raises(UsageError, match="is an input"):
            summarize(inputs, catalogue, overwrite=True)
    assert catalogue.read_bytes() == before


def test_an_output_inside_the_input_folder_is_not_read_as_input(summarize, catalogue, out, tmp_path):
    summarize(tmp_path, out)
    assert summarize(tmp_path, out, update=True).report.reused == 10


@pytest.mark.parametrize("name", ["out.json", "out.jsonl.gz", "out.xlsx"])
def test_an_output_that_would_be_a_misnamed_folder_is_refused(summarize, catalogue, tmp_path, name):
    with pytest.raises(UsageError, match=r"\.jsonl file"):
        summarize(catalogue, tmp_path / name)


def test_an_output_that_cannot_be_written_is_named(summarize, catalogue):
    with pytest.raises(ScibriefError, match=r"in\.jsonl/out\.csv"):
        summarize(catalogue, catalogue / "out.csv")


def test_a_journal_that_lost_a_file_publishes_nothing(summarize, tmp_path, out):
    catalogue = write_catalogue(tmp_path / "in.jsonl", [article(0), "{broken"])
    summarize(catalogue, out, interrupt_after=0)
    next((tmp_path / ".out.jsonl.scibrief-work" / "settled").iterdir()).unlink()
    with pytest.raises(ScibriefError, match="holds 1 of 2 records"):
        summarize(catalogue, out)
    assert not out.exists()


def test_many_files_are_read_on_ray_and_keep_their_order(ray_cluster, tmp_path, out):
    count = reading._PARALLEL_FILES * 2 + 1
    (tmp_path / "in").mkdir()
    for number in range(count):
        write_catalogue(tmp_path / "in" / f"{number}.jsonl", [article(number)])
    run_job(SummarizeJob(inputs=[str(tmp_path / "in")], output=str(out), model="lead-2", workers=1))
    assert [blurb["id"] for blurb in read_lines(out)] == [f"a{number}" for number in range(count)]


def test_a_neural_model_runs_in_the_pool(ray_cluster, tiny_bart, catalogue, out):
    job = SummarizeJob(inputs=[str(catalogue)], output=str(out), model=str(tiny_bart), workers=1)
    report = run_job(job).report
    assert report.statuses["ok"] + report.statuses["fallback"] == 10
    assert {blurb["model_version"] for blurb in read_lines(out)} == {report.model_version}

import json
import random
from pathlib import Path

import pytest
from tests.documents import deletion, pubmed, pubmed_article

from scibrief.errors import ScibriefError
from scibrief.formats.ingested.shards import ShardWriter
from scibrief.formats.ingested.splits import SPLITS, SplitSettings
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records
from scibrief.formats.revisions import find_revisions
from scibrief.formats.tables import table_to_records
from scibrief.records import Article
from scibrief.stages.ingest.job import ingest
from scibrief.stages.reading import read_dataset

RULE = SplitSettings(validation=0.2, test=0.1, seed=3)
SHARD_BYTES = 100_000


def run(inputs, output, **changes):
    settings = {"options": ReadOptions(), "split_rule": RULE, "shard_mb": SHARD_BYTES / 1e6}
    return ingest([str(inputs)], str(output), **settings | changes)


def records_of(path):
    return [record for file in expand_inputs([str(path)]) for record in read_records(file, ReadOptions())]


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder, noise = tmp_path_factory.mktemp("exports"), random.Random(0)
    rows = [
        {"id": f"n{n}", "title": "H<sub>2</sub>", "abstract": noise.randbytes(200).hex()} for n in range(2500)
    ]
    (folder / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + "{broken\n")
    (folder / "b.csv").write_text("id,doi,abstract\nn7,,Again.\nx,10.5555/A,\ny,10.5555/a,Same DOI.\n")
    (folder / "c.xml").write_text("<?xml version='1.0'?><article/>")
    return folder


@pytest.fixture(scope="module")
def ingested(exports, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ingested")
    run(exports, folder)
    return folder


@pytest.fixture
def small(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text("id,abstract\na,One.\nb,Two.\n")
    return tmp_path / "in"


def test_the_dataset_numbers_every_record_in_input_order(exports, ray_cluster):
    dataset = read_dataset(expand_inputs([str(exports)]), ReadOptions())
    numbered = {}
    for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
        keys = zip(table["file_index"].to_pylist(), table["position"].to_pylist(), strict=True)
        numbered.update(zip(keys, table_to_records(table), strict=True))
    assert [numbered[key] for key in sorted(numbered)] == records_of(exports)
    assert sorted(numbered)[-5:] == [(0, 2501), (1, 1), (1, 2), (1, 3), (2, 1)]


def test_each_split_reads_back_as_its_articles_in_order_with_their_sources(exports, ingested):
    articles = [record for record in records_of(exports) if isinstance(record, Article)]
    by_split = [[article for article in articles if RULE.split_of(article) == split] for split in SPLITS]
    assert [records_of(ingested / split) for split in SPLITS] == by_split
    assert records_of(ingested) == [article for split in by_split for article in split]


def test_the_manifest_accounts_for_every_record(ingested):
    manifest = json.loads((ingested / "manifest.json").read_text())
    counts = [
        manifest[key] for key in ("format_version", "records", "articles", "without_abstract", "repeated")
    ]
    assert counts == [1, 2505, 2503, 1, 2]
    assert sum(manifest["splits"].values()) == 2503
    assert manifest["reasons"] == {"broken_json": 1, "unsupported_format": 1}
    assert [(file["articles"], file["rejected"]) for file in manifest["inputs"]] == [
        (2500, 1),
        (3, 0),
        (0, 1),
    ]
    assert [reject["source"]["position"] for reject in json_lines(ingested / "_rejects.jsonl")] == [2501, 1]
    repeats = {
        repeat["id"]: repeat["repeats"]["position"] for repeat in json_lines(ingested / "_repeats.jsonl")
    }
    assert repeats == {"n7": 8, "y": 3}


def test_shards_have_the_size_asked_for(ingested):
    *full, last = [shard.stat().st_size for shard in sorted((ingested / "train").iterdir())]
    assert len(full) >= 3
    assert full == pytest.approx([SHARD_BYTES] * len(full), rel=0.2)
    assert last < SHARD_BYTES * 1.2


def test_nothing_is_overwritten_unasked(small, tmp_path):
    output = tmp_path / "out"
    run(small, output, split_rule=SplitSettings(validation=0, test=1))
    (output / "notes.txt").write_text("mine")
    with pytest.raises(ScibriefError, match="--overwrite"):
        run(small, output)
    with pytest.raises(ScibriefError, match="cannot lie in the output"):
        run(output / "test", output, overwrite=True)
    with pytest.raises(ScibriefError, match="did not write"):
        run(small, output / "test", overwrite=True)
    assert len(records_of(output / "test")) == 2
    run(small, output, split_rule=SplitSettings(validation=0, test=0), overwrite=True)
    assert [shard.parent.name for shard in output.rglob("*.parquet")] == ["train"]
    assert (output / "notes.txt").read_text() == "mine"


def test_an_interrupted_ingest_cannot_be_read_and_is_finished_by_a_rerun(small, monkeypatch):
    output, finish = small / "out", ShardWriter.finish

    def finish_and_stop(writer):
        if finish(writer):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ShardWriter, "finish", finish_and_stop)
        run(small, output)
    for given in (output, output / "train", output / "*" / "*.parquet"):
        with pytest.raises(ScibriefError, match="not finished"):
            records_of(given)
    run(small, output)
    assert sorted(record.id for record in records_of(output)) == ["a", "b"]


def test_a_lost_shard_and_a_newer_version_are_noticed(small, tmp_path):
    manifest = run(small, tmp_path / "out")
    Path(tmp_path, "out", manifest.shards[0].path).unlink()
    with pytest.raises(ScibriefError, match="missing"):
        records_of(tmp_path / "out")
    (tmp_path / "out" / "manifest.json").write_text(json.dumps(manifest.model_dump() | {"format_version": 2}))
    with pytest.raises(ScibriefError, match="upgrade scibrief"):
        records_of(tmp_path / "out")


@pytest.mark.parametrize("in_parallel", [False, True])
def test_an_ingested_folder_takes_and_passes_on_pubmed_updates(tmp_path, monkeypatch, request, in_parallel):
    if in_parallel:
        request.getfixturevalue("ray_cluster")
        monkeypatch.setattr("scibrief.stages.reading._PARALLEL_FILES", 1)
    baseline, later = tmp_path / "baseline", tmp_path / "later"
    baseline.mkdir()
    (baseline / "a.csv").write_text("id,abstract\n3,A table.\n")
    (baseline / "n1.xml").write_text(pubmed(*(pubmed_article(pmid, "Old.") for pmid in (1, 2, 3, 4))))
    (baseline / "n2.xml").write_text(pubmed(pubmed_article(1, "New."), deletion(2, 9)))
    manifest = run(baseline, later / "1-corpus")
    assert (manifest.articles, manifest.revised, manifest.deleted) == (4, 1, 1)

    monkeypatch.undo()
    (later / "2-update.xml").write_text(pubmed(pubmed_article(4, "Newer."), deletion(3)))
    run(later, tmp_path / "merged")
    merged = sorted((one.id, one.abstract) for one in records_of(tmp_path / "merged"))
    assert merged == [("1", "New."), ("3", "A table."), ("4", "Newer.")]
    revisions = find_revisions(expand_inputs([str(tmp_path / "merged")]), ReadOptions())
    assert list(revisions.deletions) == [2, 3, 9]


def test_a_jats_archive_is_a_training_set_as_it_stands(examples, tmp_path):
    run(examples / "full-texts", tmp_path, split_rule=SplitSettings(validation=0, test=0))
    blurbs = [blurb for article in records_of(tmp_path / "train") for blurb in article.reference_summaries]
    assert blurbs == ["A thin citrate shell stops dendrites on zinc anodes."]

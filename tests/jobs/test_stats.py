import json

import pytest
from tests.catalogues import article, write_catalogue

from scibrief.stages import stats


def document(folder):
    return json.loads((folder / "stats.json").read_text())


@pytest.mark.usefixtures("ray_cluster")
def test_an_ingested_corpus_is_described_by_split_and_adds_up_to_its_source(scibrief, tmp_path, monkeypatch):
    records = [article(number, summary=f"{number} films of ZnO split water.") for number in range(60)]
    source = write_catalogue(tmp_path / "in.jsonl", [*records, article(60, abstract=""), "{broken"])
    scibrief("ingest", source, "-o", tmp_path / "ingested")

    status, table, messages = scibrief("stats", source, "-o", tmp_path / "a")
    monkeypatch.setattr(stats, "_BYTES_A_WORKER", 100)
    assert scibrief("stats", tmp_path / "ingested", "-o", tmp_path / "b")[0] == 0

    assert status == 0
    assert table.splitlines()[1].split() == ["Records", "62"]
    assert f"1 broken_json, 1 missing_abstract. The first is at {source}:61" in messages
    direct, ingested = document(tmp_path / "a"), document(tmp_path / "b")
    assert (direct["format_version"], list(direct["splits"])) == (1, ["all"])
    assert [record["source"] for record in direct["first_left_out"]] == [f"{source}:61", f"{source}:62"]
    whole = ingested["splits"].pop("all")
    assert whole["figures"] == direct["splits"]["all"]["figures"] | {"records": 61}
    assert (whole["figures"]["pairs"], whole["figures"]["one_novel_name"]) == (60, 1)
    manifest = json.loads((tmp_path / "ingested" / "manifest.json").read_text())
    assert {name: split["figures"]["records"] for name, split in ingested["splits"].items()} == manifest[
        "splits"
    ]
    assert (tmp_path / "b" / "stats.html").read_text().count('<img src="data:image/svg+xml') == 4


@pytest.mark.parametrize("name", ["stats.json", "stats.html"])
def test_someone_elses_file_is_not_replaced(scibrief, examples, tmp_path, name):
    (tmp_path / name).write_text("ours")
    status, _, messages = scibrief("stats", examples / "training.jsonl", "-o", tmp_path)
    assert status != 0
    assert f"{name} is " in messages
    assert (tmp_path / name).read_text() == "ours"

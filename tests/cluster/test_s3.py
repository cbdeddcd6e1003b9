"""What goes wrong with s3://, against a real server. test_two_nodes.py has the jobs that go right."""

import gzip
import io
import json
import zipfile

import pytest
from tests.cluster.local_cluster import BUCKET

from scibrief import ScibriefError, load_summarizer
from scibrief.errors import UsageError
from scibrief.formats.files import content
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all
from scibrief.formats.mirror import local_copy
from scibrief.stages.resumable import lock
from scibrief.stages.resumable.location import Location
from scibrief.stages.summarize import job


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "scibrief" / "models"


def test_a_model_has_the_same_version_in_a_bucket_as_on_disk(store, tiny_bart):
    assert load_summarizer(store.put_folder("bart", tiny_bart)).version == load_summarizer(tiny_bart).version


def test_a_model_is_fetched_once_and_again_when_it_changes(store, cache):
    store.put("changing/config.json", b"{}")
    store.put("changing/parts/weights", b"1")
    first = local_copy(f"s3://{BUCKET}/changing")
    (first / "parts/weights").write_bytes(b"cached")
    assert (local_copy(f"s3://{BUCKET}/changing/") / "parts/weights").read_bytes() == b"cached"
    store.put("changing/parts/weights", b"22")
    assert (local_copy(f"s3://{BUCKET}/changing") / "parts/weights").read_bytes() == b"22"
    assert len(list(cache.iterdir())) == 2


def test_a_whole_run_is_not_downloaded_in_place_of_its_model(store, cache):
    store.put("run/model/config.json", b"{}")
    with pytest.raises(UsageError, match=f"did you mean s3://{BUCKET}/run/model"):
        load_summarizer(f"s3://{BUCKET}/run")
    assert not cache.exists()


@pytest.mark.parametrize("place", ["inputs", "output", "model"])
def test_a_missing_bucket_is_named_before_ray_starts(store, examples, tmp_path, monkeypatch, place):
    monkeypatch.setattr(job, "ray_session", lambda *_, **__: pytest.fail("Ray was started"))
    uri = "s3://absent/a.jsonl"
    call = {
        "inputs": [str(examples / "catalogue.jsonl")],
        "output": str(tmp_path / "a.csv"),
        "model": "lead-2",
    }
    with pytest.raises(ScibriefError, match=uri):
        job.run_job(job.SummarizeJob(**call | {place: [uri] if place == "inputs" else uri}))


def test_a_second_run_is_kept_off_an_output_in_a_bucket(store, monkeypatch):
    monkeypatch.setattr(lock, "_RENEW_SECONDS", 0.5)
    place = Location.of(f"s3://{BUCKET}/busy/lock")
    with (
        lock.exclusive(place, "out"),
        pytest.raises(ScibriefError, match="another run"),
        lock.exclusive(place, "out"),
    ):
        pass
    assert not place.exists()


def record_line(name):
    return json.dumps({"id": name, "abstract": "We made a thing."}).encode() + b"\n"


def test_small_files_are_read_in_order_from_what_was_fetched_ahead(store, monkeypatch):
    for number in range(40):
        store.put(f"small/{number}.jsonl", record_line(f"a{number}"))
    store.put("small/40.jsonl.gz", gzip.compress(record_line("a40")))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.jsonl", record_line("a41"))
    store.put("small/41.zip", packed.getvalue())
    monkeypatch.setattr(content, "resolve", lambda uri: pytest.fail(f"a reader went to {uri}"))

    records = read_all(expand_inputs([f"s3://{BUCKET}/small"]), ReadOptions())

    assert [record.id for record in records] == [f"a{number}" for number in range(42)]


def test_a_file_that_vanishes_after_the_listing_fails_alone(store):
    files = expand_inputs([store.put(f"vanishing/{name}.jsonl", record_line(name)) for name in "abc"])
    store.files.delete_file(f"{BUCKET}/vanishing/b.jsonl")

    first, second, third = read_all(files, ReadOptions())

    assert (first.id, second.reason, third.id) == ("a", "unreadable_file", "c")

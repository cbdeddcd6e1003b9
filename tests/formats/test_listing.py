import os
from pathlib import Path

import pytest

from scibrief.errors import UsageError
from scibrief.formats.inputs import expand_inputs

DATA = ["data/[draft] é.csv", "data/old/a.jsonl", "data/part-2.csv", "data/part-10.csv"]
OTHERS = ["data/README.md", "data/.hidden.csv", "data/manifest.json", "data/_SUCCESS", "data/.git/config"]


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in map(Path, DATA + OTHERS):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")


def names(*inputs, **options):
    return [file.name for file in expand_inputs(inputs, **options)]


def test_a_folder_gives_its_data_in_order_and_mentions_the_rest(caplog, monkeypatch):
    monkeypatch.setattr("scibrief.formats.files.listing.log.handlers", [caplog.handler])
    assert names("data/") == DATA
    assert all(name in caplog.text for name in ["README.md", ".hidden.csv", "manifest.json"])


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("data/part-*", DATA[2:]),
        ("data/*", DATA),
        ("**/*.jsonl", [DATA[1]]),
        ("d?ta/*/a.*", [DATA[1]]),
        ("**", DATA),
    ],
)
def test_globs(pattern, expected):
    assert names(pattern) == expected


def test_a_named_file_is_always_read_and_only_once(tmp_path):
    assert names("data/_SUCCESS", DATA[0], f"file://{tmp_path}/data/_SUCCESS") == ["data/_SUCCESS", DATA[0]]


def test_workers_get_absolute_paths(tmp_path):
    (file,) = expand_inputs([DATA[1]])
    assert (file.uri, file.size) == (str(tmp_path / DATA[1]), 2)


def test_the_jobs_own_output_is_no_input():
    assert DATA[1] not in names("data", output="./data/old/")


def test_a_link_back_up_does_not_repeat_files():
    Path("data/old/up").symlink_to("..")
    assert names("data") == DATA
    assert names("data/**/*.jsonl") == [DATA[1]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("gone.csv", "no such file"),
        ("data/*.tsv", "matches no file"),
        ("empty", "holds no file"),
        ("pipe", "pipe"),
        ("ftp://localhost/a.csv", "only local paths and s3"),
    ],
)
def test_an_input_that_gives_nothing_is_an_error(given, cause):
    Path("empty").mkdir()
    os.mkfifo("pipe")
    with pytest.raises(UsageError, match=cause):
        names("data", given)

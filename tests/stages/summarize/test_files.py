import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.errors import ScibriefError
from scibrief.records import Blurb, Source
from scibrief.stages.resumable.location import Location
from scibrief.stages.summarize.files import CSV, JSON_LINES, PARQUET
from scibrief.stages.summarize.rows import to_row

TRICKY = st.text("'=+-@\t\r\n \",;:aµ\x00\x85\u2028\ufeff", max_size=6) | st.text(max_size=6)
FILLED = TRICKY.filter(bool)
BLURBS = st.builds(
    Blurb,
    id=TRICKY,
    doi=st.none() | FILLED,
    title=TRICKY,
    summary=TRICKY,
    status=st.sampled_from(["ok", "failed"]),
    detail=st.none() | FILLED,
    flags=st.sampled_from([(), ("truncated", "other")]),
    model=TRICKY,
    model_version=TRICKY,
    source=st.none() | st.builds(Source, TRICKY, st.integers(1, 10**9)),
)


def blurb(**fields):
    return Blurb(**{"id": "a", "status": "ok", "model": "m", "model_version": "v"} | fields)


def saved(kind, blurbs, path):
    file = Location.of(str(path))
    kind.save(map(to_row, blurbs), file)
    return file


@pytest.mark.parametrize("kind", [JSON_LINES, CSV, PARQUET], ids=["jsonl", "csv", "parquet"])
@given(blurbs=st.lists(BLURBS, max_size=3))
def test_blurbs_are_read_back_exactly(tmp_path_factory, kind, blurbs):
    assert list(kind.load(saved(kind, blurbs, tmp_path_factory.getbasetemp() / "blurbs"))) == blurbs


def test_a_spreadsheet_sees_unicode_and_no_formula(tmp_path):
    titles = ["=1+1", "+1", "-SH groups", "@SUM(A1)", " =1", "\t=1", "(−)-β-Pinene", "'Click' chemistry"]
    saved(CSV, [blurb(title=title) for title in titles], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["title"] for row in csv.DictReader(file)]
    assert cells == [f"'{title}" for title in titles[:6]] + titles[6:]


def test_a_json_record_is_one_line_to_any_reader(tmp_path):
    saved(JSON_LINES, [blurb(title="a\u2028b\x85c\nµ")], tmp_path / "out")
    [line] = (tmp_path / "out").read_text(encoding="utf-8").splitlines()
    assert "µ" in line


@pytest.mark.parametrize(
    ("kind", "damage", "cause"),
    [
        (JSON_LINES, lambda content: content + b"{", "record 2"),
        (JSON_LINES, lambda content: b"7", "not an object"),
        (JSON_LINES, lambda content: content.replace(b'"ok"', b'"fine"'), "status"),
        (CSV, lambda content: content.replace(b"source", b"source,notes"), "'notes' would be lost"),
        (CSV, lambda content: content.replace("µ".encode(), b"\xb5"), "not UTF-8"),
        (PARQUET, lambda content: content[:-9], "record 1"),
    ],
)
def test_a_damaged_output_is_refused_by_place_and_cause(tmp_path, kind, damage, cause):
    path = tmp_path / "out"
    file = saved(kind, [blurb(title="µ")], path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ScibriefError, match=cause):
        list(kind.load(file))

import gzip
import io
import json
import random
import zipfile
from dataclasses import replace
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.ingested.manifest import FORMAT
from scibrief.formats.ingested.splits import SplitSettings
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records, require_readable
from scibrief.formats.tables import records_to_table, table_to_records
from scibrief.records import Article


def parquet(table):
    saved = io.BytesIO()
    pq.write_table(pa.table(table), saved)
    return saved.getvalue()


def json_lines(count):
    noise = random.Random(0)
    rows = [{"id": str(number), "abstract": noise.randbytes(100).hex()} for number in range(count)]
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


SAMPLES = {
    "json lines": b'{"id": "a", "abstract": "H<sub>2</sub>."}\n{"id": "b", "abstract": "Two."}\n',
    "json": b'[{"id": "a", "abstract": "H<sub>2</sub>."}, {"id": "b", "abstract": "Two."}]',
    "csv": b'id,abstract\na,"H<sub>2</sub>."\nb,Two.\n',
    "parquet": parquet({"id": ["a", "b"], "abstract": ["H<sub>2</sub>.", "Two."]}),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_format_is_found_from_the_content(read, kind, pack):
    records = read(pack(SAMPLES[kind]), name="misnamed.csv.gz")
    assert [(record.id, record.abstract, len(record.spans)) for record in records] == [
        ("a", "H2.", 1),
        ("b", "Two.", 0),
    ]


def test_joined_gzip_files_are_read_to_the_end(outcomes):
    assert outcomes(gzip.compress(SAMPLES["json lines"]) * 2) == ["a", "b", "a", "b"]


@pytest.mark.parametrize("count", [20, 3000])
def test_a_cut_off_gzip_keeps_what_was_read_and_says_so(read, count):
    packed = gzip.compress(json_lines(count))
    *kept, damage = read(packed[: len(packed) // 2], name="half.gz")
    assert [record.id for record in kept] == [str(number) for number in range(len(kept))]
    assert len(kept) >= count * 0.4
    assert (damage.reason, damage.source.position) == ("damaged_file", len(kept) + 1)
    assert "half.gz" in damage.detail


def test_a_wrong_gzip_checksum_is_reported(outcomes):
    packed = gzip.compress(SAMPLES["csv"])
    assert outcomes(packed[:-8] + b"\0\0\0\0" + packed[-4:]) == ["a", "b", "damaged_file"]


@pytest.mark.parametrize("filling", [b"a", b"\n", b" "])
def test_a_gzip_bomb_is_stopped(outcomes, filling):
    bomb = gzip.compress(filling * 2**22) * 1000
    assert outcomes(gzip.compress(SAMPLES["json lines"]) + bomb) == ["a", "b", "gzip_bomb"]


@pytest.mark.parametrize("content", [b"", b" \r\n", b"\xef\xbb\xbf", gzip.compress(b"")])
def test_an_empty_file_is_reported(outcomes, content):
    assert outcomes(content) == ["empty_file"]


def document():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    return saved.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('<?xml version="1.0"?>\n<!-- <a> --><rss><item/></rss>', "root <rss>"),
        ("<!DOCTYPE html><html><article><front>Zinc</front></article></html>", "root <html>"),
        (b"%PDF-1.7", "GROBID"),
        (document(), "office document"),
        (bytes(range(256)) * 4, "binary"),
    ],
    ids=range(5),
)
def test_other_formats_are_refused_by_name(read, content, kind):
    (refusal,) = read(content)
    assert refusal.reason == "unsupported_format"
    assert kind in refusal.detail


def test_parquet_types(read):
    table = {
        "Paper_ID": [17.0, float("nan")],
        "source": [["One.", "Two."], None],
        "title": pa.array(["Zinc", "Tin"]).dictionary_encode(),
        "year": [date(2021, 3, 4), None],
    }
    first, second = read(parquet(table))
    assert (first.id, first.title, first.abstract, first.year) == ("17", "Zinc", "One. Two.", 2021)
    assert (len(second.id), second.abstract, second.source.position) == (16, "", 2)


def test_bad_parquet(outcomes):
    unchecked = pa.array([b"Fine.", b"3 \xb5m."]).view(pa.string())
    assert outcomes(parquet({"id": ["a", "b"], "abstract": unchecked})) == ["a", "bad_bytes"]
    assert outcomes(parquet({"id": ["a"], "abstract": [1.5]})) == ["wrong_type"]
    assert outcomes(parquet({"id": ["a"], "source": ["feed"]})) == ["unknown_columns"]
    assert outcomes(SAMPLES["parquet"][:-20]) == ["damaged_file"]
    assert outcomes(parquet(records_to_table([]).replace_schema_metadata({FORMAT: "2"}))) == ["newer_version"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", SAMPLES)
@given(place=st.floats(0, 1), cut=st.integers(0, 9), noise=st.binary(max_size=9))
def test_any_damage_gives_records_that_a_table_can_hold(read, kind, pack, place, cut, noise):
    content = pack(SAMPLES[kind])
    at = int(place * len(content))
    records = read(content[:at] + noise + content[at + cut :])
    assert records
    assert table_to_records(records_to_table(records)) == records


def test_a_file_that_vanished_is_a_broken_record(tmp_path):
    (tmp_path / "a.csv").write_bytes(SAMPLES["csv"])
    (file,) = expand_inputs([str(tmp_path)])
    (tmp_path / "a.csv").unlink()
    assert [record.reason for record in read_records(file, ReadOptions())] == ["unreadable_file"]


def test_a_job_needs_one_readable_file(tmp_path):
    (tmp_path / "a.csv").write_text("name,body\nZinc,Soft.\n")
    (tmp_path / "b.csv").write_text("id,abstract\n")
    with pytest.raises(ScibriefError, match=r"a\.csv: .*--column.*'name', 'body'"):
        require_readable(expand_inputs([str(tmp_path)]), ReadOptions())
    (tmp_path / "c.csv").write_bytes(SAMPLES["csv"])
    require_readable(expand_inputs([str(tmp_path)]), ReadOptions())


@pytest.mark.parametrize("values", [{"encoding": "klingon"}, {"encoding": "base64"}, {"delimiter": "::"}])
def test_bad_options(values):
    with pytest.raises(UsageError, match=next(iter(values))):
        ReadOptions.checked(values)


def test_splits_have_their_shares_and_test_ignores_the_validation_share():
    articles = [Article(id=str(number)) for number in range(4000)]

    def members(split, **settings):
        rule = SplitSettings(**settings)
        return {article.id for article in articles if rule.split_of(article) == split}

    assert len(members("test")) == pytest.approx(400, rel=0.15)
    assert len(members("validation", validation=0.3)) == pytest.approx(1200, rel=0.1)
    assert members("test") == members("test", validation=0.5) != members("test", seed=1)


@given(st.integers())
def test_splits_go_by_the_doi_however_it_is_written(seed):
    rule, article = SplitSettings(validation=0.3, test=0.3, seed=seed), Article(id="a", doi="10.5555/AB")
    assert rule.split_of(article) == rule.split_of(replace(article, id="b", doi="https://doi.org/10.5555/ab"))

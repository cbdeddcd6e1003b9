import gzip
import io
import tarfile
import zipfile
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from tests.documents import jats


def zipped(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def tarred(files):
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return saved.getvalue()


def tar_gzipped(files):
    return gzip.compress(tarred(files), mtime=0)


def workbook(fill, **options):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, options) as book:
        book.set_properties({"created": date(2020, 1, 1)})
        fill(book)
    return saved.getvalue()


def table(name):
    return f"id,abstract\n{name},Soft.\n".encode()


def one_row(book):
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["id", "abstract"])
    sheet.write_row(1, 0, ["sheet", "Soft."])


PACKERS = [zipped, tarred, tar_gzipped]


@pytest.mark.parametrize("pack", PACKERS)
def test_an_archive_reads_like_a_folder(read, pack, tmp_path):
    files = {
        "./a/1.nxml": jats().encode(),
        "a/2.gz": gzip.compress(table("gz")),
        "a/3.zip": zipped({"in.csv": table("inner")}),
        "a/4": workbook(one_row),
        "a/5.xml": jats().encode()[:400],
        f"z/../../{tmp_path}/out.csv": table("last"),
        **dict.fromkeys(["a/fig.jpg", "a/1.pdf", "README.txt", "__MACOSX/a/._1.nxml"], b"\0\1"),
    }
    records = read(pack(files), name="all")
    ids = ["10.5555/zinc", "gz", "inner", "sheet", "broken_xml", "last"]
    assert [getattr(record, "reason", record.id) for record in records] == ids
    assert records[2].source.file.endswith("all/a/3.zip/in.csv")
    assert records[4].source.file.endswith("all/a/5.xml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("length", [1024, 1200, 1540])
def test_a_cut_off_tar_keeps_what_came_before_and_says_so(outcomes, length):
    assert outcomes(tarred({"a": table("a"), "b": table("b")})[:length]) == ["a", "damaged_file"]


def test_a_corrupt_member_of_a_zip_costs_only_itself(outcomes):
    packed = bytearray(zipped({"a": table("a"), "b": table("b")}))
    packed[35] ^= 0xFF
    assert outcomes(bytes(packed)) == ["damaged_file", "b"]


def test_archives_without_anything_to_read(outcomes):
    assert outcomes(zipped({})) == outcomes(tarred({"fig.png": b"x"})) == ["empty_file"]
    assert outcomes(zipped({"a": table("a")})[:-30]) == ["damaged_file"]


def test_bombs_are_refused(outcomes):
    assert outcomes(zipped({"a": table("a"), "b": b" " * 33_000_000, "c": table("c")})) == [
        "a",
        "archive_bomb",
        "c",
    ]
    # Each is small enough alone.
    inner = zipped({"a": b"\0" * 20_000_000})
    assert outcomes(zipped({"1": inner, "2": inner})) == ["unsupported_format", "archive_bomb"]
    gzipped = gzip.compress(b"\0" * 15_000_000)
    assert (
        outcomes(zipped({"1": gzipped, "2": gzipped, "3": gzipped, "4": table("a")}))[2:]
        == ["archive_bomb"] * 2
    )


def test_archives_nest_three_deep(outcomes):
    nested = zipped({"a": tar_gzipped({"b": zipped({"c": table("c")})})})
    assert (outcomes(nested), outcomes(zipped({"d": nested}))) == (["c"], ["nested_too_deep"])


@pytest.mark.parametrize("inline_strings", [False, True])
def test_a_workbook_as_people_make_it(read, inline_strings):
    def fill(book):
        book.add_worksheet("Notes").write(0, 0, "Exported on Monday")
        sheet = book.add_worksheet("Articles")
        sheet.write(0, 0, "Our catalogue")
        sheet.write_row(2, 1, [" ID ", "TITLE", "Abstract", "Date"])
        sheet.write_row(4, 1, [17, "Zinc\r\nmelts"])
        raised, italic = book.add_format({"font_script": 1}), book.add_format({"italic": True})
        sheet.write_rich_string(4, 3, "Some 10", raised, "14", " cells of ", italic, "E. coli", ".")
        sheet.write_datetime(4, 4, date(2021, 3, 4), book.add_format({"num_format": "yyyy-mm"}))
        sheet.write_formula(5, 1, '="a"&"b"', None, "ab")
        sheet.write_row(6, 0, ["Total", 2])
        sheet.write(1_048_575, 16_383, "-")
        one_row(book)
        one_row(book)
        book.worksheets()[-1].hide()

    first, second, third = read(workbook(fill, constant_memory=inline_strings))
    assert (first.id, first.title, first.year, first.source.position) == ("17", "Zinc melts", 2021, 5)
    assert first.abstract == "Some 10¹⁴ cells of E. coli."
    assert [span.style for span in first.spans] == ["sup", "italic"]
    assert (second.id, third.id) == ("ab", "sheet")
    assert third.source.file.endswith("/Sheet3")


def test_a_table_without_abstracts_is_read_unless_one_column_could_hold_them(read, outcomes):
    assert outcomes("id,title,year,authors\na,Zinc,2020,Okafor et al.\n") == ["a"]
    assert "--column abstract=" in read("id,title,year,Kurzfassung\na,Zink,2020,Es ist weich.\n")[0].detail


PACKED = {pack.__name__: pack({"a": table("a"), "b": table("b")})[:3072] for pack in PACKERS}
PACKED["workbook"] = workbook(one_row)


@pytest.mark.parametrize("kind", PACKED)
@given(place=st.floats(0, 1), noise=st.binary(min_size=1, max_size=4))
def test_damage_anywhere_is_reported_or_harmless(read, kind, place, noise):
    at = int(place * len(PACKED[kind]))
    assert read(PACKED[kind][:at] + noise + PACKED[kind][at + len(noise) :])

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.sheets import read_csv

from scibrief.formats.inputs import expand_inputs
from scibrief.formats.spreadsheets import SUFFIXES, Column, is_unicode, item_code, read_sheet, render_sheet
from scibrief.text.cleaning import tidy

COLUMNS = [Column("item", 10), Column("text", 10, "Write."), Column("mark", 10, "Rate.", 5)]
AWKWARD = [*"=+-@'\",;\t\n β<>&", "_x0041_", "<r>", "</r>", "sep=", "1", "text"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "sheet"

    def saved(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return expand_inputs([str(path)])[0]

    return saved


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(texts=st.lists(st.lists(st.sampled_from(AWKWARD)).map("".join) | st.text(), max_size=4))
def test_what_is_written_is_read_back(saved, suffix, texts):
    rows = [{"item": item_code(number), "text": text} for number, text in enumerate(texts)]
    found = read_sheet(saved(render_sheet(suffix, COLUMNS, rows)), ["text", "mark"])
    assert [(row.number, row.item, row.cells["text"]) for row in found] == [
        (number, row["item"], tidy(row["text"])) for number, row in enumerate(rows, 2)
    ]


def test_no_cell_is_a_formula(tmp_path):
    rows = [{"item": "a", "text": text} for text in ("=1+1", "{=1+1}", "-SH groups", "@x")]
    for suffix in SUFFIXES:
        (tmp_path / f"sheet{suffix}").write_bytes(render_sheet(suffix, COLUMNS, rows))
    assert [row["text"] for row in read_csv(tmp_path / "sheet.csv")] == [
        "'=1+1",
        "{=1+1}",
        "'-SH groups",
        "'@x",
    ]
    with zipfile.ZipFile(tmp_path / "sheet.xlsx") as parts:
        assert b"=1+1" in parts.read("xl/sharedStrings.xml")
        assert b"=1+1" not in parts.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("content", "number"),
    [
        ('item,text\r\nb,"é, a"\r\n'.encode("cp1252"), 2),
        ("sep=;\nText;Notes;ITEM\né, a;;b\n", 2),
        ("item\ttext\nb\té, a\n".encode("utf-16"), 2),
        ('My sheet;;\n"in two\nlines";;\nitem;text;\n;;\nb;é, a;a note\nitem;text;\n', 5),
    ],
)
def test_a_sheet_is_read_however_it_was_saved(saved, content, number):
    [row] = read_sheet(saved(content), ["text"])
    assert (row.number, row.item, row.cells["text"]) == (number, "b", "é, a")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "no header names the column 'item', 'text'"),
        ("item,words\nb,a\n", "no header names the column 'text'"),
        ("item,text,Text\nb,a,c\n", "two columns are named 'text'"),
        ("item,text\nb,3,5\n", "the row has 3 cells and the header 2"),
        ('item,text\nb,"open\n', "is not closed"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "neither an .xlsx workbook nor CSV"),
        (render_sheet(".xlsx", COLUMNS, [])[:900], "cut off or corrupt"),
        ("item,text\nb,Жидкость\n".encode("cp1251"), "--encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_named(saved, content, problem):
    [row] = read_sheet(saved(content), ["text"])
    assert problem in row.problem


@given(st.binary(max_size=200))
def test_no_bytes_after_a_row_cost_that_row_where_only_ascii_matters(saved, tail):
    first, *_ = read_sheet(saved(b"item;mark\nb;4\n" + tail), ["mark"], needs_text=False)
    assert first.cells == {"item": "b", "mark": "4"}


def test_a_code_page_is_told_from_unicode(saved):
    contents = ["é".encode(), "e".encode("utf-8-sig"), render_sheet(".xlsx", COLUMNS, []), b"\xe9 ", b"e"]
    assert [is_unicode(saved(content)) for content in contents] == [True, True, True, False, False]

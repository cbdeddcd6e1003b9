import csv
import io
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.formats.files.content import numbered_lines
from scibrief.formats.syntax.cells import Rows

HEADER = ["id", "title", "abstract", "year"]
ROWS = [
    ["0704.0001", 'A "green" café', "Films 3 µm thick, grown at 450 °C; none crack.\nTwo peel.", "2021"],
    ["007", "Zinc – again", "It dissolves.", ""],
]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def test_a_clean_table(read):
    first, second = read(table())
    assert (first.id, first.title, first.year) == ("0704.0001", 'A "green" café', 2021)
    assert first.abstract == "Films 3 µm thick, grown at 450 °C; none crack. Two peel."
    assert (second.id, second.year, first.source.position, second.source.position) == ("007", None, 2, 4)


SAVED = {
    "byte-order mark": table().encode("utf-8-sig"),
    "utf-16": table(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 without a mark": table().encode("utf-16-be"),
    "windows-1252": table().encode("cp1252"),
    "semicolons": table(delimiter=";"),
    "bars": table(delimiter="|"),
    "sep line": "sep=~\r\n" + table(delimiter="~"),
    "carriage returns": table().replace("\n", "\r"),
    "doubled line ends": table(lineterminator="\r\r\n"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "spaces after commas": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "title rows": table([["Abstracts", "", "", ""], ["Title", "Spring export"], [], HEADER, *ROWS]),
    "title with a stray quote": '"Spring export\n' + table(),
    "other names": table([[" Article ID", "TITLE ", "Abstract Note", "Publication Year"], *ROWS]),
    "empty rows": table([HEADER, [], ROWS[0], [""] * 4, ["---"] * 4, ROWS[1], [" "]]),
    "short row": table([HEADER, ROWS[0], ROWS[1][:3]]),
    "long rows": table([HEADER, [*ROWS[0], "", ""], [*ROWS[1], "checked"]]),
    "joined files": table([HEADER, ROWS[0]]) + "\ufeff" + table([HEADER, ROWS[1]]),
    "index column": table([["", *HEADER], ["0", *ROWS[0]], ["1", *ROWS[1]]]),
    "huge cell": table([[*HEADER, "references"], [*ROWS[0], "Smith, 1999; " * 200_000], ROWS[1]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, form):
    assert [replace(record, source=None) for record in read(SAVED[form])] == [
        replace(record, source=None) for record in read(table())
    ]


def test_windows_1252_may_first_show_far_into_the_file(read):
    rows = [["a", "Zinc", "It dissolves. " * 1000]] * 100
    assert read(table([HEADER, *rows, ROWS[0]]).encode("cp1252"))[-1].title == ROWS[0][1]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Цинк растворяется."),
        ("shift-jis", "亜鉛は溶ける。"),
        ("mac-roman", "Zinc’s rate at 20–40 °C."),
    ],
)
def test_other_encodings_are_not_guessed(read, encoding, text):
    saved = table([HEADER, ["a", "Zinc", text]]).encode(encoding)
    (refusal,) = read(saved)
    assert "--encoding" in refusal.detail
    assert read(saved, encoding=encoding)[0].abstract == text


def test_a_bad_byte_in_utf_8_costs_its_row(outcomes):
    assert outcomes(table().encode() + b"c,Tin,3 \xb5m.\nd,Lead,Soft.\n") == [
        "0704.0001",
        "007",
        "bad_bytes",
        "d",
    ]


@pytest.mark.parametrize("later", ["c,Tin,Soft.", 'c,"Tin, grey","Soft."', '"c","Tin",""'])
def test_an_unclosed_quote_costs_its_row(outcomes, later):
    text = f'id,title,abstract\na,Zinc,"It dissolves.\nb,Iron,It rusts.\n{later}\n'
    assert outcomes(text) == ["unclosed_quote", "b", "c"]


def test_an_unquoted_cell_may_start_with_a_quotation(read):
    assert read('title\tabstract\n"Click" chemistry\tIt clicks.\n')[0].title == '"Click" chemistry'


@pytest.mark.parametrize(
    "row", ["a,Zinc,Hot, it melts.", "a,Zinc,Use 1,2-diols.", "a,Zinc, tin,", "a,Zn,Ca., too."]
)
def test_text_cut_at_an_unquoted_comma_is_not_passed_on(outcomes, row):
    assert outcomes(f"id,title,abstract\n{row}\nb,Iron,It rusts.\n") == ["ragged_row", "b"]


def test_a_table_of_one_column_keeps_its_commas(read):
    assert (
        read("Abstract\nHot, it melts; cold, it cracks.\n")[0].abstract == "Hot, it melts; cold, it cracks."
    )


@pytest.mark.parametrize("cell", ["NA", "#N/A", "nan", "NULL", "[No abstract available]"])
def test_what_stands_for_an_empty_cell(read, cell):
    assert read(f"id,abstract\na,{cell}\n")[0].abstract == ""


def test_unknown_columns_are_listed_with_the_flag_that_settles_them(read):
    text = "Nr;Titel;Kurzfassung;Source\n1;Zink;Es löst sich, langsam, sehr, sehr, langsam.;Feed\n"
    (refusal,) = read(text)
    assert "'Nr', 'Titel', 'Kurzfassung', 'Source'" in refusal.detail
    assert "--column abstract=NAME" in refusal.detail
    (article,) = read(text, columns={"id": "Nr", "title": "titel", "abstract": "Kurzfassung"})
    assert (article.id, article.title) == ("1", "Zink")


def test_an_unusual_delimiter_is_asked_for(read, outcomes):
    assert "--delimiter" in read(table(delimiter="^"))[0].detail
    assert outcomes(table(delimiter="^"), delimiter="^") == ["0704.0001", "007"]


def test_two_columns_of_abstracts_are_refused(read):
    assert "two columns" in read("id,abstract,abstract\na,One.,Two.\n")[0].detail


def test_the_id_tag_of_web_of_science_holds_keywords(outcomes):
    assert outcomes("PT\tTI\tID\tAB\tUT\nJ\tZinc\tMETALS; ACID\tIt dissolves.\tWOS:1\t\n") == ["WOS:1"]


@pytest.mark.parametrize("kind", ["scopus_csv", "wos_tab", "arxiv_jsonl"])
def test_real_exports(read, corpora, kind):
    expected = json.loads((corpora / "formats" / "expected.json").read_text())
    for name in [path.name for path in (corpora / "formats" / kind).iterdir()]:
        records, facts = read((corpora / "formats" / kind / name).read_bytes()), expected[f"{kind}/{name}"]
        assert len({record.id for record in records}) == len(records) == facts["records"]
        assert sum(bool(record.abstract) for record in records) == facts["with_abstract"]
        assert (records[0].title, records[0].doi) == (facts["first_title"], facts["first_doi"])
        assert not any("©" in record.abstract for record in records)


@given(
    st.lists(st.lists(st.text('a ,;"\t\r\né', max_size=6), min_size=2, max_size=4), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 9),
)
def test_whatever_the_csv_module_writes_is_read_back(rows, delimiter, quoting, size):
    text = table(rows, delimiter=delimiter, quoting=quoting, lineterminator="\r\n")
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert [cells for _, cells in Rows(numbered_lines(chunks), delimiter)] == rows

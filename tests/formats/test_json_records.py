import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.formats.problems import MAX_FIELD_CHARS, MAX_NESTING, MAX_RECORD_CHARS
from scibrief.formats.syntax.json_items import json_items


def line(record_id, **fields):
    return json.dumps({"id": record_id, "title": "Zinc", "abstract": "It dissolves.", **fields}) + "\n"


def nested(depth):
    return '{"id": "deep", "abstract": "A.", "extra": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


BAD_LINES = {
    "cut off": (b'{"id": "x", "abstract": "It', "broken_json"),
    "open brace": (b"{", "broken_json"),
    "prose": (b"not json at all", "broken_json"),
    "long number": (b'{"id": ' + b"9" * 5000 + b"}", "broken_json"),
    "list": (b"[1, 2]", "not_an_object"),
    "null": (b"null", "not_an_object"),
    "number for text": (line("x", abstract=7).encode(), "wrong_type"),
    "object for text": (line("x", title={"en": "Zinc"}).encode(), "wrong_type"),
    "boolean id": (line(True).encode(), "wrong_type"),
    "latin-1": (b'{"id": "x", "abstract": "3 \xb5m"}', "bad_bytes"),
    "half an emoji": (line("x", abstract="A \ud83d face").encode(), "lone_surrogate"),
    "long field": (line("x", abstract="a" * (MAX_FIELD_CHARS + 1)).encode(), "oversized_record"),
    "long line": (line("x", extra="a" * MAX_RECORD_CHARS).encode(), "oversized_record"),
    "just too deep": (nested(MAX_NESTING + 1).encode(), "nested_too_deep"),
    "far too deep": (b"[" * 100_000, "nested_too_deep"),
    "foreign": (b'{"colour": "red"}', "unknown_columns"),
}


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("case", BAD_LINES)
def test_a_bad_line_costs_only_itself(read, case, place):
    bad, reason = BAD_LINES[case]
    lines, expected = [line("a").encode(), line("b").encode()], ["a", "b"]
    lines.insert(place, bad.rstrip() + b"\n")
    expected.insert(place, reason)
    records = read(b"".join(lines))
    assert [getattr(record, "reason", record.id) for record in records] == expected
    assert [record.source.position for record in records] == [1, 2, 3]


def test_nesting_up_to_the_limit_is_read(outcomes):
    assert outcomes(nested(MAX_NESTING) + "\n" + line("b", abstract="[" * 500)) == ["deep", "b"]


def test_a_broken_record_keeps_its_id(read):
    assert read(line("x", abstract=7))[0].id == "x"


def test_bad_bytes_in_an_unused_field_do_no_harm(outcomes):
    assert outcomes(b'{"id": "a", "abstract": "A.", "authors": "M\xfcller"}') == ["a"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [('"0704.0001"', "0704.0001"), ("2101.00010", "2101.00010"), ("0", "0"), ("17.0", "17")],
)
def test_ids_are_text(outcomes, written, expected):
    assert outcomes(f'{{"id": {written}, "abstract": "A."}}') == [expected]


def test_the_id_is_the_files_own_else_the_doi_else_a_hash_of_the_text(read):
    doi = "https://doi.org/10.5555/Ab"
    own, by_doi, hashed, same, other = read(
        line("a", doi=doi) + line("", doi=doi) + line(None, doi="none") + line(None) + line(None, title="Tin")
    )
    assert (own.id, own.doi, by_doi.id, hashed.doi) == ("a", "10.5555/Ab", "10.5555/Ab", None)
    assert hashed.id == same.id != other.id


@pytest.mark.parametrize(
    ("written", "year"),
    [(2021, 2021), (2021.0, 2021), ("2021-03-04", 2021), ("2,021", 2021), ("in press", None)],
)
def test_years(read, written, year):
    assert read(line("a", year=written))[0].year == year


def test_source_is_the_abstract_only_as_a_list_of_sentences(read):
    sentences = {"paper_id": "p", "source": ["One.", "Two."], "target": ["Short.", "Shorter."]}
    provenance = {"id": "a", "title": "Editorial", "source": "a feed of the publisher"}
    paper, editorial = read(f"{json.dumps(sentences)}\n{json.dumps(provenance)}")
    assert (paper.id, paper.abstract, paper.reference_summaries) == ("p", "One. Two.", ("Short.", "Shorter."))
    assert editorial.abstract == ""


def test_abstracts_under_an_unknown_key_are_not_skipped_in_silence(read):
    text = json.dumps({"id": "a", "title": "Zinc", "Body": "It dissolves in warm acid."})
    (refusal,) = read(text)
    assert "--column abstract=NAME" in refusal.detail
    assert "'Body'" in refusal.detail
    assert read(text, columns={"abstract": "body"})[0].abstract == "It dissolves in warm acid."
    assert "'Bdy'" in read(text, columns={"abstract": "Bdy"})[0].detail


def test_a_catalogue_may_open_with_many_records_without_abstracts(outcomes):
    early = json.dumps({"id": "old", "authors": "A. One, B. Two and C. Three"}) + "\n"
    assert outcomes(early * 500 + line("new")) == ["old"] * 500 + ["new"]
    assert outcomes('{"id": "only", "title": "A word from the editor"}') == ["only"]


ROWS = [{"ID": "a", "Abstract": 'One "]," two.', "tags": [{}]}, {"ID": "b", "Abstract": "3 µm \\ wide."}]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)
LAYOUTS = {
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "an item a line": "[\n" + LINES.replace("\n", ",\n") + "\n]",
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "blank lines": "\n" + LINES.replace("\n", "\r\n \r\n") + "\n\n",
    "carriage returns": LINES.replace("\n", "\r"),
    "joined with marks": "\ufeff" + LINES.replace("\n", "\n\ufeff"),
    "utf-16": LINES.encode("utf-16"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(read, layout):
    assert [(record.id, record.abstract) for record in read(LAYOUTS[layout])] == [
        (row["ID"], row["Abstract"]) for row in ROWS
    ]


def test_a_damaged_array_keeps_its_good_items(outcomes):
    assert outcomes(f'[{line("a")}, 7, {{"id": oops}}, {line("b")}]') == [
        "a",
        "not_an_object",
        "broken_json",
        "b",
    ]
    assert outcomes(f'[{line("a")}, {{"id": "b", "abs') == ["a", "broken_json"]
    assert outcomes(f"[{line('a')},") == ["a", "broken_json"]
    assert outcomes(f"// an export\n[{line('a')}]") == ["broken_json", "a"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\[]{}, \n'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('a"}', max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]))
def test_an_array_is_cut_into_its_items_wherever_the_chunks_end(items, size, indent):
    text = json.dumps(items, indent=indent)
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert [json.loads(item) for item in json_items(chunks)] == items


@given(
    st.lists(st.dictionaries(st.sampled_from(["id", "title", "abstract", "doi", "year", "journal"]), VALUES))
)
def test_every_line_gives_one_record(read, rows):
    records = read(line("first") + "".join(json.dumps(row) + "\n" for row in rows))
    assert [record.source.position for record in records] == list(range(1, len(rows) + 2))

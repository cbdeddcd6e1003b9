"""The formats of reference managers and indexes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.documents import jats, pubmed, pubmed_article, tei

from scibrief.formats.syntax.json_items import json_items
from scibrief.formats.tables import records_to_table, table_to_records

ABSTRACT = "It is soft. UV - light melts it."
WORK = {
    "DOI": "10.5555/a_b",
    "title": ["Zinc café"],
    "abstract": "<jats:title>Abstract</jats:title><jats:p>It is soft. UV - light melts it.</jats:p>",
    "issued": {"date-parts": [[2020, 3]]},
    "reference": [{"DOI": "10.5555/cited"}],
}
OPENALEX = {
    "id": "https://openalex.org/W1",
    "doi": "https://doi.org/10.5555/a_b",
    "title": "Zinc café",
    "publication_year": 2020,
    "abstract_inverted_index": {word: [at] for at, word in enumerate(f"Abstract {ABSTRACT}".split())},
}
EXPORTS = {
    "ris": "Provider: Example\n\n1.\nTY  - JOUR\nT1  - Zinc café\n"
    "N2  - It is soft.\nUV - light melts it. © 2020 X.\n"
    "Y1  - 2020//\nUR  - https://doi.org/10.5555/a_b\nER  -\nLink: elsewhere\n",
    "medline": "\nPMID- 1\nDP  - 2020 Mar\nTI  - Zinc \n      café\nLID - S1 [pii]\nLID - 10.5555/a_b [doi]\n"
    "AB  - It is soft.\n      UV - light melts it.\nOAB - Another.\n",
    "wos": "FN Web of Science\nVR 1.0\nPT J\nAU Okafor, A\nTI Zinc\n   café\nAB It is soft.\n"
    "   UV - light melts it. (C) 2020 Example Ltd.\nPY 2020\nDI 10.5555/a_b\nER\n\nEF\n",
    "bibtex": "% Mine, by a@b.org\n@String{m = {Zinc}}\n@Comment{\n@article{off,\n title={Off}}\n}\n"
    '@ARTICLE(key,\n Title = m # " caf{\\\'e}",\n % note = {x},\n year = 2020, doi = {10.5555/a\\_b},\n'
    " abstract = {It is soft.\n {UV} - light melts it.},\n)\n",
    "crossref": json.dumps({"status": "ok", "message-type": "work", "message": WORK}, ensure_ascii=False)
    + "\n",
    "openalex": json.dumps({"meta": {"count": 1}, "results": [OPENALEX], "group_by": []}, indent=1) + "\n",
    "arxiv": json.dumps(
        {
            "id": "2001.00010",
            "title": "Zinc\n  caf\\'e",
            "journal-ref": None,
            "doi": "10.5555/a_b 10.5555/erratum",
        }
        | {"abstract": "  It is soft.\nUV - light melts it.\n", "versions": [{"created": "Mon, 6 Jan 2020"}]}
    )
    + "\n",
}
SAVED = {
    "plain": str.encode,
    "utf-16 with crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "a mark and cr": lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", EXPORTS)
def test_every_format_gives_the_same_article_also_where_two_files_were_joined(read, kind, saved):
    found = [(one.title, one.abstract, one.doi, one.year) for one in read(SAVED[saved](EXPORTS[kind] * 2))]
    assert found == [("Zinc café", ABSTRACT, "10.5555/a_b", 2020)] * 2


@pytest.mark.parametrize("kind", ["ris", "medline", "wos"])
def test_tagged_text_in_windows_1252_or_pasted_from_a_page(read, kind):
    assert read(EXPORTS[kind].encode("cp1252")) == read(EXPORTS[kind])
    assert read(EXPORTS[kind].replace("AB ", "AB\xa0").replace("N2 ", "N2\xa0")) == read(EXPORTS[kind])


def ris(name, end="ER  - \n"):
    return f"TY  - JOUR\nID  - {name}\nAB  - Soft.\n{end}"


def test_a_lost_first_or_last_line_of_ris(outcomes):
    source = ris("a", end="") + ris("b") + ris("c").removeprefix("TY  - JOUR\n") + ris("d") + ris("e", end="")
    assert outcomes(source) == ["a", "b", "broken_entry", "d", "broken_entry"]


@pytest.mark.parametrize(
    "fields", ["title = {Lost {brace}", "title = {One} more}, year = {2020}", 'title = "Open']
)
def test_a_bad_bibtex_entry_costs_only_itself(read, fields):
    first, broken, last = read(f"@book{{a, title={{A}}}}\n@book{{b, {fields}\n}}\n@book{{c, title={{C}}}}\n")
    assert (first.id, broken.reason, broken.source.position, last.id) == ("a", "broken_entry", 2, "c")


def test_bibtex_oddities(read):
    source = '@misc{a, file={C:\\x\\}, title="Schr\\"oder"} @misc{b, title={Set \\{ 1}}\n@misc{c}'
    assert [(one.id, one.title) for one in read(source)] == [("a", "Schröder"), ("b", "Set { 1"), ("c", "")]


def test_bibtex_strings_cannot_multiply_without_limit(outcomes):
    doubling = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(40))
    found = outcomes(f"@string{{s0 = {{ab}}}}\n{doubling}@misc{{a, title={{A}}}}")
    assert (found[0], found[-1]) == ("oversized_record", "a")


@pytest.mark.parametrize(
    "document",
    [
        {"status": "ok", "message": {"facets": {}, "items": [WORK, WORK], "query": {"start": [0]}}},
        {"items": [WORK, WORK]},
        [WORK, WORK],
        [{"items": [WORK]}, {"items": []}, {"items": [WORK]}],
    ],
)
@pytest.mark.parametrize("size", [1, 50, 10_000])
def test_envelopes_are_opened_as_they_stream(document, size):
    text = json.dumps(document)
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert [json.loads(item) for item in json_items(chunks)] == [WORK, WORK]


def test_an_article_with_a_list_of_results_is_no_envelope(outcomes):
    assert outcomes(json.dumps({"id": "a", "abstract": "Soft.", "results": [{"n": 1}]}, indent=1)) == ["a"]


@pytest.mark.parametrize(
    ("index", "outcome"),
    [
        ({"it": [10**12, 1], "Melt": [0]}, "Melt it it"),
        ('{"IndexLength": 1, "InvertedIndex": {"Soft": [0]}}', "Soft"),
        (None, ""),
        ({"it": 3}, "wrong_type"),
        ({"a" * 5000: [0] * 5000}, "oversized_record"),
    ],
    ids=range(5),
)
def test_inverted_indexes(read, index, outcome):
    (record,) = read(json.dumps(OPENALEX | {"abstract_inverted_index": index}))
    assert (getattr(record, "reason", None) or record.abstract) == outcome


def test_the_format_can_be_named(read, outcomes):
    assert outcomes("note\n" * 3000 + ris("a")) == ["unknown_columns"]
    assert outcomes("note\n" * 3000 + ris("a"), format="ris") == ["a"]
    assert outcomes(ris("a"), format="bibtex") == ["unsupported_format"]
    assert read('{"abstract": "$x^2$"}', format="arxiv")[0].abstract == "x²"
    assert read(EXPORTS["arxiv"], format="json")[0].title == "Zinc caf\\'e"


DOCUMENTS = EXPORTS | {"jats": jats(), "tei": tei(), "pubmed": pubmed(pubmed_article(1))}


@pytest.mark.parametrize("kind", DOCUMENTS)
@given(
    place=st.floats(0, 1),
    cut=st.integers(0, 9),
    noise=st.binary(max_size=5) | st.sampled_from([b"<", b"{", b"\n"]),
)
def test_any_damage_gives_records_that_a_table_can_hold(read, kind, place, cut, noise):
    content = DOCUMENTS[kind].encode() * 2
    at = int(place * len(content))
    records = read(content[:at] + noise + content[at + cut :])
    assert records
    assert table_to_records(records_to_table(records)) == records

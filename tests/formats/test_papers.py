import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief import Citance, Paper, ScibriefError, Sentence, Source
from scibrief.formats.inputs import expand_inputs
from scibrief.formats.papers.fields import BrokenPaper
from scibrief.formats.papers.paper_json import to_paper
from scibrief.formats.papers.source import PaperFiles, read_papers, require_papers

GOOD = {"id": "p", "sentences": [{"id": 4, "text": "Ünï"}], "citances": [{"id": "c", "text": "Cites."}]}
XML = """<PAPER><S sid="0">A Title</S>
<ABSTRACT><S sid="">Café &amp;quot;au lait&amp;quot;.</S></ABSTRACT>
<SECTION title="Results" number="1"><S sid ="1" ssid = "1">One &lt; two.</S>
<S sid="1">Again.</S></SECTION></PAPER>"""
ANNOTATIONS = """Citance Number: 1 | Reference Article: X | Citing Article:  A1.xml | Citation Offset: '3' | \
Citation Text: <S sid ="3" ssid = "1">It is p(a | b).</S><S sid =  ssid = >And
more.</S | Reference Offset:  ['1', '0' 1'] | Reference Text: x | Discourse Facet: \
['Results_Citation','method citation'] | Annotator: N |Citation Number: 1 | Citing Article: B2.txt | \
Citation Text: <S sid =  ssid = ></S> |  Reference Offset: ['1'] | Discourse Facet:  NA |
"""


def read(*inputs):
    return list(read_papers([*map(str, inputs)]))


def corpus_folder(root, xml=XML, annotations=ANNOTATIONS):
    files = {
        "Reference_XML/X.xml": xml,
        "annotation/X.annv3.txt": annotations,
        "summary/Y_abstract.txt": '<S sid="1">First.</S><S sid="2">Second.</S>',
        "summary/X.summary.xml": "<COMMUNITY><S>Third.</S></COMMUNITY>",
        "Citance_XML/A1.xml": "<PAPER/>",
    }
    for name, text in files.items():
        (root / "X" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "X" / name).write_bytes(text.encode("cp1252"))
    return root / "X"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(GOOD).encode(),
        json.dumps([GOOD], indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(GOOD, indent=4, ensure_ascii=False).encode("utf-16"),
        gzip.compress(json.dumps(GOOD).encode()),
    ],
    ids=["line", "windows array", "utf-16 object", "gzip"],
)
def test_paper_json_reads_alike_however_it_is_saved(tmp_path, content):
    (file := tmp_path / "papers").write_bytes(content)
    sentences, citances = (Sentence(id=4, text="Ünï"),), (Citance(id="c", text="Cites."),)
    assert read(file) == [Paper(id="p", sentences=sentences, citances=citances, source=Source(str(file), 1))]


def test_loose_spellings_are_understood():
    citances = [
        "Plain.",
        {"ID": 7, "text": None, "gold_sentence_ids": "1", "gold_facets": "results_citation"},
    ]
    row = {
        "doi": "https://doi.org/10.1/x",
        "Sentences": ["A.", {"text": "B.", "section": 2}],
        "citances": citances,
    }
    found = to_paper(row, Source("f", 1))
    assert found.id == "10.1/x"
    assert found.sentences == (Sentence(id=0, text="A."), Sentence(id=1, text="B.", section="2"))
    assert found.citances == (
        Citance(id="1", text="Plain."),
        Citance(id="7", text="", gold_sentence_ids=(1,), gold_facets=("Result",)),
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sentences": "One."}, "sentences holds text where a list belongs"),
        ({"sentences": [{"id": "s1", "text": "A"}]}, "sentences[0]: id holds 's1' where a whole number"),
        ({"sentences": [{"id": True, "text": "A"}]}, "where a whole number"),
        ({"citances": [{"id": "c", "sentence": "A"}]}, "citance 'c': no text among the keys (id, sentence)"),
        ({"citances": [{"id": "c", "text": "A", "gold_facets": ["Praise"]}]}, "'praise' is not a facet"),
        ({"title": "\ud800"}, "half a character"),
    ],
)
def test_a_broken_paper_names_its_cause_and_keeps_its_citances_ids(tmp_path, change, cause):
    (file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, [GOOD, GOOD | change, GOOD])))
    before, broken, after = read(file)
    assert (before.id, after.id, broken.id, broken.citance_ids) == ("p", "p", "p", ("c",))
    assert broken.source.position == 2
    assert cause in broken.detail


_KEYS = st.sampled_from(
    ["id", "text", "sentences", "citances", "gold_facets", "gold_sentence_ids", "section"]
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(_KEYS | st.just("reference_summaries"), _VALUES, max_size=3))
def test_any_object_gives_a_paper_or_a_broken_one(change):
    found = to_paper(GOOD | change, Source("f", 1))
    assert isinstance(found, BrokenPaper) or all(isinstance(one.text, str) for one in found.citances)


def test_a_catalogue_of_articles_is_refused_as_a_whole(examples):
    with pytest.raises(ScibriefError, match=r"catalogue.jsonl:1: no citances among the keys"):
        require_papers(PaperFiles(expand_inputs([str(examples / "catalogue.jsonl")])))


@pytest.mark.parametrize("named", ["..", ".", "Reference_XML/X.xml"])
def test_a_corpus_folder_is_read_with_its_irregularities(tmp_path, named):
    [found] = read(corpus_folder(tmp_path) / named)
    assert (found.id, found.title) == ("X", "A Title")
    assert [(one.id, one.section, one.text) for one in found.sentences] == [
        (0, "Title", "A Title"),
        (2, "Abstract", 'Café "au lait".'),
        (1, "Results", "One < two."),
        (3, "Results", "Again."),
    ]
    first = {
        "text": "It is p(a | b). And more.",
        "gold_sentence_ids": (1, 0),
        "gold_facets": ("Method", "Result"),
    }
    assert found.citances == (
        Citance(id="1", citing_paper_id="A1", **first),
        Citance(id="1", citing_paper_id="B2", text="", gold_sentence_ids=(1,)),
    )
    assert found.reference_summaries == {"abstract": "First. Second.", "community": "Third."}


def test_each_annotators_file_is_a_paper_of_its_own(tmp_path):
    folder = corpus_folder(tmp_path)
    (folder / "annotation" / "X_second.csv").write_text(
        "Citance Number,Citing Article,Citation Text,Reference Offset,Discourse Facet\n"
        "5,A1,\"One, two\",\"'0','1'\",Aim_Citation\n"
    )
    first, second = read(folder)
    assert (first.id, first.sentences) == (second.id, second.sentences)
    assert second.citances == (
        Citance(
            id="5", text="One, two", citing_paper_id="A1", gold_sentence_ids=(0, 1), gold_facets=("Aim",)
        ),
    )


def test_damaged_xml_fails_each_of_its_citances(tmp_path):
    [broken] = read(corpus_folder(tmp_path, xml=XML[:-9]))
    assert (broken.reason, broken.citance_ids) == ("damaged_file", ("1", "1"))
    assert broken.source.file.endswith("X.xml")


def test_an_external_entity_is_not_read(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    xml = f'<!DOCTYPE PAPER [<!ENTITY e SYSTEM "{secret.as_uri()}">]><PAPER><S sid="0">A &e;</S></PAPER>'
    [found] = read(corpus_folder(tmp_path, xml=xml))
    assert "hidden" not in found.sentences[0].text


def test_the_whole_corpus_has_the_counts_that_its_makers_give(corpora):
    papers = read(corpora / "clscisumm")
    citances = [citance for one in papers for citance in one.citances]
    assert (len(papers), len(citances)) == (1018, 753 + 16_589)
    assert sum(not citance.text for citance in citances) == 1602
    facets = Counter(facet for citance in citances for facet in citance.gold_facets)
    assert facets == {"Method": 564, "Result": 105, "Aim": 62, "Implication": 60, "Hypothesis": 18}
    assert sum("community" in one.reference_summaries for one in papers) == 40

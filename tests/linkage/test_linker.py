import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.papers import gold_is_first, paper

from scibrief import Citance, Link, Linker, Paper, Sentence, load_linker
from scibrief.errors import UsageError
from scibrief.linkage import base
from scibrief.linkage.digest import make_digest
from scibrief.linkage.document import Document
from scibrief.linkage.lexical import Lexical
from scibrief.linkage.rankers import bm25, jaccard


def plain(text, *citances):
    return Paper(id="p", text=text, citances=[Citance(id=str(n), text=one) for n, one in enumerate(citances)])


@pytest.mark.parametrize("name", ["bm25", "vsm"])
def test_the_baselines_find_what_is_repeated(name):
    papers = [paper(1), paper(2)]
    links = load_linker(name).link(papers)
    assert gold_is_first(papers, links) == 1
    assert {(len(link.sentences), link.facets, link.linker) for link in links} == {(2, ("Method",), name)}


def test_every_citance_gets_a_link_and_a_reason_where_it_has_no_sentence():
    text = "A heading\n\nCats chase mice. The ﬁlter removes noise."
    links = load_linker("bm25").link([plain(text, " \u200b", "Their filter works", "Stars burn", "of the")])
    assert [(link.status, link.reason, link.sentence_ids) for link in links] == [
        ("skipped", "empty_citance", ()),
        ("ok", None, (2,)),
        ("skipped", "no_match", ()),
        ("skipped", "no_match", ()),
    ]
    assert links[1].sentences == ("The ﬁlter removes noise.",)


@pytest.mark.parametrize(
    ("sentences", "reason"),
    [
        ([Sentence(id=1, text=" ")], "empty_paper"),
        ([Sentence(id=1, text="Cats."), Sentence(id=1, text="Dogs.")], "repeated_sentence_id"),
        ([Sentence(id=n, text="Cats.") for n in range(base.MAX_SENTENCES + 1)], "oversized_paper"),
        ([Sentence(id=1, text="a" * (base.MAX_PAPER_CHARS + 1))], "oversized_paper"),
        ([Sentence(id=1, text=None)], "linker_error"),
    ],
)
def test_a_bad_paper_spoils_only_its_own_links(sentences, reason):
    linker = load_linker("bm25")
    links = linker.link([replace(paper(1), sentences=sentences), paper(2)])
    assert [link.reason for link in links[:6]] == [reason] * 6
    assert links[6:] == linker.link([paper(2)])


def test_a_method_sees_each_text_once_in_bounded_groups(monkeypatch):
    monkeypatch.setattr(base, "GROUP_CITANCES", 4)
    groups = []

    class Spy(Lexical):
        def choose(self, document, citances):
            groups.append(citances)
            return super().choose(document, citances)

    doubled = replace(paper(1), citances=paper(1).citances * 2)
    assert gold_is_first([doubled], Linker(Spy("bm25"), "spy", "1").link([doubled])) == 1
    assert [len(group) for group in groups] == [3, 3]


@given(st.text(max_size=60), st.lists(st.text(max_size=20), max_size=3))
def test_no_text_makes_a_linker_fail(text, citances):
    links = load_linker("vsm").link([plain(text, *citances, text)])
    assert len(links) == len(citances) + 1
    assert all(link.status != "failed" and bool(link.sentences) != bool(link.reason) for link in links)


def test_bm25_follows_the_formula_and_only_the_papers_idf_goes_negative():
    sentences = [["common", "rare", "rare"], ["common"], ["common", "other"]]
    weight = 2 * 2.25 / (2 + 1.25 * (0.25 + 0.75 * 3 / 2))
    assert bm25([["rare", "rare"]], sentences, "paper")[0] == pytest.approx(
        [2 * math.log(2.5 / 1.5) * weight, 0, 0]
    )
    assert (bm25([["common"]], sentences, "paper") < 0).all()
    assert (bm25([["common"]], sentences) > 0).all()


def test_jaccard_counts_each_word_once():
    assert jaccard([["a", "a", "b"], []], [["a", "c"], []]).tolist() == [[1 / 3, 0], [0, 0]]


def test_the_dictionary_filter_drops_debris_but_spares_a_foreign_paper():
    mixed = Document.of(plain("We tag 1,200 words.\n\nQx j fjk eI = argmax pr f\n\nTags help."))
    assert mixed.candidates.tolist() == [True, False, True]
    assert Document.of(plain("Wir untersuchen Moleküle.\n\nErgebnisse folgen.")).candidates.all()


def test_an_unknown_linker_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="not a built-in name"):
        load_linker("bm26")
    (tmp_path / "linker").mkdir()
    with pytest.raises(UsageError, match=r"did you mean .*/linker"):
        load_linker(tmp_path)


def link(facet, **sentences):
    ids = tuple(int(name[1:]) for name in sentences)
    fields = {"paper_id": "p", "citance_id": "c", "status": "ok", "linker": "l", "linker_version": "v"}
    return Link(sentence_ids=ids, sentences=tuple(sentences.values()), facets=(facet,), **fields)


def test_a_digest_is_ordered_by_facet_and_has_no_repeats():
    links = [
        link("Result", s1="Errors fall by half."),
        link("Method", s7="We rescore a lattice.", s1="Errors fall by half."),
        link("Result", s1="Errors fall by half.", s9="The errors fall by a half."),
        link("Method", s5="Arcs merge glyphs."),
        link("Aim", s8="We repair scans."),
    ]
    digest = make_digest("p", links)
    assert digest.summary == "We repair scans. Arcs merge glyphs. We rescore a lattice. Errors fall by half."
    assert (digest.sentence_ids, digest.facets) == ((8, 5, 7, 1), ("Aim", "Method", "Method", "Result"))


def test_a_digest_keeps_the_most_cited_whole_sentences_within_250_words():
    texts = {
        name: " ".join(f"{name}w{n}" for n in range(size))
        for name, size in [("s1", 200), ("s2", 210), ("s3", 40)]
    }
    links = [link("Method", **{name: texts[name]}) for name in ("s1", "s2", "s2", "s3")]
    assert make_digest("p", links).sentence_ids == (2, 3)

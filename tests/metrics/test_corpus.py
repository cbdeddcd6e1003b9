from collections import Counter
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.metrics.corpus.copying import count_novel_names, fragment_lengths, theta
from scibrief.metrics.corpus.html import render_report
from scibrief.metrics.corpus.report import WHOLE, Report, Statistics
from scibrief.metrics.corpus.tally import Tally
from scibrief.metrics.corpus.vocabulary import Vocabulary
from scibrief.metrics.corpus.words import Words
from scibrief.records import Article, BrokenRecord, Source

few_words = st.lists(st.sampled_from("abc"), max_size=12)
texts = (
    st.lists(st.sampled_from(["TiO2", "films", "We", "oleic", "acid", ".", ",", "(", "β"])).map(" ".join)
    | st.text()
)


def tally(records, first=0):
    return Tally(((0, place), record) for place, record in enumerate(records, first))


def test_a_name_is_one_word_or_several_and_punctuation_is_none():
    words = Words.of("Methacrylic acid, with Cd1−xZnxSe (CO2-derived).")
    assert words.all == ["methacrylic", "acid", "with", "cd1-xznxse", "co2-derived"]
    assert (words.ordinary, words.names) == (["with"], ["Methacrylic acid", "Cd1-xZnxSe", "CO2"])


def test_theta_is_the_best_sentence_without_its_names():
    abstract = "Nobody knows why. We grew thin InBr3 films on sodium chloride."
    assert theta(abstract, "Thin films grew on glass.") == 4 / 5
    assert theta(abstract, "InBr3, sodium chloride.") == 0
    assert theta("TiO2.", "TiO2.") == 0


@given(few_words, few_words, few_words)
def test_fragments_are_those_of_a_plain_search(summary, title, abstract):
    runs = {tuple(text[i:j]) for text in (title, abstract) for j in range(len(text) + 1) for i in range(j)}
    expected, rest = [], summary
    while rest:
        longest = max((size for size in range(len(rest) + 1) if tuple(rest[:size]) in runs), default=0)
        expected += [longest] if longest else []
        rest = rest[longest or 1 :]
    assert fragment_lengths(summary, [title, abstract]) == expected


def test_a_name_is_novel_unless_the_article_has_it_in_some_spelling():
    article = "Sodium Sulphates and zinc chloride bind CO2 on Co."
    assert count_novel_names(Words.of("A sodium sulfate, or zinc, binds CO₂."), article) == 0
    assert count_novel_names(Words.of("The CO, more CO, and sodium chloride."), article) == 2


@given(st.lists(st.lists(st.integers(0, 40).map(str), max_size=40), max_size=8))
def test_vocabularies_add_up_exactly_and_leave_their_parts_alone(blocks):
    parts, total = [Vocabulary(Counter(block)) for block in blocks], Vocabulary()
    for part in parts * 2:
        total.add(part)
    counts = Counter(word for block in blocks * 2 for word in block).values()
    assert [total.size(limit) for limit in range(8)] == [sum(n > limit for n in counts) for limit in range(8)]


def test_the_figures_of_a_corpus_worked_out_on_paper():
    records = [
        Article(
            id="a",
            title="TiO2 films",
            abstract="We grew thin TiO2 films. They last long.",
            reference_summaries=["We grew thin films", "ZnO, NiO and CuO last."],
        ),
        Article(id="b", abstract=" ".join(["Films"] * 12)),
        Article(id="c", title="No text", abstract="N/A", reference_summaries=["Unseen words."]),
        Article(id="d", abstract="word " * 30_000),
        BrokenRecord(source=Source("in.jsonl", 5), reason="broken_json", detail="cut off"),
    ]
    found = Statistics.of(tally(records))
    assert found.figures == pytest.approx(
        {
            **{"records": 5, "articles": 2, "without_summary": 1, "pairs": 2},
            **{"vocabulary": 12, "frequent_vocabulary": 1},
            **{
                "title_words": 2,
                "abstract_words": 10,
                "summary_words": 4.5,
                "compression": (10 / 4 + 10 / 5) / 2,
            },
            **{"title_names": 1 / 2, "abstract_names": 1 / 20, "summary_names": 3 / 9},
            **{"one_novel_name": 0.5, "three_novel_names": 0.5},
            **{
                "coverage": (1 + 1 / 5) / 2,
                "density": (10 / 4 + 1 / 5) / 2,
                "theta": (1 + 1 / 3) / 2,
                "t80_pairs": 1,
            },
        },
        abs=1e-6,
    )
    assert found.left_out == {"broken_json": 1, "missing_abstract": 1, "oversized_record": 1}
    assert [place for place, count in enumerate(found.theta_histogram) if count] == [6, 19]
    assert (found.fragment_histogram[4][0], found.fragment_histogram[19][9]) == (1, 1)


def test_a_theta_of_exactly_the_threshold_is_dropped_in_the_count_and_in_the_histogram():
    article = Article(
        id="a", abstract="One two three four five.", reference_summaries=["One two three four."]
    )
    found = Statistics.of(tally([article]))
    assert (found.figures["t80_pairs"], found.theta_histogram[16]) == (0, 1)


@given(st.lists(st.tuples(texts, texts, st.lists(texts, max_size=2)), max_size=5), st.integers(0, 5))
def test_the_cut_into_blocks_changes_nothing(fields, cut):
    records = [Article(id="a", title=one[0], abstract=one[1], reference_summaries=one[2]) for one in fields]
    parts = tally(records[cut:], cut)
    parts.add(tally(records[:cut]))
    found, whole = (asdict(Report.of([], {WHOLE: one})) for one in (parts, tally(records)))
    figures = [report["splits"][WHOLE].pop("figures") for report in (found, whole)]
    assert figures[0] == pytest.approx(figures[1], abs=2e-6)
    assert found == whole


def test_the_page_keeps_a_users_text_as_text_and_says_why_it_has_no_plot():
    broken = BrokenRecord(id="<b>", source=Source("<i>", 1), reason="broken_json", detail="<script>")
    page = render_report(Report.of(["<img>"], {WHOLE: tally([broken])}))
    assert not any(tag in page for tag in ("<b>", "<i>", "<script>", "<img"))
    assert "&lt;script&gt;" in page
    assert "No article has a reference summary" in page

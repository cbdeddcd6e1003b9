import numpy as np
import pytest

from scibrief import Citance, Link, Paper, Sentence
from scibrief.metrics.links import terminal
from scibrief.metrics.links.html import render_evaluation
from scibrief.metrics.links.report import Run, build_report, paired_f1
from scibrief.metrics.links.scoring import Answers

HOSTILE = "<script>alert(1)</script>"


def gold(paper_id, *labels, **fields):
    citances = [
        Citance(id=str(n), text=HOSTILE, citing_paper_id=citing, gold_sentence_ids=ids, gold_facets=facets)
        for n, (citing, ids, facets) in enumerate(labels)
    ]
    return Paper(id=paper_id, sentences=[Sentence(id=1, text=HOSTILE)], citances=citances, **fields)


def answers(*given, digest=""):
    fields = {"paper_id": "", "citance_id": "", "status": "ok", "linker": "l", "linker_version": "v"}
    links = [
        Link(sentence_ids=ids, sentences=(HOSTILE,) * len(ids), facets=facets, **fields)
        for ids, facets in given
    ]
    return Answers(links, [facets for _, facets in given], digest)


PAPERS = [
    gold(
        "a",
        ("x", (1, 2), ("Method",)),
        ("x", (3,), ("Result",)),
        ("y", (), ()),
        reference_summaries={"human": "one two three", "abstract": "one two four"},
    ),
    gold("b", ("x", (1,), ("Aim", "Method"))),
]
RUN = Run(
    HOSTILE,
    [
        answers(((1, 5, 6), ("Method",)), ((4,), ("Result",)), ((9,), ("Aim",)), digest="one two three"),
        answers(((1,), ("Method", "Result"))),
    ],
)


def means(scores):
    return {name: score.mean for name, score in scores.items()}


def test_scores_match_a_count_by_hand():
    report = build_report(PAPERS, [RUN])
    [system] = report.systems
    assert (report.data["citances"], report.data["unscored_citances"]) == (3, 1)
    assert means(system.sentences["micro"]) == pytest.approx(
        {"precision": 2 / 5, "recall": 2 / 4, "f1": 4 / 9}
    )
    precision, recall = (1 / 4 + 1) / 2, (1 / 3 + 1) / 2
    assert system.sentences["macro"]["f1"].mean == pytest.approx(
        2 * precision * recall / (precision + recall)
    )
    # The second citance's facet is right, but none of its sentences is.
    assert means(system.facets["micro"]) == pytest.approx({"precision": 2 / 3, "recall": 2 / 4, "f1": 4 / 7})
    given = means(system.facets_given_sentences)
    assert (given["micro"], given["macro"]) == pytest.approx((6 / 8, (0 + 1 + 2 / 3) / 3))
    assert report.always_method["macro"].mean == pytest.approx(4 / 5 / 3)
    assert (means(system.digests), means(report.abstract)) == (
        {"abstract": 50, "human": 100},
        {"abstract": 100, "human": 50},
    )


def test_the_2018_rule_counts_only_a_citing_papers_last_citance():
    [system] = build_report(PAPERS, [RUN], "clscisumm-2018").systems
    assert system.counts_by_paper == {"a": [0, 1, 1], "b": [1, 1, 1]}


def test_annotators_are_scored_apart_and_resampled_together():
    papers = [gold("a", ("x", (1,), ())), gold("a", ("x", (2, 3, 4), ()))]
    report = build_report(papers, [Run("l", [answers(((1,), ()))] * 2)])
    scores = report.systems[0].sentences
    assert (scores["micro"]["recall"].mean, scores["macro"]["recall"].mean) == (1 / 4, 1 / 2)
    assert scores["micro"]["f1"].low == scores["micro"]["f1"].high
    assert (report.data["papers"], report.systems[0].facets) == (1, None)
    assert "l  0.500" in terminal.format_table(report)


def test_the_paired_test_finds_a_steady_gap_and_not_a_chance_one():
    right = np.random.default_rng(0).integers(2, 8, size=30)
    first, better, shuffled = (
        np.stack([own, [20] * 30, [15] * 30], axis=1) for own in (right, right + 1, right[::-1])
    )
    gap, p_value = paired_f1(better, first)
    assert (gap.mean, p_value) == pytest.approx((2 / 35, 0), abs=1e-3)
    gap, p_value = paired_f1(shuffled, first)
    assert gap.low < 0 < gap.high
    assert p_value == 1


def test_a_significant_loss_against_the_baseline_is_a_problem():
    papers = [gold(str(n), ("x", (1,), ())) for n in range(12)]
    runs = [
        Run(name, [answers(((id,), ()))] * 12, seen_papers=id - 1) for name, id in [("old", 1), ("new", 2)]
    ]
    report = build_report(papers, runs, baseline="old")
    assert next(terminal.problems(report)).startswith("new is worse than old: 1A F1 -1.000")
    assert any("new was trained on 1 of these papers" in note for note in terminal.notes(report))
    assert not list(terminal.problems(build_report(papers, runs, baseline="new")))


def test_users_text_stays_text_in_the_page():
    page = render_evaluation(build_report(PAPERS, [RUN]), PAPERS, [RUN])
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "0.444" in page

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from scibrief.metrics.blurbs.scoring import MEASURES, ROUGE, ArticleScorer, find_exclusion
from scibrief.records import Article, Blurb, BrokenRecord, Source
from scibrief.summarizers.method import Draft

ARTICLE = Article(
    id="a",
    title="Stable perovskite films",
    abstract="Perovskites decay in air. Coatings can help. A silica shell protects MAPbBr3 for 90 days.",
    reference_summaries=["A silica shell protects the films.", "Unrelated words."],
)


def score(summary, draft=None, **fields):
    blurb = Blurb(id="a", summary=summary, model="m", model_version="v", **{"status": "ok", **fields})
    return ArticleScorer(ARTICLE).score_blurb(blurb, draft and Draft([draft, summary]))


def test_every_measure_of_a_blurb():
    assert score("A silica shell protects perovskite films.").scores == pytest.approx(
        {
            "rouge_1": 500 / 6,
            "rouge_2": 60,
            "rouge_l": 500 / 6,
            "rouge_su": 1200 / 17,
            "unguarded_rouge_1": 500 / 6,
            "unguarded_rouge_2": 60,
            "unguarded_rouge_l": 500 / 6,
            "unguarded_rouge_su": 1200 / 17,
            "words": 6,
            "sentences": 1,
            "novel_1grams": 0,
            "novel_2grams": 20,
            "novel_3grams": 50,
            "novel_4grams": 200 / 3,
            "lead_overlap": 0,
            "title_overlap": 100 / 3,
            "copies_sentence": 0,
            "unsupported_names": 0,
            "unsupported_terms": 0,
            "fallback": 0,
            "failed": 0,
        }
    )


@pytest.mark.parametrize(
    ("draft", "unsupported", "names"),
    [("Silica protects MAPbr3.", "MAPbr3", 100), ("Silica protects MAPbBr3 for 900 days.", "900 days", 0)],
)
def test_unsupported_terms_are_those_before_the_guard(draft, unsupported, names):
    outcome = score("Coatings can help.", draft, status="fallback", reason="unsupported_name")
    assert (outcome.draft, outcome.unsupported) == (draft, [unsupported])
    assert (outcome.scores["unsupported_names"], outcome.scores["unsupported_terms"]) == (names, 100)
    assert outcome.scores["fallback"] == outcome.scores["copies_sentence"] == 100


def test_a_failed_blurb_scores_zero_and_has_no_length():
    outcome = score("", status="failed", reason="model_error")
    assert [outcome.scores[measure] for measure in (*ROUGE, "failed", "words")] == [0, 0, 0, 0, 100, None]
    assert outcome.reason == "model_error"


def test_yardsticks():
    lead, title, oracle, reference = ArticleScorer(ARTICLE).score_yardsticks()
    assert lead.summary == "Perovskites decay in air. Coatings can help."
    assert title.summary == ARTICLE.title
    assert oracle.summary == "A silica shell protects MAPbBr3 for 90 days."
    assert (reference.scores["rouge_1"], reference.scores["words"]) == (None, 6)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (BrokenRecord(source=Source("f", 1), reason="broken_json", detail="cut off"), "broken_json"),
        (replace(ARTICLE, abstract=" \n"), "missing_abstract"),
        (replace(ARTICLE, abstract="N/A"), "missing_abstract"),
        (replace(ARTICLE, abstract=ARTICLE.title), "abstract_is_title"),
        (replace(ARTICLE, reference_summaries=[" "]), "missing_reference"),
        (replace(ARTICLE, reference_summaries=["—", "钙钛矿", "word " * 501]), "unusable_reference"),
    ],
)
def test_exclusions_have_reasons(record, reason):
    assert find_exclusion(record).reason == reason


@given(st.text(), st.text(min_size=1), st.text())
def test_any_article_that_is_not_excluded_can_be_scored(title, abstract, reference):
    article = Article(id="a", title=title, abstract=abstract, reference_summaries=[reference, "Gold."])
    assume(find_exclusion(article) is None)
    for outcome in ArticleScorer(article).score_yardsticks():
        assert tuple(outcome.scores) == MEASURES
        assert all(value is None or 0 <= value <= 100 for value in outcome.scores.values())


def test_lead_2_scores_as_the_corpus_says(corpora):
    with gzip.open(corpora / "blurbs" / "advanced_science.jsonl.gz") as lines:
        articles = [
            Article(id="", abstract=record["abstract"], reference_summaries=[record["summary"]])
            for record in map(json.loads, lines)
        ]
    leads = [ArticleScorer(article).score_yardsticks()[0].scores for article in articles]
    means = [np.mean([scores[measure] for scores in leads]) for measure in ROUGE[:3]]
    assert means == pytest.approx([29.7, 9.4, 18.4], abs=0.15)

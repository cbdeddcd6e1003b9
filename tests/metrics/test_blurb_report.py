import json
from dataclasses import asdict, replace
from html.parser import HTMLParser

import pytest

from scibrief.metrics.blurbs import terminal
from scibrief.metrics.blurbs.html import render_report
from scibrief.metrics.blurbs.report import Corpus, Entry, Run, article_rows, build_report
from scibrief.metrics.blurbs.scoring import YARDSTICKS, ArticleScorer, find_exclusion
from scibrief.records import Article, Blurb, BrokenRecord, Source
from scibrief.summarizers.method import Draft

ARTICLE = Article(
    id="a",
    title="Gold films",
    abstract="Sensors need coatings. Few last. Thin gold films bind thiols for a year.",
    reference_summaries=["Gold films bind thiols for a year."],
)
ARTICLES = [replace(ARTICLE, id=str(number)) for number in range(12)]
GOOD, POOR = "Gold films bind thiols.", "Sensors need coatings."


def evaluate(summaries, records=ARTICLES, baseline=None, files=("in.jsonl",)):
    """`summaries` gives each model's blurb: one for all the articles, or a list."""
    corpus = Corpus(files, [Entry(record, find_exclusion(record)) for record in records])
    scorers = [ArticleScorer(article) for article in corpus.scored_articles()]
    runs = []
    for name, texts in summaries.items():
        outcomes = [
            scorer.score_blurb(
                Blurb(id="", summary=text, status="ok", reason="why", model=name, model_version="v1"),
                Draft([f"{text} With NaCl."]),
            )
            for scorer, text in zip(scorers, texts if isinstance(texts, list) else [texts] * 99, strict=False)
        ]
        runs.append(Run(name, outcomes, "v1"))
    runs += map(Run, YARDSTICKS, zip(*(scorer.score_yardsticks() for scorer in scorers), strict=True))
    return build_report(corpus, runs, {"words": 30, "guard": True}, baseline), corpus, runs


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_only_a_significantly_worse_model_is_a_regression():
    models = {"old": GOOD, "same": GOOD, "unlucky": [POOR] + [GOOD] * 11, "worse": POOR}
    report, *_ = evaluate(models, baseline="old")
    assert {regression.model for regression in report.regressions} == {"worse"}
    assert next(terminal.problems(report)).startswith("worse is worse than old: ROUGE-1 -72.7")


def test_a_better_model_is_no_regression():
    report, *_ = evaluate({"new": GOOD, "old": POOR}, baseline="old")
    assert report.comparisons[0].differences["rouge_1"].significant
    assert not list(terminal.problems(report))
    assert "No significant regression against old." in terminal.notes(report)


def test_each_model_is_compared_with_every_other_row_once():
    report, *_ = evaluate({"a": GOOD, "b": POOR})
    assert [(one.model, one.against) for one in report.comparisons] == [
        ("a", "b"),
        *((model, yardstick) for model in "ab" for yardstick in ["Lead-2", "Title", "Oracle sentence"]),
    ]
    assert not report.regressions


def test_failures_lower_the_mean_and_are_counted():
    report, *_ = evaluate({"whole": GOOD, "half": [GOOD, ""] * 6, "none": ""})
    whole, half, _ = report.models
    assert half.scores["rouge_1"].mean == pytest.approx(whole.scores["rouge_1"].mean / 2)
    assert (half.scores["words"].mean, half.scores["failed"].mean, half.failures) == (4, 50, {"why": 6})
    assert list(terminal.problems(report)) == ["none failed on every article; scores.jsonl has the causes"]


def test_every_record_is_accounted_for():
    broken = BrokenRecord(source=Source("in.jsonl", 2), reason="broken_json", detail="cut off")
    records = [ARTICLE, broken, replace(ARTICLE, reference_summaries=[]), replace(ARTICLE, title="")]
    report, corpus, runs = evaluate({"m": [GOOD, POOR]}, records)
    assert report.data.excluded == {"broken_json": 1, "missing_reference": 1}
    assert (report.data.records, report.data.scored) == (4, 2)
    assert (report.data.without_title, report.data.repeated) == (1, 1)
    assert [
        row["excluded"]["reason"] if row["excluded"] else row["systems"]["m"]["summary"]
        for row in article_rows(corpus, runs)
    ] == [GOOD, "broken_json", "missing_reference", POOR]


def test_the_data_hash_follows_the_texts_and_not_their_order():
    other = replace(ARTICLE, reference_summaries=["Thiols stick to gold."])
    first, swapped, changed = (
        evaluate({"m": GOOD}, records)[0].data.hash
        for records in ([ARTICLE, other], [other, ARTICLE], [ARTICLE, ARTICLE])
    )
    assert first == swapped != changed


def test_a_score_names_its_settings():
    report, *_ = evaluate({"m": GOOD})
    named = dict(part.split(":") for part in report.models[0].signature.split("|"))
    assert {"stemming", "tokenizer", "references", "rouge-score", "seed"} <= named.keys()
    assert (named["model_version"], named["data"], named["words"]) == ("v1", report.data.hash, "30")


def test_one_article_and_no_blurb_still_make_a_report():
    report, corpus, runs = evaluate({"m": ""}, [replace(ARTICLE, title="")])
    assert json.loads(json.dumps(asdict(report), allow_nan=False))["systems"][0]["scores"]["words"] is None
    assert "failed: why" in Page(render_report(report, corpus, runs)).text
    assert terminal.format_table(report).splitlines()[1].split()[:3] == ["m", "0.0", "±0.0"]


def test_the_page_is_self_contained_and_keeps_text_as_text():
    def markup(place):
        return f'<script src="{place}">$\\x$ {{{{ 1 }}}} 钙'

    texts = {field: markup(field) for field in ["id", "title", "abstract"]}
    records = [
        Article(**texts, reference_summaries=[markup("reference")]),
        BrokenRecord(source=Source(markup("source"), 1), reason="broken_json", detail=markup("detail")),
    ]
    models = {markup("model"): markup("blurb"), markup("baseline"): GOOD}
    page = Page(render_report(*evaluate(models, records, markup("baseline"), [markup("file")])))
    assert not page.tags & {"script", "link"}
    assert [address.partition(";")[0] for address in page.addresses] == ["data:image/svg+xml"] * 2
    for place in [*texts, "reference", "source", "detail", "model", "blurb", "baseline", "file"]:
        assert markup(place) in page.text

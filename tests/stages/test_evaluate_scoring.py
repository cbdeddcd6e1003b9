import json

import pyarrow as pa
import pytest

from scibrief.formats.tables import records_to_table
from scibrief.records import Article, Span
from scibrief.stages.evaluate import scoring
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.method import Draft, Method, SummarySettings

ARTICLE = Article(
    id="a",
    title="Stable MAPbBr3 films",
    abstract="Perovskites decay in air. Coatings can help. A silica shell protects MAPbBr3 films for months.",
    reference_summaries=["A silica shell protects the films."],
    spans=[Span("title", 13, 14, "sub")],
)
TASKS = records_to_table([ARTICLE]).append_column("order", pa.array([0]))


class Misspelling(Method):
    def __init__(self):
        self.seen = []

    def draft(self, articles):
        self.seen += articles
        return [Draft(["A silica shell protects MAPbr3 films."]) for _ in articles]


def start_work(monkeypatch, method, titles=True, guard=True):
    settings = SummarySettings(guard=guard)
    monkeypatch.setattr(scoring, "load_in_worker", lambda *_: Summarizer(method, settings, "m", "v"))
    return scoring._ModelWork(None, settings, None, titles)


def outcome_of(results):
    return json.loads(results["outcomes"][0].as_py())[0]


@pytest.mark.parametrize(("titles", "title"), [(True, ARTICLE.title), (False, "")])
def test_the_model_decodes_once_and_sees_only_what_it_may(monkeypatch, titles, title):
    method = Misspelling()
    outcome = outcome_of(start_work(monkeypatch, method, titles).process(TASKS))
    [seen] = method.seen
    assert (seen.title, list(seen.reference_summaries)) == (title, [])
    assert outcome["unsupported"] == ["MAPbr3"]
    assert "MAPbr3" not in outcome["summary"]
    assert outcome["scores"]["title_overlap"] > 0


def test_an_article_that_kills_its_worker_scores_zero(monkeypatch):
    outcome = outcome_of(start_work(monkeypatch, Misspelling()).give_up(TASKS))
    assert (outcome["status"], outcome["reason"], outcome["scores"]["rouge_1"]) == (
        "failed",
        "worker_died",
        0,
    )


def test_the_unguarded_scores_are_those_of_a_run_with_the_guard_off(monkeypatch):
    guarded = outcome_of(start_work(monkeypatch, Misspelling()).process(TASKS))["scores"]
    raw = outcome_of(start_work(monkeypatch, Misspelling(), guard=False).process(TASKS))["scores"]
    assert guarded["unguarded_rouge_1"] == raw["rouge_1"] != guarded["rouge_1"]

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import Request

from scibrief_serving import bodies, limits
from scibrief_serving.bodies import JsonAnswer, parse, read_request
from scibrief_serving.models import LinkerModel, SummarizerModel, SummaryItem
from scibrief_serving.refusal import Refusal
from scibrief_serving.schemas import LinkRequest, SummarizeRequest
from scibrief_serving.settings import LinkerSettings, SummarizerSettings

PAPER = {"text": "Salt melts.", "citances": [{"text": "It melts."}]}


def refusal_of(body, schema=SummarizeRequest):
    with pytest.raises(Refusal) as refused:
        parse(body if isinstance(body, bytes) else json.dumps(body).encode(), schema)
    return refused.value


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "line 1, column 1"),
        (b'{"articles": [\n{]}', "line 2, column 2"),
        (b'{"articles": "\xe9"}', "byte 15 is not UTF-8"),
        (b"[" * 100_000, "nests too deep"),
        (b"9" * 100_000, "number is too large"),
    ],
    ids=range(5),
)
def test_broken_json_is_explained(body, cause):
    refusal = refusal_of(body)
    assert (refusal.status, refusal.reason) == (400, "broken_json")
    assert cause in refusal.detail


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ([], "body must be a JSON object"),
        ({"article": []}, "articles is required; article is not a known field"),
        ({"articles": ["text"]}, "articles[0] must be a JSON object"),
        ({"articles": [{}, {"abstract": 1}]}, "articles[1].abstract must be a valid string"),
        ({"articles": [{"id": True}]}, "articles[0].id must be text or a whole number"),
        ({"articles": [], "words": "30"}, "words must be a valid integer"),
        ({"articles": [], "words": 201}, "words must be less than or equal to 200"),
        ({"articles": [{}] * 65}, "articles has more than 64 items"),
        ({"articles": [{"abstract": "a" * 50_001}]}, "articles[0].abstract is longer than 50,000 characters"),
        ({"papers": [{"citances": []}]}, "papers[0] needs sentences or text"),
        ({"papers": [PAPER | {"citances": [{"txt": ""}]}]}, "papers[0].citances[0].text is required"),
        ({"papers": [PAPER] * 17}, "papers has more than 16 items"),
        (
            {"papers": [PAPER | {"citances": PAPER["citances"] * 65}] * 2},
            "papers hold more than 128 citances in all",
        ),
    ],
)
def test_a_wrong_field_is_named(body, detail):
    refusal = refusal_of(body, LinkRequest if "papers" in body else SummarizeRequest)
    assert (refusal.status, refusal.detail) == (422, detail)
    assert detail.startswith(refusal.fields[0])


def test_a_refusal_is_short_whatever_the_request():
    refusal = refusal_of({f"{number}\ud835" * 20: "private" for number in range(10_000)})
    answer = JsonAnswer(refusal.body).body
    assert len(answer) < 2000 and b"private" not in answer


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_tools_save_it_is_read(encoding):
    body = '{"articles": [{"id": 7, "abstract": "3 µm\r\nthick", "licence": null}]}\r\n'.encode(encoding)
    [article] = parse(body, SummarizeRequest).articles
    assert (article.id, article.abstract) == ("7", "3 µm\r\nthick")


def test_a_body_that_stalls_is_given_up(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BODY_SECONDS", 0.01)
    request = Request({"type": "http", "headers": []}, lambda: asyncio.sleep(60))
    with pytest.raises(Refusal, match="slow_body"):
        asyncio.run(read_request(request, SummarizeRequest))


def test_an_endless_body_is_read_only_up_to_the_limit():
    chunks = []

    async def receive():
        chunks.append(b" " * 100_000)
        return {"type": "http.request", "body": chunks[-1], "more_body": True}

    with pytest.raises(Refusal, match="body_too_large"):
        asyncio.run(read_request(Request({"type": "http", "headers": []}, receive), SummarizeRequest))
    assert len(chunks) == limits.MAX_BODY_BYTES // 100_000 + 1


TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("<>/&. \ud835"), max_size=60)
PLACE = st.integers(0, 80)
SPAN = st.fixed_dictionaries(
    {"field": st.just("abstract"), "start": PLACE, "end": PLACE, "style": st.just("sub")}
)
IDS = {"id": TEXT | st.integers(), "doi": TEXT, "title": TEXT | st.none()}
ARTICLES = st.fixed_dictionaries({}, optional=IDS | {"abstract": TEXT, "spans": st.lists(SPAN, max_size=3)})
CITANCES = st.lists(st.fixed_dictionaries({"text": TEXT}, optional={"id": TEXT}), max_size=3)
SENTENCES = st.lists(st.fixed_dictionaries({"text": TEXT}, optional={"id": PLACE}), max_size=4)
PAPERS = st.fixed_dictionaries({"citances": CITANCES, "text": TEXT}, optional=IDS | {"sentences": SENTENCES})


@given(st.lists(ARTICLES, max_size=4))
def test_every_article_that_passes_gets_one_blurb(articles):
    model = SummarizerModel(SummarizerSettings(name="m", model="lead-2"), "cpu")
    asked = parse(json.dumps({"articles": articles}).encode(), SummarizeRequest)
    answers = model.answer([SummaryItem(article) for article in asked.articles])
    assert [len(rows) for rows in json.loads(JsonAnswer(answers).body)] == [1] * len(articles)


@given(st.lists(PAPERS, max_size=3))
def test_every_citance_that_passes_gets_one_link(papers):
    model = LinkerModel(LinkerSettings(name="l", model="bm25"), "cpu")
    answers = model.answer(parse(json.dumps({"papers": papers}).encode(), LinkRequest).papers)
    counts = [len(rows) for rows in json.loads(JsonAnswer(answers).body)]
    assert counts == [len(paper["citances"]) for paper in papers]

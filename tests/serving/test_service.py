"""One real `scibrief serve`, called over HTTP and from Chromium. The last test stops it."""

import json
import re
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from urllib.parse import urlsplit

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families
from tests.processes import addresses_of, is_alive, wait_until
from tests.serving.browser import chromium
from tests.serving.service import Caller, running_service, steady_load

from scibrief import load_linker, load_summarizer
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records
from scibrief.formats.papers.paper_json import to_paper
from scibrief.records import Source
from scibrief_serving import examples as sample
from scibrief_serving import limits

KEY = "a-key-for-tests"
ONE = {"articles": [sample.ARTICLE]}


@pytest.fixture(scope="module")
def service(tiny_bart):
    models = ["--model", "lead-2", "--model", f"tiny={tiny_bart}", "--linker", "bm25", "--replicas", 1]
    with running_service(*models, key=KEY, RAY_metrics_report_interval_ms=1000) as service:
        yield service


@pytest.fixture(scope="module")
def catalogue(examples):
    return [json.loads(line) for line in (examples / "catalogue.jsonl").read_text().splitlines()]


def as_json(record, **changes):
    return json.loads(json.dumps(asdict(record) | changes))


def refusal(answer):
    return answer.status_code, answer.json()["reason"], answer.json()["fields"]


def only_replica(service, deployment):
    """On a busy machine Serve may replace a replica that a test has paused, and for a while there are two."""

    def settled():
        found = service.replicas(deployment)
        return len(found) == 1 and service.get("/healthz").ok and found[0]

    return wait_until(settled, "one replica is left", pause=0.3)


def metric(service, name, **labels):
    samples = (s for f in text_string_to_metric_families(service.get("/metrics").text) for s in f.samples)
    return sum(
        s.value for s in samples if s.name == f"ray_scibrief_{name}" and labels.items() <= s.labels.items()
    )


@pytest.mark.parametrize(("name", "words"), [(None, None), ("tiny", None), ("tiny", 12)])
def test_blurbs_are_those_of_the_library(service, catalogue, examples, tiny_bart, name, words):
    [file] = expand_inputs([str(examples / "catalogue.jsonl")])
    summarizer = load_summarizer(tiny_bart if name else "lead-2", words=words or 30)
    blurbs = summarizer.summarize(list(read_records(file, ReadOptions())))
    results = service.results("/v1/summarize", {"articles": catalogue, "model": name, "words": words})
    assert results == [as_json(blurb, model=name or "lead-2", source=None) for blurb in blurbs]


def test_links_are_those_of_the_library(service, examples):
    paper = json.loads((examples / "paper.json").read_text())
    links = load_linker("bm25").link([to_paper(paper, Source("", 1)), to_paper(sample.PAPER, Source("", 1))])
    assert service.results("/v1/link", {"papers": [paper, sample.PAPER]}) == [as_json(link) for link in links]
    assert links[0].sentences


def test_a_bad_record_fails_alone(service):
    articles = [
        sample.ARTICLE,
        {"id": 7, "abstract": "Half a character: \ud835."},
        {"id": "empty"},
        sample.ARTICLE,
    ]
    results = service.results("/v1/summarize", {"articles": articles})
    assert [(r["id"], r["status"], r["reason"]) for r in results] == [
        ("example-1", "ok", None),
        ("7", "failed", "lone_surrogate"),
        ("empty", "skipped", "missing_abstract"),
        ("example-1", "ok", None),
    ]
    results = service.results("/v1/link", {"papers": [sample.PAPER | {"text": "\ud835"}, sample.PAPER]})
    assert [(r["status"], r["reason"]) for r in results] == [("failed", "lone_surrogate"), ("ok", None)]


def test_refusals_have_one_shape(service, tiny_bart):
    assert refusal(service.post("/v1/summarize", data=b"{")) == (400, "broken_json", [])
    wrong = {"articles": [sample.ARTICLE, {"title": 3}]}
    assert refusal(service.post("/v1/summarize", wrong)) == (422, "invalid_field", ["articles[1].title"])
    assert refusal(service.get("/v1/summarize")) == (405, "wrong_method", [])
    assert refusal(service.get("/v2")) == (404, "not_found", [])
    # Both could be loaded, but the operator did not.
    for name in ("default", str(tiny_bart)):
        assert refusal(service.post("/v1/summarize", ONE | {"model": name})) == (
            422,
            "unknown_model",
            ["model"],
        )
    assert service.get("/v1/models").json() == {"models": ["lead-2", "tiny"], "linkers": ["bm25"]}


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_large_body_is_refused_before_it_ends(service, is_chunked):
    size = limits.MAX_BODY_BYTES + 1
    framing = "Transfer-Encoding: chunked" if is_chunked else f"Content-Length: {10**12}"
    head = f"POST /v1/summarize HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n{framing}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(service.url).port), timeout=20) as connection:
        connection.sendall(head.encode() + (b"%x\r\n%b\r\n" % (size, b" " * size) if is_chunked else b"{"))
        assert connection.recv(100).startswith(b"HTTP/1.1 413 ")


def test_a_caller_that_sends_it_all_still_reads_the_refusal(service):
    answer = service.post("/v1/link", data=b" " * 5 * limits.MAX_BODY_BYTES)
    assert refusal(answer) == (413, "body_too_large", [])


def test_the_key_is_needed_for_all_but_health_and_static_pages(service):
    stranger = Caller(service.url)
    for path in ("/v1/summarize", "/v1/link", "/page/summarize", "/page/link"):
        assert refusal(stranger.post(path, ONE)) == (401, "unauthorized", [])
    for path in ("/v1/models", "/metrics"):
        assert stranger.get(path).headers["WWW-Authenticate"] == "Bearer"
    assert Caller(service.url, KEY + "x").get("/v1/models").status_code == 401
    for path in ("/", "/healthz", "/docs", "/openapi.json", "/static/page.js"):
        assert stranger.get(path).status_code == 200


@pytest.mark.parametrize("path", ["/v1/summarize", "/v1/link"])
def test_the_documented_example_gets_the_documented_answer(service, path):
    document = service.get("/openapi.json").json()
    operation = document["paths"][path]["post"]

    def validate(value, part):
        jsonschema.validate(
            value, part["content"]["application/json"]["schema"] | {"components": document["components"]}
        )

    example = operation["requestBody"]["content"]["application/json"]["example"]
    validate(example, operation["requestBody"])
    answer = service.post(path, example).json()
    validate(answer, operation["responses"]["200"])
    assert answer["results"][0]["status"] == "ok"
    validate(service.post(path, {}).json(), operation["responses"]["422"])
    with pytest.raises(jsonschema.ValidationError):
        validate({}, operation["requestBody"])


def test_requests_share_batches_and_the_metrics_count_them(service):
    service.results("/v1/summarize", ONE | {"model": "tiny"})
    Caller(service.url).get("/v1/models")
    wait_until(
        lambda: metric(service, "results_total", model="tiny", status="fallback"),
        "fallbacks are counted",
        60,
        pause=0.3,
    )
    wait_until(
        lambda: metric(service, "refusals_total", reason="unauthorized"),
        "refusals are counted",
        60,
        pause=0.3,
    )
    assert metric(service, "request_seconds_count", route="/v1/summarize", status="200")
    batches, articles = (
        metric(service, name, model="tiny") for name in ("batch_size_count", "results_total")
    )
    with ThreadPoolExecutor(24) as callers:
        list(callers.map(lambda _: service.results("/v1/summarize", ONE | {"model": "tiny"}), range(24)))
    wait_until(
        lambda: metric(service, "results_total", model="tiny") >= articles + 24,
        "all are counted",
        60,
        pause=0.3,
    )
    assert metric(service, "batch_size_count", model="tiny") - batches <= 12


def test_a_full_queue_refuses_and_then_recovers(service):
    replica = only_replica(service, "summarizer-lead-2")
    body = {"articles": [sample.ARTICLE] * 50}
    with ThreadPoolExecutor(8) as callers:
        replica.suspend()
        try:
            calls = [callers.submit(service.post, "/v1/summarize", body) for _ in range(8)]
            early = wait_until(lambda: [call for call in calls if call.done()], "the surplus is refused")
        finally:
            replica.resume()
    answers = [call.result() for call in calls]
    assert {call.result().status_code for call in early} == {503}
    assert {answer.status_code for answer in answers} == {200, 503}
    for answer in answers:
        assert answer.ok or (answer.json()["reason"], answer.headers["Retry-After"]) == ("queue_full", "1")
    assert len(service.results("/v1/summarize", body)) == 50


def test_a_killed_replica_costs_no_request_and_shows_in_the_health(service):
    replica = only_replica(service, "summarizer-lead-2")
    with steady_load(lambda: service.post("/v1/summarize", ONE).status_code, 4) as statuses:
        wait_until(lambda: len(statuses) > 8, "requests are being answered")
        replica.kill()
        wait_until(lambda: service.get("/healthz").status_code == 503, "the service is unwell")
        wait_until(lambda: service.get("/healthz").status_code == 200, "a new replica answers")
    assert set(statuses) == {200}


def test_the_log_has_request_ids_and_no_text(service):
    secret = "Unpublishedium"
    article = {"title": secret, "abstract": f"{secret} works. " * 30}
    assert service.post("/v1/summarize", {"articles": [article], "model": "tiny"}).headers["X-Request-ID"]
    service.post("/v1/summarize", {"articles": [article | {"spans": secret}], "model": secret})
    service.post("/v1/link", {"papers": [{"text": secret, "citances": [{"text": secret}]}]})
    answer = service.post("/v1/summarize", data=secret, headers={"X-Request-ID": "order-66"})
    assert answer.headers["X-Request-ID"] == "order-66"
    wait_until(lambda: re.search("order-66.* 400 ", service.log.read_text()), "the request is logged")
    logs = [
        service.log,
        *filter(lambda path: path.is_file(), service.ray_folder.glob("session_2*/logs/**/*")),
    ]
    assert len(logs) > 20
    assert [log for log in logs if re.search(f"{secret}|{KEY}", log.read_text(errors="replace"))] == []


def test_every_socket_is_on_loopback(service):
    addresses = addresses_of(service.family())
    assert addresses and all(address.is_loopback for address in addresses), addresses


class TestPage:
    @pytest.fixture(scope="class")
    @classmethod
    def browser(cls):
        if not shutil.which("chromedriver"):
            pytest.skip("needs chromium and chromedriver")
        with chromium() as browser:
            yield browser

    @pytest.fixture
    def page(self, browser, service):
        browser.get("about:blank")
        browser.get(service.url)
        wait_until(browser.one("#key").is_displayed, "the page asks for the key")
        browser.one("#key").send_keys(KEY, "\t")
        return browser

    def test_a_blurbs_names_are_marked_in_its_source(self, page, service):
        page.click("#blurb-form [name=example]")
        wait_until(lambda: page.one("[name=abstract]").get_property("value"), "the example is in")
        page.submit("blurb")
        assert page.one("#summary").text.startswith("Copper turns CO2 into")
        assert page.texts("#summary sub") == ["2", "2", "3"]
        assert page.texts("#source-title mark") == ["CO2", "nitrogen", "Cu2O"]
        assert "ethanol" not in page.texts("#source-abstract mark")  # the source has it, and the blurb not
        assert page.texts("[name=model] option") == ["lead-2", "tiny"]
        assert page.loaded_origins() == {service.url}

    def test_cited_sentences_are_highlighted_with_their_facets(self, page, service):
        page.click("#to-citation")
        page.one("[name=text]").send_keys(sample.PAPER["text"])
        page.one("[name=citance]").send_keys(sample.PAPER["citances"][0]["text"])
        page.submit("citation")
        [link] = service.results("/v1/link", {"papers": [sample.PAPER]})
        assert sorted(page.texts("#sentences mark")) == sorted(link["sentences"]) != []
        assert page.texts("#facets .facet") == link["facets"] != []
        assert "Publishers hold a century" in page.one("#sentences").text

    def test_pasted_text_stays_text(self, page):
        markup = "<marquee id=pasted> at T1<T<T3 &amp;amp;lt;"
        page.one("[name=title]").send_keys(markup)
        page.one("[name=abstract]").send_keys(f"NaCl melts {markup}")
        page.submit("blurb")
        page.click("#to-citation")
        page.one("[name=text]").send_keys(f"Salt melts {markup}")
        page.one("[name=citance]").send_keys("Salt melts.")
        page.submit("citation")
        assert page.texts("#pasted") == []
        for place in ("#summary", "#source-title", "#source-abstract", "#sentences"):
            assert "<marquee id=pasted> at T1<T<T3" in page.one(place).get_property("textContent")

    def test_an_editor_is_told_why_there_is_no_result(self, page):
        page.one("[name=abstract]").send_keys("n/a")
        page.submit("blurb")
        assert page.one("#blurb-view .message").text == "No blurb: the record has no abstract."
        page.one("#key").send_keys("x")
        page.submit("blurb")
        assert page.one("#blurb-view .message").text == "The API key is wrong."

    def test_the_api_docs_need_no_other_host(self, browser, service):
        browser.get(f"{service.url}/docs")
        wait_until(
            lambda: "/v1/summarize" in browser.one("body").text.replace("\u200b", ""), "the docs are drawn"
        )
        assert browser.loaded_origins() == {service.url}


def test_a_signal_lets_open_requests_finish(service):
    family, [replica] = service.family(), service.replicas("linker-bm25")
    wait_until(lambda: service.get("/healthz").ok, "the service is well")
    with ThreadPoolExecutor(1) as caller:
        replica.suspend()
        try:
            call = caller.submit(service.results, "/v1/link", {"papers": [sample.PAPER]})
            assert service.get("/healthz").status_code == 503  # takes long enough for the call to arrive
            service.process.send_signal(signal.SIGTERM)
            wait_until(lambda: service.post("/v1/summarize", ONE).status_code == 503, "new work is refused")
        finally:
            replica.resume()
    assert call.result()[0]["status"] == "ok"
    assert service.process.wait(120) == 0
    assert "Traceback" not in service.messages.read_text()
    wait_until(lambda: not any(map(is_alive, family)), "every process has ended", 60)

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief import Article, Source, Span, Summarizer
from scibrief.guard.support import unsupported_terms
from scibrief.summarizers.lead import Lead
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.text.names import find_names
from scibrief.text.sentences import is_complete, split_sentences

TITLE = "Chloride treatment of MAPbBr3 films for green diodes"
BACKGROUND = "Perovskites have attracted much attention, but their decay remains a challenge."
FINDING = "We show that chloride protects MAPbBr3 films that are 3\u2009µm thick."
CAVEAT = "The coating does not block oxygen."
ARTICLE = Article(
    id="a", title=TITLE, abstract=f"{BACKGROUND} {FINDING} {CAVEAT} Diodes made from them last 500 h."
)
GOOD = "Chloride protects thick MAPbBr3 films against their usual decay."
SECOND = "Diodes last 500 h."


class Scripted(Method):
    def __init__(self, *candidates, truncated=False):
        self.result, self.seen = Draft(candidates, truncated), []

    def draft(self, articles):
        if any(article.id == "poison" for article in articles):
            raise RuntimeError("out of range")
        self.seen += articles
        return [self.result] * len(articles)


def summarizer(method, **settings):
    return Summarizer(method, SummarySettings(**{"words": 12} | settings), "scripted", "1")


def blurb_from(*candidates, article=ARTICLE, **settings):
    return summarizer(Scripted(*candidates), **settings).summarize([article])[0]


@pytest.mark.parametrize(
    ("candidates", "summary"),
    [
        pytest.param([GOOD, GOOD.replace("usual", "common")], GOOD, id="the model's order holds"),
        pytest.param([GOOD, f"{GOOD} {SECOND}"], f"{GOOD} {SECOND}", id="nearer the length"),
        pytest.param([f"{GOOD} {SECOND} It is green."], f"{GOOD} {SECOND}", id="two sentences at most"),
        pytest.param([f"{GOOD} Diodes made from"], GOOD, id="cut-off tail"),
        pytest.param([f"{GOOD} Diodes (made from them last."], GOOD, id="open bracket"),
        pytest.param([f"{GOOD} Diodes last 900 h."], GOOD, id="bad later sentence"),
        pytest.param([f"{GOOD} {BACKGROUND}"], GOOD, id="far too long"),
        pytest.param([f"{GOOD} Chloride protects films."], GOOD, id="repeated sentence"),
        pytest.param([f"{TITLE}. {GOOD}"], GOOD, id="title first"),
        pytest.param([GOOD.replace("MAPbBr3", "MAPbr3"), GOOD], GOOD, id="misspelt formula"),
        pytest.param(["These results show how chloride protects the films.", GOOD], GOOD, id="dangling"),
        pytest.param(["Chloride makes the green films stable and stable.", GOOD], GOOD, id="stutter"),
        pytest.param(["Chloride protects films.", GOOD], GOOD, id="far too short"),
        pytest.param(["The chloride coating does block oxygen in films.", GOOD], GOOD, id="lost negation"),
        pytest.param([GOOD.replace("usual decay.", "decay, etc."), GOOD], GOOD, id="trailing off"),
        pytest.param([BACKGROUND, GOOD], GOOD, id="only background"),
        pytest.param(["A chloride coating for thick MAPbBr3 films against decay.", GOOD], GOOD, id="no verb"),
        pytest.param([f"Here, c{GOOD[1:]}"], GOOD, id="lead-in"),
        pytest.param([f"However, c{GOOD[1:]}"], GOOD, id="connective"),
        pytest.param(
            ["Chloride protects films of 3\u03bcm."], "Chloride protects films of 3\u2009µm.", id="spelling"
        ),
    ],
)
def test_choice(candidates, summary):
    blurb = blurb_from(*candidates)
    assert (blurb.status, blurb.reason, blurb.flags, blurb.summary) == ("ok", None, (), summary)


@pytest.mark.parametrize(
    ("candidate", "reason", "detail"),
    [
        ("Chloride protects MAPbr3 films.", "unsupported_name", '"MAPbr3"'),
        ("Chloride protects films of 3 m.", "unsupported_number", '"3 m"'),
        ("Chloride protects perovdiodes well.", "unsupported_word", '"perovdiodes"'),
        (f"The {TITLE.lower()}.", "repeats_title", "title"),
        ("Chloride protects films that are", "incomplete_sentence", "sentence"),
        ("Green diodes, MAPbBr3.", "incomplete_sentence", "no main verb"),
        ("", "empty_output", "nothing"),
    ],
)
def test_the_fallback_is_the_finding_and_says_why(candidate, reason, detail):
    blurb = blurb_from(candidate)
    assert (blurb.status, blurb.reason, blurb.summary) == ("fallback", reason, FINDING)
    assert detail in blurb.detail
    assert candidate in blurb.detail


def test_a_sentence_built_around_the_title_is_not_the_title():
    assert blurb_from(f"{TITLE} slows their decay.").status == "ok"


def test_a_stop_inside_a_species_name_is_no_ending():
    article = replace(ARTICLE, abstract=f"{ARTICLE.abstract} They kill E. coli.")
    assert blurb_from("The films kill E.", article=article).reason == "incomplete_sentence"


def test_a_model_that_writes_only_background_tries_again_without_it():
    class FirstSentence(Method):
        def draft(self, articles):
            return [Draft(split_sentences(article.abstract)[:1]) for article in articles]

    direct = replace(ARTICLE, abstract=f"{FINDING} {BACKGROUND} {CAVEAT}")
    blurbs = summarizer(FirstSentence(SummarySettings())).summarize([direct, ARTICLE])
    assert [(blurb.status, blurb.summary) for blurb in blurbs] == [("ok", FINDING)] * 2
    assert (
        summarizer(FirstSentence(SummarySettings()), guard=False).summarize([ARTICLE])[0].summary
        == BACKGROUND
    )


def test_the_fallback_loses_its_lead_in_and_keeps_its_markup():
    abstract = f"{BACKGROUND} Here, we show that chloride protects MAPbBr3 films. {CAVEAT}"
    three = abstract.index("3")
    span = Span(field="abstract", start=three, end=three + 1, style="sub")
    blurb = blurb_from("", article=replace(ARTICLE, abstract=abstract, spans=(span,)))
    assert blurb.summary_html == "We show that chloride protects MAPbBr<sub>3</sub> films."


def test_flags():
    [blurb] = summarizer(Scripted("The coating blocks oxygen.", truncated=True)).summarize([ARTICLE])
    assert (blurb.status, blurb.flags) == ("ok", ("dropped_negation", "truncated"))


def test_guard_off_shows_the_raw_best_hypothesis():
    raw = "Here, MAPbr3 films of 3\u03bcm are"
    assert blurb_from(raw, GOOD, guard=False).summary == raw
    assert blurb_from("", guard=False).reason == "empty_output"


def test_html_is_escaped_and_carries_spans_through_cleaning():
    abstract = f"\n  {ARTICLE.abstract} Losses are <5% & small."
    three = abstract.index("Br3") + 2
    article = replace(ARTICLE, abstract=abstract, spans=[Span("abstract", three, three + 1, "sub")])
    blurb = blurb_from("Losses in MAPbBr3 films are <5% & small.", article=article)
    assert blurb.summary_html == "Losses in MAPbBr<sub>3</sub> films are &lt;5% &amp; small."


@pytest.mark.parametrize(
    ("abstract", "status", "reason"),
    [
        *(
            (missing, "skipped", "missing_abstract")
            for missing in (None, "", " \u200b", "N/A", "[No abstract available]")
        ),
        (f"{TITLE}.", "skipped", "abstract_is_title"),
        (CAVEAT, "ok", "short_abstract"),
    ],
)
def test_articles_that_need_no_method(abstract, status, reason):
    [(blurb, draft)] = summarizer(Scripted(GOOD)).summarize_with_drafts([replace(ARTICLE, abstract=abstract)])
    assert (blurb.status, blurb.reason, draft) == (status, reason, None)
    assert blurb.summary == (abstract if status == "ok" else "")


def test_bad_records_fail_alone():
    poison = replace(ARTICLE, id="poison", source=Source("in.jsonl", 2))
    wrong = [
        replace(ARTICLE, abstract=float("nan")),
        replace(ARTICLE, title=7),
        replace(ARTICLE, spans=[1]),
        {"id": "x"},
    ]
    blurbs = summarizer(Scripted(GOOD)).summarize([ARTICLE, poison, ARTICLE, *wrong, ARTICLE])
    assert [blurb.reason for blurb in blurbs] == [None, "model_error", None, *["invalid_record"] * 4, None]
    assert [blurb.summary for blurb in blurbs if blurb.status != "failed"] == [GOOD] * 3
    assert (blurbs[1].detail, blurbs[1].source) == ("RuntimeError: out of range", poison.source)
    assert blurbs[3].detail == "abstract must be text, not float"


def test_an_enormous_abstract_is_cut_at_a_sentence_and_flagged():
    method = Scripted(GOOD)
    [blurb] = summarizer(method).summarize([replace(ARTICLE, abstract=f"{FINDING} " * 20_000)])
    assert (blurb.status, blurb.flags) == ("ok", ("truncated",))
    assert 19_000 < len(method.seen[0].abstract) <= 20_000
    assert method.seen[0].abstract.endswith("thick.")


@pytest.mark.parametrize("unit", ["a", "(", "1,", "1-", "A. ", "C1", "not ", "word ", "10 m ", "-", "1 and "])
def test_degenerate_text_gives_a_bounded_blurb(unit):
    text = "Films " + unit * (21_000 // len(unit))
    blurb = blurb_from(f"{text[:900]} a.", GOOD, article=replace(ARTICLE, abstract=text))
    assert blurb.status in ("ok", "fallback")
    assert 0 < len(blurb.summary) < 1600
    assert "truncated" in blurb.flags
    assert all(name.text in text for name in find_names(text))


@pytest.mark.parametrize(
    ("sentences", "summary"),
    [(1, BACKGROUND), (2, f"{BACKGROUND} {FINDING}"), (3, f"{BACKGROUND} {FINDING}")],
)
def test_lead_ignores_the_word_target(sentences, summary):
    settings = SummarySettings(words=5, sentences=sentences)
    [blurb] = Summarizer(Lead(settings), settings, "lead-2", "1").summarize([ARTICLE])
    assert (blurb.status, blurb.summary) == ("ok", summary)


words = st.sampled_from(
    [*ARTICLE.abstract.split(), "MAPbr3", "7", "m", "(", ")", ".", "Here,", "However,", GOOD]
)


@given(st.lists(st.lists(words, max_size=25).map(" ".join), max_size=4), st.integers(1, 3))
def test_whatever_the_model_writes_the_blurb_is_printable(candidates, sentences):
    blurb = blurb_from(*candidates, sentences=sentences)
    parts = split_sentences(blurb.summary)
    assert blurb.status in ("ok", "fallback")
    assert 1 <= len(parts) <= sentences
    assert all(map(is_complete, parts))
    assert unsupported_terms(blurb.summary, f"{TITLE}. {ARTICLE.abstract}") == []


@given(st.text(), st.text(), st.text())
def test_no_text_fails_a_record(title, abstract, candidate):
    blurb = blurb_from(candidate, article=Article(id="a", title=title, abstract=abstract * 9))
    assert blurb.status != "failed"
    assert bool(blurb.summary) == (blurb.status != "skipped")

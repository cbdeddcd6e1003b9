import asyncio
import logging
import threading

import pytest
import torch
from tests.tiny_models import byte_tokenizer, tiny_model

from scibrief.errors import ScibriefError
from scibrief_serving import examples, logs, replica
from scibrief_serving.models import SummarizerModel, SummaryItem
from scibrief_serving.replica import ModelFailure, ModelRunner
from scibrief_serving.schemas import ArticleInput
from scibrief_serving.settings import SummarizerSettings

ARTICLE = ArticleInput.model_validate(examples.ARTICLE)


class Scripted:
    """Each item is a function that gives its record's reason."""

    is_broken = False

    def answer(self, items):
        return [[{"reason": item()}] for item in items]

    def check(self):
        if self.is_broken:
            raise ScibriefError("the GPU is gone")


def test_the_event_loop_goes_on_while_the_model_works_and_notices_a_hang(monkeypatch):
    runner, released = ModelRunner(Scripted), threading.Event()

    async def scenario():
        work = asyncio.create_task(runner.answer([lambda: released.wait(20)]))
        await asyncio.sleep(0.01)
        assert runner.fault() is None
        monkeypatch.setattr(replica, "_STUCK_SECONDS", 0)
        assert "has run for over" in runner.fault()
        released.set()
        return await work

    assert asyncio.run(scenario()) == [[{"reason": True}]]
    assert runner.fault() is None


def test_a_model_error_is_the_items_fault_only_if_the_model_still_passes_its_check():
    model = Scripted()
    runner = ModelRunner(lambda: model)
    assert asyncio.run(runner.answer([lambda: "model_error"])) == [[{"reason": "model_error"}]]
    assert runner.fault() is None
    model.is_broken = True
    with pytest.raises(ModelFailure):
        asyncio.run(runner.answer([lambda: "model_error"]))
    assert runner.fault() == "the GPU is gone"


def test_an_unexpected_error_is_logged_without_its_message(monkeypatch, caplog):
    monkeypatch.setattr(logs, "log", logging.getLogger("served"))
    text = "private"
    with pytest.raises(ModelFailure):
        asyncio.run(ModelRunner(Scripted).answer([lambda: {}[text]]))
    assert "KeyError" in caplog.text and text not in caplog.text


def test_a_model_with_ruined_weights_does_not_start(tmp_path):
    model = tiny_model()
    with torch.no_grad():
        model.model.decoder.layers[0].fc2.bias.fill_(torch.nan)
    model.save_pretrained(tmp_path)
    byte_tokenizer().save_pretrained(tmp_path)
    with pytest.raises(ScibriefError, match="holds NaN"):
        ModelRunner(lambda: SummarizerModel(SummarizerSettings(name="b", model=str(tmp_path)), "cpu"))


def test_each_article_of_a_batch_keeps_its_own_length(tiny_bart):
    model = SummarizerModel(SummarizerSettings(name="m", model=str(tiny_bart), blurbs={"beams": 1}), "cpu")
    items = [SummaryItem(ARTICLE, words) for words in (10, None, 200, 10)]
    answers = model.answer(items)
    assert answers == [model.answer([item])[0] for item in items]
    assert len({rows[0]["model_version"] for rows in answers}) == 3


def test_with_spans_the_text_is_plain():
    model = SummarizerModel(SummarizerSettings(name="m", model="lead-2"), "cpu")
    span = {"field": "abstract", "start": 2, "end": 3, "style": "sub"}
    [[blurb]] = model.answer([SummaryItem(ArticleInput(abstract="CO2 and <i>x</i>.", spans=[span]))])
    assert blurb["summary_html"] == "CO<sub>2</sub> and &lt;i&gt;x&lt;/i&gt;."

import re

import pytest
import torch
from tests.toy_training import ARTICLES, SCRATCH, batch_of, fit, make_task, save, serve_from_hub
from transformers import AutoModelForSeq2SeqLM

from scibrief.errors import UsageError
from scibrief.summarizers.export import export_model
from scibrief.summarizers.sources import resolve_model
from scibrief.training.tasks.packing import IGNORED_LABEL


def test_an_adapter_is_merged_into_a_folder_that_stands_alone(tiny_bart, tmp_path, monkeypatch):
    base = serve_from_hub(tiny_bart, tmp_path, monkeypatch)
    task = make_task("seq2seq", base=base, lora={"rank": 4}, length_penalty=1.5, credits="Journal A.")
    trained, batch = fit(task, steps=3), batch_of(task)
    output = tmp_path / "new" / "exported"

    export_model(str(save(task, trained, tmp_path / "model")), output)

    exported = AutoModelForSeq2SeqLM.from_pretrained(output)
    loss = exported(**batch).loss * (batch["labels"] != IGNORED_LABEL).sum()
    torch.testing.assert_close(loss, trained(**batch)[0], rtol=1e-3, atol=0)
    assert (exported.generation_config.num_beams, exported.generation_config.length_penalty) == (5, 1.5)
    assert resolve_model(str(output)).base is None
    assert all(fact in (output / "README.md").read_text() for fact in ("Journal A.", base, "c0ffee"))
    assert list(output.parent.iterdir()) == [output]


def test_the_code_on_the_card_writes_the_blurb(tmp_path):
    task = make_task("seq2seq", scratch=SCRATCH, title_dropout=0)
    export_model(str(save(task, fit(task, steps=80), tmp_path / "model")), tmp_path / "exported")
    code = re.search(r"```python\n(.*?)```", (tmp_path / "exported" / "README.md").read_text(), re.DOTALL)[1]
    article = ARTICLES[2]
    names = {"folder": tmp_path / "exported", "title": article.title, "abstract": article.abstract}

    exec(code.replace("30 words", "5 words"), names)

    assert names["inputs"].input_ids[0].tolist() == task.encode(article)[0].source_ids
    assert names["blurb"] == article.reference_summaries[0]


def test_nothing_is_overwritten(tiny_bart, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(UsageError, match="already exists"):
            export_model(str(tiny_bart), taken)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_models_that_transformers_cannot_run_are_refused(tmp_path):
    task = make_task("sciberta", scratch=SCRATCH)
    for model in (save(task, task.build_model(), tmp_path / "model"), "lead-2"):
        with pytest.raises(UsageError, match="transformers cannot run"):
            export_model(str(model), tmp_path / "exported")
    assert not (tmp_path / "exported").exists()

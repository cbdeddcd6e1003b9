import json
import pickle
import shutil
from dataclasses import replace

import peft
import pytest
import torch
from tests.tiny_models import byte_tokenizer
from tests.toy_training import ARTICLES, SCRATCH, batch_of, fit, make_task, save, serve_from_hub
from transformers import T5Config, T5ForConditionalGeneration

from scibrief.errors import UsageError
from scibrief.records import Article
from scibrief.summarizers.seq2seq.pretrained import load_model
from scibrief.summarizers.sources import resolve_model
from scibrief.training.tasks.packing import IGNORED_LABEL

LORA = {"rank": 4, "alpha": 8}


@pytest.fixture
def hub_bart(tiny_bart, tmp_path, monkeypatch):
    return serve_from_hub(tiny_bart, tmp_path, monkeypatch)


@pytest.fixture
def tiny_t5(tmp_path):
    config = T5Config(
        vocab_size=261, d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4, decoder_start_token_id=1
    )
    config.pad_token_id, config.task_specific_params = 1, {"summarization": {"prefix": "summarize: "}}
    T5ForConditionalGeneration(config).save_pretrained(tmp_path / "t5")
    byte_tokenizer().save_pretrained(tmp_path / "t5")
    return tmp_path / "t5"


def reference_loss(network, batch):
    return network(**batch).loss * (batch["labels"] != IGNORED_LABEL).sum()


def test_packed_loss_and_gradients_equal_transformers(tiny_bart):
    task = make_task("seq2seq", base=str(tiny_bart))
    model, batch = task.build_model(), batch_of(task)
    assert not batch["attention_mask"].all() and (batch["labels"] == IGNORED_LABEL).any()
    reference = load_model(resolve_model(str(tiny_bart)))

    loss, expected = model(**batch)[0], reference_loss(reference, batch)
    (loss + expected).backward()

    torch.testing.assert_close(loss, expected)
    for name, parameter in reference.named_parameters():
        actual = model.network.get_parameter(name).grad
        torch.testing.assert_close(actual, parameter.grad, atol=2e-3, rtol=1e-3, msg=name)


def test_peft_loads_the_adapter_and_finds_the_same_loss_and_gradients(hub_bart, tmp_path):
    task = make_task("seq2seq", base=hub_bart, lora=LORA)
    folder = save(task, fit(task, steps=3), tmp_path / "model")
    model, batch = make_task("seq2seq", base=str(folder), lora=LORA).build_model(), batch_of(task)
    reference = peft.PeftModel.from_pretrained(load_model(resolve_model(hub_bart)), folder, is_trainable=True)

    loss, expected = model(**batch)[0], reference_loss(reference.eval(), batch)
    (loss + expected).backward()

    torch.testing.assert_close(loss, expected)
    gradients = {name: value.grad for name, value in model.network.named_parameters() if value.requires_grad}
    assert len(gradients) == 2 * (2 * 6 + 2 * 10)
    for name, gradient in gradients.items():
        theirs = reference.get_parameter(f"base_model.model.{name}.default.weight").grad
        torch.testing.assert_close(gradient, theirs, atol=2e-3, rtol=1e-3, msg=name)


@pytest.mark.parametrize("lora", [None, LORA], ids=["whole", "lora"])
@pytest.mark.parametrize("base", ["tiny_bart", "hub_bart", "tiny_t5"])
def test_training_lowers_the_loss_and_the_folder_holds_what_was_trained(base, lora, request, tmp_path):
    task = make_task("seq2seq", base=str(request.getfixturevalue(base)), lora=lora)
    batch = batch_of(task)
    model = fit(task, steps=8)
    folder = save(task, model, tmp_path / "model")

    loss = model(**batch)[0]
    assert loss < 0.95 * task.build_model()(**batch)[0]
    saved_loss = reference_loss(load_model(resolve_model(str(folder))), batch)
    torch.testing.assert_close(saved_loss, loss, rtol=1e-3, atol=0)
    assert (folder / "adapter_model.safetensors").exists() == bool(lora and base == "hub_bart")


def test_onward_lora_stays_one_adapter_on_the_hub_model(hub_bart, tmp_path):
    first = make_task("seq2seq", base=hub_bart, lora=LORA, credits="Journal A.")
    first_model, batch = fit(first, steps=3), batch_of(first)
    start = save(first, first_model, tmp_path / "first")
    second = make_task("seq2seq", base=str(start), lora=LORA | {"encoder_layers": 0}, credits="Journal B.")
    torch.testing.assert_close(second.build_model()(**batch), first_model(**batch), rtol=1e-3, atol=0)

    second_model = fit(second, steps=3)
    folder = save(second, second_model, tmp_path / "second")
    shutil.rmtree(start)

    source = resolve_model(str(folder))
    assert (source.base.name, source.base.revision) == (hub_bart, "c0ffee")
    saved_loss = reference_loss(load_model(source), batch)
    torch.testing.assert_close(saved_loss, second_model(**batch)[0], rtol=1e-3, atol=0)
    card = (folder / "README.md").read_text()
    assert all(fact in card for fact in ("Journal A.", "Journal B.", "c0ffee", "0123abcd"))


def test_onward_lora_refuses_another_rank(hub_bart, tmp_path):
    task = make_task("seq2seq", base=hub_bart, lora=LORA)
    folder = save(task, task.build_model(), tmp_path / "model")
    with pytest.raises(UsageError, match="rank must be 4 and alpha 8"):
        make_task("seq2seq", base=str(folder), lora={"rank": 2})


def test_lora_can_leave_the_lower_encoder_layers_alone(tiny_bart):
    model = make_task("seq2seq", base=str(tiny_bart), lora=LORA | {"encoder_layers": 1}).build_model()
    trained = [name for name, parameter in model.named_parameters() if parameter.requires_grad]
    layers = {".".join(name.split(".")[2:5]) for name in trained}
    assert layers == {"encoder.layers.1", "decoder.layers.0", "decoder.layers.1"}


def test_a_model_from_scratch_memorises_its_data_and_reloads(tmp_path):
    task = make_task("seq2seq", scratch=SCRATCH, title_dropout=0)
    folder = save(task, fit(task, steps=80), tmp_path / "model")
    batch = batch_of(task)
    labels = batch.pop("labels")

    written = load_model(resolve_model(str(folder))).generate(**batch, max_length=labels.shape[1] + 1)

    summaries = [article.reference_summaries[0] for article in ARTICLES]
    assert task.tokenizer.batch_decode(written, skip_special_tokens=True) == summaries
    assert batch_of(make_task("seq2seq", base=str(folder), title_dropout=0))["labels"].equal(labels)


def test_the_prompt_asks_for_the_reference_length_after_the_task_prefix(tiny_t5):
    task = make_task("seq2seq", base=str(tiny_t5), title_dropout=0)
    article = Article(id="a", title="T", abstract="A.", reference_summaries=["one two", "word " * 14])
    prompts = [task.tokenizer.decode(pair.source_ids[1:-1]) for pair in task.encode(article)]
    assert prompts == ["summarize: 5 words | T | A.", "summarize: 15 words | T | A."]


def test_title_dropout_is_seeded(tiny_bart):
    articles = [Article(id=str(n), title="Q", abstract="A.", reference_summaries=["S."]) for n in range(300)]

    def untitled(seed):
        task = make_task("seq2seq", seed=seed, base=str(tiny_bart), title_dropout=0.2)
        return {a.id for a in articles if "Q" not in task.tokenizer.decode(task.encode(a)[0].source_ids)}

    assert 40 < len(untitled(1)) < 80
    assert untitled(1) == untitled(1) != untitled(2)


def test_empty_pairs_give_no_examples_and_a_cut_target_has_no_end(tiny_bart):
    task = make_task("seq2seq", base=str(tiny_bart), max_target_tokens=8)
    assert task.encode(replace(ARTICLES[0], abstract=" \n")) == []
    assert task.encode(replace(ARTICLES[0], reference_summaries=["", " "])) == []
    (pair,) = task.encode(ARTICLES[0])
    assert len(pair.target_ids) == 8 and task.tokenizer.eos_token_id not in pair.target_ids


def test_a_task_travels_to_a_worker_in_another_directory(tiny_bart, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_bart.parent)
    task = make_task("seq2seq", base=tiny_bart.name, lora=LORA)
    expected = task.build_model().state_dict()
    monkeypatch.chdir(tmp_path)
    torch.testing.assert_close(pickle.loads(pickle.dumps(task)).build_model().state_dict(), expected)


def test_unfit_bases_are_refused_before_training(tiny_bart, tmp_path):
    with pytest.raises(UsageError, match=r"max_input_tokens: .* at most 512"):
        make_task("seq2seq", base=str(tiny_bart), max_input_tokens=513)
    encoder_only = shutil.copytree(tiny_bart, tmp_path / "bert")
    (encoder_only / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(UsageError, match="not an encoder-decoder"):
        make_task("seq2seq", base=str(encoder_only))

import json
import shutil
import subprocess
import sys

import pytest
from tests.tiny_models import byte_tokenizer, tiny_model
from transformers import T5Config, T5ForConditionalGeneration

from scibrief import Article, ScibriefError, load_summarizer
from scibrief.summarizers.folder import Manifest, PromptFormat, write_manifest
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model, with_words
from scibrief.summarizers.seq2seq.fast import FastMethod
from scibrief.summarizers.seq2seq.general import GeneralMethod

FINDING = "A film of CsPbI3 only 3 µm thick kept its black phase for a month in humid air."
ARTICLES = [
    Article(id=str(count), title="Stable perovskite films", abstract=" ".join([FINDING] * count))
    for count in (3, 9, 4)
]


@pytest.fixture
def own_folder(tiny_bart, tmp_path):
    return shutil.copytree(tiny_bart, tmp_path / "model")


def version_of(folder, **settings):
    return describe_model(str(folder), SummarySettings(**settings)).version


def test_nonsense_from_a_model_never_reaches_the_blurb(tiny_bart):
    summarizer = load_summarizer(tiny_bart, words=15)
    blurbs = summarizer.summarize(ARTICLES)
    assert isinstance(summarizer.method, FastMethod)
    assert [(b.id, b.status, b.summary) for b in blurbs] == [(a.id, "fallback", FINDING) for a in ARTICLES]
    assert ["truncated" in blurb.flags for blurb in blurbs] == [False, True, False]
    assert {blurb.model_version for blurb in blurbs} == {version_of(tiny_bart, words=15)}


def test_drafts_come_back_in_order_whatever_the_batches(tiny_bart):
    method = load_summarizer(tiny_bart, words=10, beams=2, precision="fp32").method
    alone = [method.draft([article])[0] for article in ARTICLES]
    method.batch_size = 2
    assert method.draft(ARTICLES) == alone
    assert len({draft.candidates[0] for draft in alone}) > 1


def test_another_architecture_runs_through_generate(tmp_path):
    sizes = {"vocab_size": 261, "d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = T5Config(**sizes, pad_token_id=1, eos_token_id=2, decoder_start_token_id=1)
    T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    byte_tokenizer().save_pretrained(tmp_path)
    summarizer = load_summarizer(tmp_path, words=10, beams=3)
    assert isinstance(summarizer.method, GeneralMethod)
    assert [len(draft.candidates) for _, draft in summarizer.summarize_with_drafts(ARTICLES)] == [3, 3, 3]


def test_the_version_follows_weights_and_settings_but_not_the_path(tiny_bart, own_folder):
    versions = [version_of(own_folder), version_of(own_folder, beams=2), version_of(own_folder, guard=False)]
    assert versions[0] == version_of(tiny_bart)
    write_manifest(own_folder, Manifest(kind="seq2seq", prompt=PromptFormat(length_control=True)))
    versions.append(version_of(own_folder))
    tiny_model(seed=1).save_pretrained(own_folder)
    versions.append(version_of(own_folder))
    assert len(set(versions)) == 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scibrief.json", json.dumps({"format_version": 2, "kind": "new"}), "format 2 is newer"),
        ("scibrief.json", "{", r"scibrief\.json: cannot be read"),
        ("scibrief.json", json.dumps({"kind": "seq2seq", "promt": {}}), "promt: unknown key"),
        ("config.json", json.dumps({"model_type": "bert"}), r"type bert\) is not an encoder-decoder"),
        ("model.safetensors", "cut short", "cannot be loaded"),
        ("adapter_model.safetensors", "", "is an adapter, but no scibrief.json names its base"),
    ],
)
def test_a_damaged_folder_is_refused_with_the_cause(own_folder, name, content, message):
    (own_folder / name).write_text(content)
    with pytest.raises(ScibriefError, match=message):
        load_summarizer(own_folder)


def test_a_run_folder_points_to_its_model(own_folder):
    with pytest.raises(ScibriefError, match=r"did you mean .*model\?"):
        load_summarizer(own_folder.parent)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("lead2", {}, "not a built-in name"),
        ("lead-2", {"words": 0}, "words: Input should be greater"),
        ("lead-2", {"beam": 3}, "beam: unknown key"),
    ],
)
def test_a_wrong_call_names_the_mistake(model, settings, message):
    with pytest.raises(ScibriefError, match=message):
        load_summarizer(model, **settings)


def test_lead_2_needs_neither_torch_nor_ray():
    code = (
        "import sys, scibrief; scibrief.load_summarizer('lead-2'); print({'torch', 'ray'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("kind", ["bart", "t5", "lead-2"])
def test_another_length_is_as_if_loaded_with_it(kind, tiny_bart, tmp_path):
    if kind == "t5":
        sizes = {"vocab_size": 261, "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
        T5ForConditionalGeneration(T5Config(**sizes, decoder_start_token_id=0)).save_pretrained(tmp_path)
        byte_tokenizer().save_pretrained(tmp_path)
    model = {"bart": tiny_bart, "t5": tmp_path}.get(kind, kind)
    summarizer = load_summarizer(model, words=12, beams=2)
    before = summarizer.summarize_with_drafts(ARTICLES[:1])
    shorter = with_words(summarizer, 6).summarize_with_drafts(ARTICLES[:1])
    assert shorter == load_summarizer(model, words=6, beams=2).summarize_with_drafts(ARTICLES[:1])
    assert shorter != before == summarizer.summarize_with_drafts(ARTICLES[:1])

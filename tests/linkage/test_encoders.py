import json
import shutil

import numpy as np
import pytest
import torch
from tests.papers import paper, save_tiny_bert
from transformers import AutoTokenizer, BertForSequenceClassification

from scibrief import load_linker
from scibrief.decoding.kernels import choose_kernels
from scibrief.errors import UsageError
from scibrief.linkage.neural.encoders import MAX_TEXT_TOKENS, CrossEncoder, SentenceEncoder, TextTokens
from scibrief.summarizers.bert import load_bert
from scibrief.summarizers.sources import resolve_model

CPU = torch.device("cpu")
PAIRS = [
    (one.text, sentence.text * size)
    for size, one in enumerate(paper(0).citances)
    for sentence in paper(0).sentences[:6]
][6:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module")
def bert(folder):
    return load_bert(resolve_model(str(folder)))


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("auto", 0.02)])
@torch.no_grad()
def test_both_encoders_agree_with_transformers(folder, bert, precision, tolerance):
    model, tokenizer = (
        BertForSequenceClassification.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    citances, sentences = map(list, zip(*PAIRS, strict=True))
    kernels = choose_kernels(precision, CPU)

    logits = model(**tokenizer(citances, sentences, padding=True, return_tensors="pt")).logits[:, 0].numpy()
    assert logits.std() > 3 * tolerance
    assert CrossEncoder(bert, kernels)(PAIRS) == pytest.approx(logits, abs=tolerance)

    batch = tokenizer(sentences, padding=True, return_tensors="pt")
    sums = (model.bert(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
    expected = torch.nn.functional.normalize(sums).numpy()
    assert SentenceEncoder(bert, kernels)(sentences) == pytest.approx(expected, abs=tolerance / 4)


def test_a_pairs_score_does_not_depend_on_its_neighbours(bert):
    encoder = CrossEncoder(bert, choose_kernels("auto", CPU))
    assert np.concatenate([encoder([pair]) for pair in PAIRS]) == pytest.approx(encoder(PAIRS), abs=1e-4)


def test_a_text_is_cut_and_cannot_smuggle_in_a_separator(bert):
    tokens = TextTokens(bert.tokenizer)
    [ids] = tokens(["apple [SEP] " * 500])
    assert len(ids) == MAX_TEXT_TOKENS
    assert tokens.separator not in ids


def test_a_plain_cross_encoder_is_a_linker(folder, bert):
    [link, *_] = load_linker(folder).link([paper(0)])
    citance = paper(0).citances[0].text
    matching = [one for one in paper(0).sentences if set(one.text[4:-1].split()) & set(citance[:-1].split())]
    logits = CrossEncoder(bert, choose_kernels("auto", CPU))([(citance, one.text) for one in matching])
    assert link.sentence_ids == tuple(matching[place].id for place in np.argsort(-logits)[:2])


@pytest.mark.parametrize("change", [{"model_type": "roberta"}, {"architectures": ["BertModel"]}])
def test_another_kind_of_model_is_refused(folder, tmp_path, change):
    config = shutil.copytree(folder, tmp_path / "other") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(UsageError, match="is not a BERT cross-encoder"):
        load_linker(config.parent)

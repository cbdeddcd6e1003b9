import pytest
import torch
from tests.toy_training import ARTICLES, SCRATCH, batch_of, fit, make_task, save
from transformers import BertConfig, BertForMaskedLM

from scibrief import load_summarizer
from scibrief.decoding.beams import Search
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.transformer import FastTransformer
from scibrief.errors import ScibriefError, UsageError
from scibrief.training.task import Example
from scibrief.training.tasks.scratch import learn_byte_pairs, learn_word_pieces

DECODER = {"layers": 2, "heads": 4, "feed_forward": 48}


@pytest.fixture(scope="module")
def bare_bert(tmp_path_factory):
    """A cased BERT whose tokenizer is only a vocab.txt. Like real ones, it lacks some characters."""
    folder = tmp_path_factory.mktemp("bert")
    texts = [
        text.replace("β", "") for a in ARTICLES for text in (a.title, a.abstract, *a.reference_summaries)
    ]
    vocabulary = learn_word_pieces(texts, 500).get_vocab()
    (folder / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)), encoding="utf-8")
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    BertForMaskedLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def trained(bare_bert, tmp_path_factory):
    task = make_task("sciberta", base=str(bare_bert), decoder=DECODER, title_dropout=0, length_control=False)
    model = fit(task, steps=80)
    return task, model, save(task, model, tmp_path_factory.mktemp("sciberta"))


@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_it_learns_its_data_and_writes_it_back_with_the_spelling_of_the_article(trained, precision):
    task, _, folder = trained
    assert task.tokenizer.unk_token_id in batch_of(task)["labels"]
    drafts = load_summarizer(str(folder), words=5, precision=precision).method.draft(ARTICLES)
    assert [draft.candidates[0] for draft in drafts] == [a.reference_summaries[0] for a in ARTICLES]


def test_the_fast_runtime_scores_tokens_as_training_does():
    task = make_task("sciberta", scratch=SCRATCH, decoder=DECODER)
    model, end = fit(task, steps=25).eval(), task.tokenizer.sep_token_id
    sources = [task.encode(article)[0].source_ids for article in ARTICLES]
    search = Search(
        beams=3, min_tokens=3, max_tokens=60, start_token=model.start_token, end_token=end, length_penalty=0
    )

    runtime = FastTransformer(model.network.runtime_weights(), choose_kernels("fp32", torch.device("cpu")))

    for source, hypotheses in zip(sources, runtime.generate(sources, search), strict=True):
        for tokens, score in hypotheses:
            loss, _ = model(**task.collate([Example(source, [*tokens, end])]))
            assert score == pytest.approx(-loss.item(), abs=2e-3)


def test_padding_does_not_change_the_loss():
    task = make_task("sciberta", scratch=SCRATCH, decoder=DECODER, label_smoothing=0.1)
    model = task.build_model()
    alone = sum(torch.stack(model(**task.collate(task.encode(article)))) for article in ARTICLES)
    torch.testing.assert_close(torch.stack(model(**batch_of(task))), alone)


def test_onward_training_starts_where_the_folder_ended(trained):
    task, model, folder = trained
    loss, correct = model(**batch_of(task))
    assert correct == (batch_of(task)["labels"] >= 0).sum()

    def onward_loss(**settings):
        onward = make_task("sciberta", base=str(folder), decoder=DECODER, **settings)
        return onward.build_model()(**batch_of(task))[0]

    torch.testing.assert_close(onward_loss(), loss)
    assert onward_loss(label_smoothing=0.1) > 2 * loss


def test_the_encoder_starts_from_bert_and_can_be_partly_frozen(bare_bert):
    network = make_task("sciberta", base=str(bare_bert), encoder_layers=1).build_model().network
    bert = BertForMaskedLM.from_pretrained(bare_bert).bert
    torch.testing.assert_close(network.encoder.state_dict(), bert.state_dict())
    trained = [name for name, parameter in network.encoder.named_parameters() if parameter.requires_grad]
    assert trained and all(name.startswith("encoder.layer.1.") for name in trained)
    assert all(parameter.requires_grad for parameter in network.decoder.parameters())


def test_mismatched_settings_are_refused_before_training(trained, bare_bert, tiny_bart):
    folder = str(trained[2])
    for kind, settings, message in [
        ("seq2seq", {"base": folder}, "model.kind must be sciberta"),
        ("sciberta", {"base": folder}, "model.decoder: must be"),
        ("sciberta", {"base": str(tiny_bart)}, "needs a standard BERT"),
        ("sciberta", {"base": str(bare_bert), "decoder": DECODER | {"heads": 5}}, "must divide"),
    ]:
        with pytest.raises(UsageError, match=message):
            make_task(kind, **settings)


def test_a_damaged_folder_is_named(tmp_path):
    task = make_task("sciberta", scratch=SCRATCH, decoder=DECODER)
    (save(task, task.build_model(), tmp_path) / "model-decoder.safetensors").write_bytes(b"cut short")
    with pytest.raises(ScibriefError, match=f"{tmp_path}.*cannot be loaded"):
        load_summarizer(str(tmp_path))


@pytest.mark.parametrize("learn", [learn_byte_pairs, learn_word_pieces])
def test_a_learned_tokenizer_does_not_depend_on_chance_or_order(learn, examples):
    texts = (examples / "training.jsonl").read_text(encoding="utf-8").splitlines()
    assert learn(texts, 900).get_vocab() == learn(reversed(texts), 900).get_vocab()

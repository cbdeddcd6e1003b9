import shutil
from dataclasses import replace

import pytest
import torch
from tests.toy_training import batch_of, fit, save
from tests.toy_words import SIZES, start_of, toy_articles
from transformers import BertConfig, BertModel

from scibrief import Article, load_summarizer
from scibrief.decoding.beams import Search
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.search import beam_search
from scibrief.errors import ScibriefError
from scibrief.summarizers.bert import load_bert
from scibrief.summarizers.recurrent.context import BertContext
from scibrief.summarizers.recurrent.words import END, START
from scibrief.summarizers.recurrent.writer import _Decoder
from scibrief.summarizers.sources import resolve_model
from scibrief.training.tasks.recurrent.pointer_loss import pointer_loss
from scibrief.training.tasks.scratch import learn_word_pieces

TRAINING, UNSEEN = toy_articles(90), toy_articles(6, seed=1)
CPU = torch.device("cpu")


def trained(folder, steps=50, **scratch):
    task = start_of(folder / "start", TRAINING, kind="pgn", scratch=SIZES | scratch)()
    return save(task, fit(task, steps, TRAINING), folder / "model")


@pytest.fixture(scope="module")
def pgn(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("pgn"))


@pytest.fixture
def bert(tmp_path):
    tokenizer = learn_word_pieces([article.abstract for article in TRAINING], 300)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=len(tokenizer), max_position_embeddings=24, **shape)).eval()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "bert")
    return tmp_path / "bert", model, tokenizer


def summaries(model, articles=UNSEEN, **settings):
    return [blurb.summary for blurb in load_summarizer(model, words=5, **settings).summarize(articles)]


@pytest.mark.parametrize("guard", [True, False])
def test_it_learns_and_copies_a_name_that_it_has_never_seen(pgn, guard):
    name = "(E)-trimethyl(3,3,3-trifluoroprop-1-enyl)silane"
    article = Article(
        id="a", title="A find", abstract=f"The lab was cold. We found that {name} glows at night."
    )
    assert name not in (pgn / "vocabulary.txt").read_text()
    assert summaries(pgn, [article], guard=guard) == [f"Crystals of {name} glow."]


@pytest.mark.parametrize("encoder", ["elmo", "bert"])
def test_pgn_e_learns_and_its_folder_needs_no_other(tmp_path, bert, encoder):
    elmo = {"elmo_options": "examples:tiny-elmo.json", "elmo_weights": "random"}
    model = trained(tmp_path, context=elmo if encoder == "elmo" else {"bert": str(bert[0])})
    for folder in (tmp_path / "start", bert[0]):
        shutil.rmtree(folder)
    assert summaries(model, guard=False) == [article.reference_summaries[0] for article in UNSEEN]


def test_a_words_vector_is_the_mean_of_its_pieces_in_transformers(bert):
    folder, model, tokenizer = bert
    context = BertContext(load_bert(resolve_model(str(folder))), choose_kernels("fp32", CPU))
    states = model(**tokenizer("found Cd1Zn1Se", return_tensors="pt")).last_hidden_state[0]

    [[short, long]] = context([["found", "Cd1Zn1Se"], ["found"] * 50])

    torch.testing.assert_close(short[:2], torch.stack([states[1], states[2:-1].mean(0)]), atol=1e-5, rtol=0)
    assert long.any(1).all()


def test_the_loss_of_a_batch_is_the_sum_of_its_pairs_alone(tmp_path):
    task = start_of(tmp_path / "start", TRAINING, kind="pgn", scratch=SIZES)()
    articles = [replace(one, reference_summaries=[one.abstract[: 9 * n + 5]]) for n, one in enumerate(UNSEEN)]
    model = fit(task, 3, articles)
    alone = sum(model(**batch_of(task, [article]))[0] for article in articles)
    torch.testing.assert_close(model(**batch_of(task, articles))[0], alone)


@pytest.mark.parametrize("follow", [False, True])
def test_the_search_scores_each_hypothesis_as_training_would(tmp_path, follow):
    task = start_of(tmp_path / "start", TRAINING, kind="pgn", scratch=SIZES | {"follow": follow})()
    network, sources = fit(task, 15, TRAINING).network, batch_of(task, UNSEEN)["sources"]
    search = Search(beams=4, min_tokens=2, max_tokens=30, start_token=START, end_token=END, length_penalty=0)
    with torch.no_grad():
        found = beam_search(_Decoder(network, *network.encode(sources)), len(sources), search, CPU)
        for source, hypotheses in zip(sources, found, strict=True):
            for tokens, score in hypotheses:
                loss, _ = pointer_loss(network, source[None], torch.tensor([[*tokens, END]]))
                assert -loss.item() == pytest.approx(score, abs=1e-3)


def test_coverage_lowers_repetition(tmp_path):
    """The task is to list unknown names. They all read alike, so only attention keeps the place."""

    def listings(count, seed):
        names = [article.id for article in toy_articles(8 * count, seed)]
        lists = [" ".join(names[8 * n : 8 * n + 4 + n % 4]) for n in range(count)]
        return [Article(id=text, title="", abstract=f"{text}.", reference_summaries=[text]) for text in lists]

    def repeats(coverage):
        folder = tmp_path / str(coverage)
        task = start_of(
            folder, TRAINING, kind="pgn", scratch=SIZES, coverage=coverage, length_control=False
        )()
        model = save(task, fit(task, 25, listings(32, seed=2)), folder / "model")
        drafts = load_summarizer(model, words=6, beams=1).method.draft(listings(40, seed=3))
        written = [draft.candidates[0].rstrip(".").split() for draft in drafts]
        assert all(len(words) >= 4 for words in written)
        return sum(len(words) - len(set(words)) for words in written)

    assert repeats(coverage=1) < repeats(coverage=0) / 2


def test_follow_points_at_the_next_word_before_any_training(tmp_path):
    task = start_of(tmp_path / "start", TRAINING, kind="pgn", scratch=SIZES | {"follow": True})()
    network, ids = task.build_model().network, torch.tensor([[40, 41, 200, 42, 43]])
    memory, state = network.encode(ids)
    state = network.advance(ids[:, 2:3], network.embed(ids[:, 2:3]), state, memory)
    assert state.attention[0, 0, 3] > 0.8


def test_training_goes_on_from_a_folder(pgn, tmp_path):
    task = start_of(tmp_path / "start", [], kind="pgn", base=str(pgn))(learning_rate=1e-5)
    assert summaries(save(task, fit(task, 1, UNSEEN), tmp_path / "onward")) == summaries(pgn)


@pytest.mark.parametrize("file", ["vocabulary.txt", "model-network.safetensors", "network.json"])
def test_a_damaged_folder_is_named(pgn, tmp_path, file):
    folder = shutil.copytree(pgn, tmp_path / "damaged")
    (folder / file).write_bytes((folder / file).read_bytes()[:40])
    with pytest.raises(ScibriefError, match=r"damaged.*cannot be (loaded|read)"):
        load_summarizer(folder)

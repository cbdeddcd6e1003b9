import pytest
import torch
from tests.toy_training import batch_of, fit, save
from tests.toy_words import SIZES, start_of, toy_articles

from scibrief import load_summarizer
from scibrief.summarizers.recurrent.architecture import RlEaArchitecture
from scibrief.summarizers.recurrent.extractor import NO_CHOICE, STOP, Extractor, article_tables
from scibrief.summarizers.recurrent.words import Vocabulary
from scibrief.training.tasks.recurrent.actor_critic import discounted, rewards_of
from scibrief.training.tasks.recurrent.rl_ea import proxy_labels

TRAINING, UNSEEN = toy_articles(90), toy_articles(12, seed=1)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """The function that makes tasks, and the model after each stage of likelihood."""
    folder = tmp_path_factory.mktemp("rl-ea")
    scratch = SIZES | {"filters": 4, "word2vec_epochs": 20}
    make = start_of(folder / "start", TRAINING, kind="rl-ea", scratch=scratch)
    models = {"start": folder / "start"}
    for stage, steps in [("abstractor", 50), ("extractor", 25)]:
        task = make(list(models.values())[-1], stage)
        models[stage] = save(task, fit(task, steps, TRAINING), folder / stage)
    return make, models


def reward(task, model):
    return model.eval()(**batch_of(task, UNSEEN))[1].item() / len(UNSEEN)


def test_both_networks_start_from_word2vec(stages):
    make, models = stages
    network = make(stage="abstractor")._starting_network()
    vocabulary = Vocabulary((models["start"] / "vocabulary.txt").read_text().split())
    ids = vocabulary.ids(["rain", "fell", "samples"])
    rain, fell, samples = vectors = network.extractor.embeddings.weight[ids]
    assert torch.equal(vectors, network.abstractor.embeddings.weight[ids])
    assert torch.cosine_similarity(rain, fell, 0) > max(0.8, torch.cosine_similarity(rain, samples, 0))


def test_by_likelihood_it_learns_which_sentence_to_take_and_how_to_rewrite_it(stages):
    blurbs = load_summarizer(stages[1]["extractor"], words=5, sentences=1, guard=False).summarize(UNSEEN)
    assert [blurb.summary for blurb in blurbs] == [article.reference_summaries[0] for article in UNSEEN]


def test_reinforcement_raises_the_reward_and_teaches_it_to_stop(stages, tmp_path):
    """From an untrained extractor, since likelihood alone solves this toy."""
    make, models = stages
    task = make(models["abstractor"], "reinforcement")
    torch.manual_seed(0)
    before, model = reward(task, task.build_model()), fit(task, 40, TRAINING[:48])

    assert reward(task, model) > max(before + 0.1, 0.95)
    blurbs = load_summarizer(save(task, model, tmp_path), words=5, sentences=3, guard=False).summarize(UNSEEN)
    assert [blurb.summary for blurb in blurbs] == [article.reference_summaries[0] for article in UNSEEN]


def test_a_proxy_label_is_the_unused_sentence_with_the_best_recall():
    sentences = ["films glow", "it was seen that thin films glow at night in many places", "rain fell"]
    assert proxy_labels(sentences, ["thin films glow", "thin films glow", "snow", "more"]) == [1, 0, 2]


def test_each_rewrite_earns_rouge_l_and_stopping_rouge_1_of_the_whole():
    rewards = rewards_of(["a b", "d c", "e"], ["a b", "c d"], stopped=True)
    assert rewards.by_choice == pytest.approx([1, 0.5, 0, 8 / 9])
    assert discounted([1, 0, 2], 0.5) == [1.5, 1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_choices_are_distinct_rows_and_do_not_depend_on_the_batch(seed):
    torch.manual_seed(seed)
    extractor = Extractor(30, RlEaArchitecture(embedding=4, hidden=6, filters=3)).eval()
    articles = [[torch.randint(1, 30, (1 + n + row,)).tolist() for row in range(2 + n)] for n in range(5)]
    reading = extractor.read(article_tables(articles))

    for article, rows in zip(articles, extractor.choose(reading, 8, sample=True).tolist(), strict=True):
        stop = rows.index(STOP)
        assert 1 <= stop == len(set(rows[:stop]) & set(range(1, len(article))))
        assert set(rows[stop + 1 :]) <= {NO_CHOICE}
    alone = extractor.read(article_tables(articles[1:2]))
    torch.testing.assert_close(alone.states[0], reading.states[1, :3])

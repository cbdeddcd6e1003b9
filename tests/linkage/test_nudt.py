import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief import Sentence
from scibrief.linkage.document import Document
from scibrief.linkage.nudt.facets import facet_rule
from scibrief.linkage.nudt.features import COLUMNS, NudtFeatures
from scibrief.linkage.nudt.forests import forest_votes, train_forest
from scibrief.linkage.nudt.settings import SYSTEMS, Ensemble, FeatureSettings, ForestSettings, TopicSettings
from scibrief.linkage.nudt.storage import dump_estimators, load_forests
from scibrief.linkage.nudt.topics import topic_cosine, train_topics
from scibrief.linkage.nudt.vectors import WordVectors
from scibrief.linkage.nudt.voting import Ballots
from scibrief.linkage.pairs import Pairs

SAME, ALIKE = math.log(99), math.log(0.8 / 0.2)
VECTORS = WordVectors(
    words=["cat", "kitten", "stone"],
    vectors=np.array([[1, 0, 0], [0.8, 0.6, 0], [0, 0, 2]], np.float32),
    counts=np.array([5, 3, 2]),
    masses=np.array([SAME + ALIKE, SAME + ALIKE, SAME]),
    threshold=0.6,
)


def test_the_features_are_the_papers_formulas():
    texts = {"Pets": "A kitten and a cat.", "Rocks": "A stone."}
    document = Document([Sentence(id=n, text=texts[name], section=name) for n, name in enumerate(texts)])
    topics = train_topics(document.section_words, VECTORS.numbers, TopicSettings(), seed=0)
    pairs = NudtFeatures(VECTORS, topics, FeatureSettings(smoothing=10))(document, ["The cat.", "No river."])
    assert pairs.citances.tolist() == [0, 0]  # the other shares no word
    pets, rocks = (dict(zip(COLUMNS, row, strict=True)) for row in pairs.features)
    assert pets == pytest.approx(
        {
            "jaccard": 1 / 2,
            "bm25": math.log(2) * 2.25 / (1 + 1.25 * (0.25 + 0.75 * 2 / 1.5)),
            "vsm": 0.5**0.5,
            "section": 1,
            "alignment": (SAME + ALIKE) / 2,
            "vectors": 1.8 / math.hypot(1.8, 0.6),
            "elm": math.log((SAME + ALIKE + 10 * 0.5) / (2 * (SAME + ALIKE) + 10)),
        },
        abs=1e-5,
    )
    assert rocks["elm"] == pytest.approx(math.log(10 * 0.5 / (SAME + 10)) + math.log(0.01))


def test_a_word_without_a_vector_is_like_itself_alone():
    assert VECTORS.similarities(["zorp", "cat"], ["zorp", "blip"]).ravel() == pytest.approx([SAME, 0, 0, 0])


@pytest.mark.parametrize("method", ["lsi", "lda"])
def test_topics_tell_sections_apart(method):
    sections = [["cat", "kitten"] * 9, ["stone"] * 18] * 5
    topics = train_topics(sections, VECTORS.numbers, TopicSettings(method=method, count=2), seed=0)
    [[pets, rocks]] = topic_cosine(topics, VECTORS.numbers, [["kitten"] * 3], sections[:2])
    assert pets > 0.9 > 0.3 > rocks


def plain_election(scores, votes, ensemble):
    """One citance, as the paper words it."""
    places = range(len(votes))
    order = {name: sorted(places, key=lambda place: -own[place]) for name, own in scores.items()}
    left = [
        place
        for place in order["bm25"]
        if votes[place] >= ensemble.threshold
        and sum(place not in order[name][:top] for name, top in ensemble.voters.items()) <= ensemble.dissent
    ]
    if not left:
        return order["bm25"][: ensemble.padding]
    if ensemble.pruning and len(left) > ensemble.pruning:
        return order["bm25"][: ensemble.pruning]
    return sorted(left, key=lambda place: -votes[place])[:5]


@given(
    st.integers(0, 2**31),
    st.sampled_from([*SYSTEMS.values(), Ensemble(forests=3, threshold=1, elm_top=9, vsm_top=2, dissent=1)]),
)
def test_voting_on_all_citances_at_once_is_voting_on_each(seed, ensemble):
    chance = np.random.default_rng(seed)
    features = chance.random((4, 20, len(COLUMNS))) + 0.01
    votes = chance.random((25, 4, 20)) < chance.uniform(0.3, 0.8, (1, 4, 1))
    pairs = Pairs.where(np.ones((4, 20), bool), features)
    choices = pairs.choices(Ballots.of(pairs, votes.reshape(25, -1)).elect(ensemble), 4)
    for citance, choice in enumerate(choices):
        scores = {name: features[citance, :, COLUMNS.index(name)] for name in ("bm25", "vsm", "elm")}
        expected = plain_election(scores, votes[: ensemble.forests, citance].sum(axis=0), ensemble)
        assert sorted(choice.places) == sorted(expected)
        assert list(choice.scores) == sorted(choice.scores, reverse=True)


@pytest.mark.parametrize(
    ("probabilities", "facets"),
    [
        ({"Aim": 0.6, "Method": 0.4, "Result": 0.7}, ("Aim", "Result")),
        ({"Aim": 0.5, "Method": 0.1}, ("Method",)),
        ({"Aim": 0.2, "Method": 0.1}, ("Hypothesis",)),
    ],
)
def test_the_facet_rule(probabilities, facets):
    assert facet_rule(probabilities) == facets


@pytest.fixture(scope="module")
def examples():
    features = np.random.default_rng(0).random((1000, len(COLUMNS)), np.float32)
    return features, features[:, 1] > 0.95


@pytest.mark.parametrize("negatives", [None, 5])
def test_each_seed_gives_another_forest_and_each_finds_the_rare_class(examples, negatives):
    features, cited = examples
    settings = ForestSettings(trees=3, negatives=negatives)
    first, again, other = (train_forest(features, cited, settings, seed) for seed in (1, 1, 2))
    assert (forest_votes(first, features) == cited).mean() > 0.9
    assert forest_votes(first, features)[cited].mean() > 0.9
    assert (first.feature_importances_ == again.feature_importances_).all()
    assert (first.feature_importances_ != other.feature_importances_).any()


def test_a_lower_balance_makes_a_forest_vote_for_fewer_pairs(examples):
    features, _ = examples
    cited = np.random.default_rng(1).random(len(features)) < features[:, 1] ** 9
    forests = (train_forest(features, cited, ForestSettings(balance=one), seed=0) for one in (0.15, 1))
    sparing, free = (forest_votes(forest, features).sum() for forest in forests)
    assert 0 < sparing < 0.7 * free


def test_a_stored_tree_that_points_outside_itself_is_refused(examples):
    forest = train_forest(*examples, ForestSettings(trees=1), seed=0)
    assert len(load_forests(dump_estimators([forest]), features=6)) == 1
    forest.estimators_[0].tree_.children_right[0] = 10**6
    with pytest.raises(ValueError, match="sound forests"):
        load_forests(dump_estimators([forest]), features=6)

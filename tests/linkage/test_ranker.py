from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief import Citance, Paper, load_linker
from scibrief.formats.papers.source import read_papers
from scibrief.linkage.pairs import Pairs
from scibrief.linkage.ranker.features import COLUMNS
from scibrief.linkage.ranker.markers import without_markers
from scibrief.linkage.ranker.model import pick, train_ranker
from scibrief.linkage.registry import DEFAULT_FOLDER


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We use TnT (Brants, 2000), a tagger.", "We use TnT, a tagger."),
        ("As Okafor and Lind (2019) show, it works.", "As show, it works."),
        ("Much work (e.g., Samuel et al., 1998; Di Eugenio & Ruiz 2010a) exists.", "Much work exists."),
        ("It is fast [3, 7–9] and small.", "It is fast and small."),
        ("It takes 2000 steps (or more) of Cu(II).", "It takes 2000 steps (or more) of Cu(II)."),
    ],
)
def test_citation_markers_are_removed(text, expected):
    assert without_markers(text) == expected


@given(st.lists(st.sampled_from(["Lind", " ", "(", ")", ", ", "2019", "et al.", "[", "]", "; ", "3", "and"])))
def test_removing_markers_only_removes(pieces):
    text = iter("".join(pieces))
    assert all(character in text for character in without_markers("".join(pieces)))


def test_training_recovers_the_weights_and_calibrated_probabilities():
    chance = np.random.default_rng(0)
    features = chance.normal(size=(3000, 8, len(COLUMNS))) * 2
    logits = 0.5 * features[..., 0] - 0.25 * features[..., 1] + chance.gumbel(size=(3000, 8))
    cited = (logits == logits.max(axis=1, keepdims=True)).ravel()
    pairs = Pairs.where(np.ones((3000, 8), bool), features)

    ranker = train_ranker(pairs, cited, regularization=1)
    assert list(ranker.weights.values()) == pytest.approx([0.5, -0.25] + [0] * (len(COLUMNS) - 2), abs=0.04)
    probabilities = ranker.probabilities(pairs)
    assert cited[probabilities > 0.3].mean() == pytest.approx(
        probabilities[probabilities > 0.3].mean(), abs=0.03
    )
    assert train_ranker(pairs, cited, 1, without=[COLUMNS[0]]).weights[COLUMNS[0]] == 0


def test_the_number_of_sentences_follows_the_probabilities_from_one_to_five():
    probabilities = np.array([[0.01, 0.02] + [0] * 5, [0.2, 0.05, 0.5] + [0] * 4, [0.14] * 7])
    pairs = Pairs.where(np.ones((3, 7), bool), probabilities[..., None])
    choices = pairs.choices(pick(pairs, probabilities.ravel(), threshold=0.1), 4)
    assert [choice.places for choice in choices] == [[1], [2, 0], [0, 1, 2, 3, 4], []]


@pytest.fixture(scope="module")
def default():
    return load_linker("default")


@pytest.fixture(scope="module")
def example(examples):
    [found] = read_papers([str(examples / "paper.json")])
    return found


def test_the_default_links_the_example(default, example):
    *links, unrelated, empty = default.link([example])
    for link, citance in zip(links, example.citances, strict=False):
        assert link.sentence_ids[0] in citance.gold_sentence_ids
        assert all(0 < score <= 1 for score in link.scores)
    assert (links[1].facets, links[2].facets) == (("Method",), ("Result",))
    assert (unrelated.reason, empty.reason) == ("no_match", "empty_citance")
    assert sum(path.stat().st_size for path in DEFAULT_FOLDER.iterdir()) < 10_000_000


def test_the_default_ignores_labels_and_the_order_of_citances(default, example):
    bare = [Citance(id=one.id, text=one.text) for one in reversed(example.citances)]
    assert default.link([replace(example, citances=bare)])[::-1] == default.link([example])


@pytest.mark.parametrize(
    ("text", "citance", "ids"),
    [
        ("We tag words with a Markov model.", "They use a Markov tagger.", (0,)),
        ("We tag words. Markov (1913) did not.", "(Markov, 1913)", ()),
        ("… !", "They tag words.", ()),
        ("Smith (2001).", "They tag words.", ()),
    ],
)
def test_the_default_copes_with_next_to_nothing(default, text, citance, ids):
    [link] = default.link([Paper(id="p", text=text, citances=[Citance(id="1", text=citance)])])
    assert (link.sentence_ids, link.reason) == (ids, None if ids else "no_match")

import gzip
import random

import networkx
import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.summarizers.sum_basic import SumBasicSummarizer

from scibrief import Article, load_summarizer
from scibrief.errors import ScibriefError
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model, with_words
from scibrief.summarizers.sumbasic import SumBasic
from scibrief.summarizers.textrank.method import TextRank, page_rank, spelling_vector
from scibrief.summarizers.textrank.vector_file import VectorFile
from scibrief.text.words import content_stems

SENTENCES = [
    "Harbours are often windy in late autumn.",
    "The β-Ga2O3 films glow brightly under light.",
    "Thin β-Ga2O3 films glow, and thick films crack.",
    "Cracks spread through thick layers when cooled.",
]
ARTICLE = Article(id="a", title="Bright oxides", abstract=" ".join(SENTENCES))
VECTORS = {"films": [1.0, 0.5, -2.0], "NO": [0.25, 1.0, 0.0], "µm": [-1.0, 0.0, 3.0]}
GLOVE = "".join(f"{word} {' '.join(map(str, values))}\n" for word, values in VECTORS.items())


@pytest.mark.parametrize("seed", range(20))
def test_sumbasic_takes_the_sentences_that_sumy_takes(seed):
    class Stems:
        to_words = staticmethod(content_stems)

    draw = random.Random(seed)
    words = [f"word{number}" for number in range(25)] + ["the", "of"]
    sentences = [" ".join(draw.choices(words, k=draw.randint(4, 14))) for _ in range(9)]
    document = ObjectDocumentModel([Paragraph([Sentence(text, Stems) for text in sentences])])
    ranking = list(SumBasic(SummarySettings()).rank(sentences))

    for count in range(1, 6):
        theirs = [str(sentence) for sentence in SumBasicSummarizer()(document, count)]
        assert [sentences[place] for place in sorted(ranking[:count])] == theirs


@pytest.mark.parametrize("seed", range(5))
def test_page_rank_is_that_of_networkx(seed):
    weights = np.triu(np.random.default_rng(seed).normal(size=(7, 7)).clip(min=0), 1)
    weights[0] = 0  # a sentence like no other
    weights += weights.T
    expected = networkx.pagerank(networkx.from_numpy_array(weights), tol=1e-12, max_iter=1000)
    assert page_rank(weights) == pytest.approx(list(expected.values()))


def test_words_that_are_spelt_alike_are_close():
    catalyst = spelling_vector("catalyst")
    assert catalyst @ spelling_vector("Catalytic") > 0.4 > 0.2 > catalyst @ spelling_vector("membrane")


@pytest.mark.parametrize("name", ["sumbasic", "textrank"])
def test_the_central_sentence_comes_first_and_the_length_decides_on_more(name):
    summarizer = load_summarizer(name, words=6, sentences=3)
    assert summarizer.summarize([ARTICLE])[0].summary == SENTENCES[2]

    [longer] = with_words(summarizer, 12).summarize([ARTICLE])
    assert longer.summary == " ".join(text for text in SENTENCES if text in longer.summary)
    assert sum(text in longer.summary for text in SENTENCES) == 2


@pytest.mark.parametrize("name", ["sumbasic", "textrank"])
@given(abstract=st.text(st.sampled_from(list("aA zZ..?1β\u0301🙂\n")), max_size=200))
def test_no_text_makes_a_ranking_fail(name, abstract):
    [blurb] = load_summarizer(name, words=5).summarize([Article(id="a", title="A z", abstract=abstract)])
    assert blurb.status != "failed"


def test_a_sentence_without_known_words_comes_last():
    method = TextRank(SummarySettings(), {"films": np.ones(2), "layers": np.ones(2)}.get)
    assert method.rank(SENTENCES) == [1, 2, 3, 0]


def word2vec(path, binary):
    vectors = KeyedVectors(3)
    vectors.add_vectors(list(VECTORS), list(VECTORS.values()))
    vectors.save_word2vec_format(str(path), binary=binary)
    return path.read_bytes()


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("kind", ["glove", "glove from Windows", "tabs", "word2vec", "binary word2vec"])
def test_every_kind_of_file_gives_the_same_vectors(tmp_path, kind, zipped):
    path = tmp_path / "vectors"
    content = {
        "glove": GLOVE.encode(),
        "glove from Windows": f"{GLOVE}\n".replace("\n", " \r\n").encode("utf-8-sig"),
        "tabs": GLOVE.replace(" ", "\t").strip().encode(),
    }.get(kind) or word2vec(path, binary="binary" in kind)
    path.write_bytes(gzip.compress(content) if zipped else content)

    assert {word: vector.tolist() for word, vector in VectorFile(str(path)).read().items()} == VECTORS


def test_a_word_may_hold_spaces_as_some_of_gloves_do(tmp_path):
    (tmp_path / "glove.txt").write_text(f"{GLOVE}. . . 1 2 3\n", encoding="utf-8")
    assert VectorFile(str(tmp_path / "glove.txt")).read()[". . ."].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no word vectors"),
        (b"a 1 2\nb 1\n", "line 2: expected a word and 2 finite numbers"),
        (b"a 1 2\n\nb 1 nan\n", "line 3: expected a word and 2 finite numbers"),
        (b"id,title\n", "line 1: expected vectors of 2 to 4096 numbers"),
        (b"2 3\na \x00\x00\x80", "word 1: expected a word and 3 finite numbers, in binary"),
        (GLOVE.encode("utf-16"), "save it as UTF-8"),
        (b"a" * 300_000, "line 1: longer than"),
        (gzip.compress(GLOVE.encode())[:-12], "cannot be read"),
    ],
    ids=range(8),
)
def test_a_wrong_file_is_named_with_the_place_and_the_cause(tmp_path, content, message):
    (tmp_path / "wrong.txt").write_bytes(content)
    with pytest.raises(ScibriefError, match=rf"wrong\.txt.*{message}"):
        VectorFile(str(tmp_path / "wrong.txt")).read()


def test_a_file_of_vectors_decides_the_blurb_and_the_version(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("harbours 1 1\nlight 1 0\ncooled 0 1\n")
    summarizer = load_summarizer(f"textrank:{path}", words=5)
    assert summarizer.summarize([ARTICLE])[0].summary == SENTENCES[0]

    path.write_text("light 1 0\n")
    assert describe_model(f"textrank:{path}", summarizer.settings).version != summarizer.version

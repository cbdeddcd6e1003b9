import string

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from transformers import BertTokenizer

from scibrief.summarizers.sciberta.spelling import restore_text


def word_pieces(lower_case=False):
    characters = [*string.ascii_letters, *string.digits, *string.punctuation, "’", "µ"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "films", "of", "the", "glow"]
    pieces += characters + [f"##{character}" for character in characters]
    return BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, do_lower_case=lower_case)


CASED, UNCASED = word_pieces(), word_pieces(lower_case=True)


def rewritten(summary, article, tokenizer=CASED):
    return restore_text(tokenizer, tokenizer(summary, split_special_tokens=True).input_ids, article)


@pytest.mark.parametrize(
    "name",
    [
        "(E)-trimethyl(3,3,3-trifluoroprop-1-enyl)silane",
        "Cd1−xZnxSe",
        "β-Ga2O3",
        "[Ru(bpy)3]2+",
        "1.5 wt.%",
        "3 µm",
        "pH = 7",
        "CuSO4·5H2O",
        "Diels – Alder",
        "the [SEP] gene",
    ],
)
def test_a_name_in_a_new_sentence_is_spelt_as_in_the_article(name):
    summary = f"Here {name} is used."
    assert rewritten(summary, f"We made {name} at once, and saw it glow.") == summary


@pytest.mark.parametrize(
    "summary",
    [
        'A well-known (and cheap) route, e/f, gives 3.5% at 1:2; it’s "green" too.',
        "Yields were 10, 20 and 30. The authors' films glow!",
    ],
)
def test_words_that_the_article_lacks_get_english_spacing(summary):
    assert rewritten(summary, "Unrelated") == summary


def test_context_tells_unknown_words_apart():
    article = "Both α-amylase and β-lactamase were found."
    assert rewritten("Only β-lactamase binds α-amylase.", article) == "Only β-lactamase binds α-amylase."


def test_an_unknown_word_is_never_guessed():
    assert rewritten("Only β binds.", "Both α-amylase and β-lactamase were found.") == "Only [UNK] binds."
    assert rewritten("Only β binds.", "Nothing unknown here.") == "Only [UNK] binds."


def test_an_uncased_vocabulary_gets_the_case_of_the_article():
    article = "We saw no NO gas over the No target."
    assert rewritten("NO gas, No target", article, UNCASED) == "NO gas, No target"


words = st.lists(st.text("aB12,.-()[]/%'+µβ−é中", min_size=1, max_size=8), min_size=1, max_size=12)


@given(words)
def test_a_whole_article_comes_back_exactly(article_words):
    article = " ".join(article_words)
    assert rewritten(article, article) == article


@given(words, st.data())
def test_a_passage_that_occurs_once_comes_back_exactly(article_words, data):
    start = data.draw(st.integers(0, len(article_words) - 1))
    passage = " ".join(article_words[start : data.draw(st.integers(start + 1, len(article_words)))])
    article = " ".join(article_words)
    source, wanted = CASED.tokenize(article), CASED.tokenize(passage)
    assume(sum(source[place : place + len(wanted)] == wanted for place in range(len(source))) == 1)
    assert rewritten(passage, article) == passage


@given(st.lists(st.integers(0, len(CASED) - 1), max_size=20), words)
def test_any_output_gives_tidy_text_without_invented_characters(token_ids, article_words):
    article = " ".join(article_words)
    text = restore_text(CASED, token_ids, article)
    assert text == " ".join(text.split())
    assert set(text) <= set(article + " " + "".join(CASED.convert_ids_to_tokens(token_ids)))

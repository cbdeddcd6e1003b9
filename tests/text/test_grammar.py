import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.grammar import is_fragment
from scibrief.text.rhetoric import background_end
from scibrief.text.sentences import sentence_spans


@pytest.mark.parametrize(
    ("sentence", "fragment"),
    [
        ("A new method to grow crystals in water.", True),
        ("Optimal pathways for chemicals that minimize the use of water.", True),
        ("A catalyst anchored on carbon.", True),
        ("A dye that glows in water is reported.", False),
        ("Chloride protects the films.", False),
        ("Thin films conduct heat.", False),
        ("The yield depends on pH.", False),
    ],
)
def test_a_sentence_needs_a_main_verb(sentence, fragment):
    assert is_fragment(sentence) == fragment


@pytest.mark.parametrize(
    ("background", "rest"),
    [
        ("Films decay. ", "Here we coat them. They last for years."),
        ("Films are promising. ", "A coating of chloride protects them. They last for years."),
        ("", "We coat films. They are promising."),
        ("", "Chloride covers the films and keeps water out of them. We conclude."),
    ],
)
def test_the_background_ends_where_the_work_begins(background, rest):
    assert background_end(background + rest) == len(background)


@given(
    st.lists(st.sampled_from(["We", "promising", "that", "is", "(", ")", ".", ". ", " ", "-", "β"])).map(
        "".join
    )
)
def test_any_text_is_cut_between_sentences(text):
    assert is_fragment(text) in (True, False)
    assert background_end(text) in {0, *(start for start, _ in sentence_spans(text))}

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.sentences import is_complete, split_sentences, with_full_stop


@pytest.mark.parametrize(
    "text",
    [
        "As Okafor et al. (2019) showed, it melts.|We agree with Li et al.|The cause is strain.",
        "See Fig. 2 and Eq. 3.|Metals, e.g. Pt and Pd, work, i.e. They bind.",
        "We added 1.5 wt.% of Sn and 2 wt. % of Pb.|It took ca. 5 min.|Yields rose.",
        "It kills E. coli and S. aureus.|Bacillus spp. survive.",
        "It was held at 300 K.|The film cracked at 400 K.|Samples broke.",
        "It is cheap.|α-Fe2O3 is red.|mRNA is not.|2D sheets formed.|p-Xylene boils.|[Ru(bpy)3]2+ glows.",
        "It ran at −0.9 V vs. RHE in the U.S. National Laboratory.|No. 5 failed.",
        "It needs vitamin C.|Cells die without it, says J. R. Smith.",
        "Spruce (Abies alba (L.) H. Karst.) grows.|Why?|“It rains.”|So it does!",
        "The gap (see the note is open.|Another follows.",
        "1. Films were grown.|2. They were tested.",
        "The signal is NO.|Cu binds it.",
    ],
)
def test_splitting(text):
    assert split_sentences(text.replace("|", " ")) == text.split("|")


def test_a_lost_space_still_ends_a_sentence():
    assert split_sentences("It was stable.The film of Node.Js broke.") == [
        "It was stable.",
        "The film of Node.Js broke.",
    ]


@given(st.text('aK1 .?!()"\n。') | st.text())
def test_no_character_is_lost_and_no_sentence_is_blank(text):
    sentences = split_sentences(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)


@pytest.mark.parametrize(
    "sentence", ["It works.", "It works (mostly).", "It is “green.”", "It binds vitamin A."]
)
def test_complete(sentence):
    assert is_complete(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        "It works",
        "It works (see Fig.",
        "It is one of the.",
        "Metals, e.g.",
        "It is...",
        "It is “green.",
        "It] works[.",
    ],
)
def test_incomplete(sentence):
    assert not is_complete(sentence)


def test_a_full_stop_is_added_only_where_missing():
    assert [with_full_stop(text) for text in ("It works", "Does it?", "")] == ["It works.", "Does it?", ""]

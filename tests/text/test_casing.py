import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.casing import Casing

TITLE = "Boron-Doped Molybdenum Electrodes for Selective Suzuki Coupling with CoP and a Graph Network"
ABSTRACT = (
    "We coat an electrode with boron. It drives coupling, as our Graph Network predicts from a network."
)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("Boron-Doped Molybdenum Electrodes work.", "Boron-doped molybdenum electrodes work."),
        ("CoP makes Suzuki Coupling Selective.", "CoP makes Suzuki coupling selective."),
        ("A Graph Network picks the Electrodes.", "A Graph Network picks the electrodes."),
    ],
)
def test_headline_capitals_go_and_names_keep_theirs(written, printed):
    assert Casing(TITLE, ABSTRACT).restore(written) == printed


def test_a_title_in_sentence_case_means_its_capitals():
    casing = Casing("Loss of Notch signalling slows growth in Drosophila wings", "A notch forms in the wing.")
    assert casing.restore("Wings need Notch.") == "Wings need Notch."


@given(st.lists(st.sampled_from([*TITLE.split(), "the", "(", ".", "β"])).map(" ".join))
def test_only_case_changes(sentence):
    restored = Casing(TITLE, ABSTRACT).restore(sentence)
    assert restored.lower() == sentence.lower()
    assert restored.count("CoP") == sentence.count("CoP")

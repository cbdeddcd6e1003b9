import html
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.cleaning import clean_text, fold, tidy
from scibrief.text.marked import Mark, MarkedText
from scibrief.text.spelling import Spelling


@pytest.mark.parametrize(
    ("source", "written", "restored"),
    [
        ("Films are 3\u2009\u00b5m thick.", "It is 3\u03bcm wide.", "It is 3\u2009\u00b5m wide."),
        ("At −0.5 V it gives 2 mA cm−2 here.", "We see 2 mA cm-2 at -0.5 V.", "We see 2 mA cm−2 at −0.5 V."),
        ("Host–guest α‐helices form.", "We see host-guest α-helices.", "We see host–guest α‐helices."),
        (
            "It binds CO₂ at 0.5 bar.",
            "Only CO 2 at 0. 5 bar binds 2 ions.",
            "Only CO₂ at 0.5 bar binds 2 ions.",
        ),
        ("Films are 3 µm thick.", "It is 3 m wide.", "It is 3 m wide."),
        ("We study light–matter coupling.", "It is light-driven.", "It is light-driven."),
        ("It binds CO 2 in 5 films.The end.", "So CO2 in 5 films. The end.", "So CO2 in 5 films. The end."),
    ],
)
def test_only_variants_are_repaired(source, written, restored):
    assert Spelling(MarkedText(source)).restore(written).text == restored


def test_markup_follows_its_formula_and_no_other_digit():
    source = MarkedText(
        "Both H2O and O2 form in situ.", (Mark(6, 7, "sub"), Mark(14, 15, "sub"), Mark(21, 28, "italic"))
    )
    restored = Spelling(source).restore("We see 2 forms of H2O in air and in situ.")
    assert restored.to_html() == "We see 2 forms of H<sub>2</sub>O in air and <i>in situ</i>."


def test_an_exponent_is_not_raised_twice():
    marked = MarkedText("10¹⁴ and 2^(x+1)", (Mark(2, 4, "sup"), Mark(10, 16, "sup")))
    assert marked.to_html() == "10<sup>14</sup> and 2<sup>x+1</sup>"


fragments = st.lists(st.sampled_from([*" \u2009-−.,(2₂5\u00b5\u03bcm+", "CO", "Film", "film", "İ"])).map(
    "".join
)


@given(fragments, fragments)
def test_restoring_changes_nothing_but_spaces_and_lookalikes(source, written):
    written = clean_text(written)
    restored = Spelling(MarkedText(tidy(source))).restore(written).text
    assert "".join(fold(restored).split()) == "".join(fold(written).split())


@given(
    st.text("ab<>&\"' ", min_size=8, max_size=8),
    st.lists(
        st.builds(Mark, st.integers(0, 4), st.integers(4, 8), st.sampled_from(["sub", "sup", "italic"]))
    ),
)
def test_html_is_well_formed_and_says_what_the_text_says(text, marks):
    rendered = MarkedText(text, tuple(marks)).to_html()
    assert "".join(ElementTree.fromstring(f"<p>{rendered}</p>").itertext()) == text
    assert re.sub("</?(?:i|sub|sup)>", "", rendered) == html.escape(text)

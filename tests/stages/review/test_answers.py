import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.formats.spreadsheets import SheetRow
from scibrief.records import Span
from scibrief.stages.review.answers import UnclearAnswer, read_answer
from scibrief.stages.review.sheet import Shown
from scibrief.text.cleaning import tidy

ABSTRACT = "Films of α-Fe2O3 are 3 µm thick, and stack by π bonds at −5 °C."


def answer(blurb, accept="", summary="Films of α-Fe2O3 are thick.", is_unicode=True, rejected=""):
    spans = (Span("abstract", 13, 14, "sub"), Span("abstract", 15, 16, "sub"))
    article = {"id": "a", "doi": None, "title": "", "abstract": ABSTRACT, "spans": spans, "input_hash": ""}
    shown = Shown(**article, summary=summary, rejected="")
    return read_answer(
        SheetRow("sheet", 2, {"blurb": blurb, "accept": accept, "rejected": rejected}), shown, is_unicode
    )


def test_an_edit_keeps_its_characters_and_gains_the_articles_markup():
    blurb = answer("Thin α-Fe2O3 films\nwork <i>in vivo</i> if x < 2 & <script> runs.").blurb
    assert blurb.text == "Thin α-Fe2O3 films work in vivo if x < 2 & <script> runs."
    assert blurb.to_html() == (
        "Thin α-Fe<sub>2</sub>O<sub>3</sub> films work <i>in vivo</i> if x &lt; 2 &amp; &lt;script&gt; runs."
    )


def test_one_changed_greek_letter_is_an_edit():
    assert answer("Films of β-Fe2O3 are thick.").blurb.text == "Films of β-Fe2O3 are thick."


def test_a_near_character_is_an_accident_of_saving_and_a_far_one_is_a_correction():
    summary = "A 3\xa0μm β-Ga₂O₃‖Li cell at −5 V."
    assert answer("A 3\xa0µm ß-Ga2O3||Li cell at –5 V.", summary=summary, is_unicode=False) is None
    corrected = answer("A 3 nm ß-Ga2O3||Li cell at -5 V.", summary=summary, is_unicode=False)
    assert corrected.blurb.text.startswith("A 3 nm β-Ga₂O₃‖Li cell")


@given(st.text(), st.sampled_from(["cp1252", "ascii"]))
def test_what_a_code_page_does_to_a_blurb_is_no_edit(summary, encoding):
    saved = tidy(summary).encode(encoding, "replace").decode(encoding)
    assert answer(saved, summary=summary, is_unicode=False) is None


@pytest.mark.parametrize(
    "saved", ["?-Fe2O3 stacks by ? bonds. Why a film?", "a-Fe2O3 stacks by ? bonds. Why a film?"]
)
def test_what_a_code_page_took_from_an_edit_is_put_back(saved):
    assert answer(saved, is_unicode=False).blurb.text == "α-Fe2O3 stacks by π bonds. Why a film?"


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"blurb": " "}, "was deleted"),
        ({"blurb": "#NAME?"}, "took the blurb for a formula"),
        ({"blurb": "long " * 500}, "more than 2,000 characters"),
        ({"blurb": "New ?-Ga2O3.", "is_unicode": False}, "a character was lost"),
        ({"blurb": "Films.", "accept": "Better: thin films."}, "put yes or no"),
        ({"blurb": "A.", "summary": "A.", "accept": "x", "rejected": "Mended."}, "put it under blurb"),
        ({"blurb": "", "summary": "", "accept": "x"}, "no blurb to accept"),
    ],
)
def test_an_unclear_row_is_not_guessed_at(cells, problem):
    with pytest.raises(UnclearAnswer, match=problem):
        answer(**cells)

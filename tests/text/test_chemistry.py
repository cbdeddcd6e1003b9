from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.chemistry import tokenize
from scibrief.text.names import find_names


@pytest.mark.parametrize(
    "name",
    [
        "(E)-trimethyl(3,3,3-trifluoroprop-1-enyl)silane",
        "InBr3",
        "Cd1−xZnxSe",
        "MAPbBr3",
        "[Ru(bpy)3]2+",
        "α-Fe2O3",
        "N,N′-dimethylurea",
        "Pt/C",
        "NO",
        "caffeine",
        "methacrylic acid",
        "sodium dodecyl sulfate",
        "nitric oxide",
        "poly(methyl methacrylate)",
    ],
)
def test_a_name_is_found_whole(name):
    text = f"We made {name}, then stopped ({name})."
    assert [found.text for found in find_names(text)] == [name, name]
    if " " not in name:
        assert [token.text for token in tokenize(text)] == [
            "We",
            "made",
            name,
            ",",
            "then",
            "stopped",
            "(",
            name,
            ")",
            ".",
        ]


def test_english_and_acronyms_are_not_names():
    assert (
        find_names("In this medium no gene or membrane is under control. By SEM, NPs examine a protocol.")
        == []
    )


def test_a_name_is_cut_from_the_word_that_it_modifies():
    assert [name.text for name in find_names("A CO2-derived, In-doped film.")] == ["CO2", "In"]


@given(
    st.lists(
        st.sampled_from(
            [*"()[],.-/ ;'", "Fe", "2", "ethyl", " acid", "s", "ic", " and ", "N", "oxide", "poly"]
        )
    ).map("".join)
    | st.text()
)
def test_offsets_are_true_and_in_order(text):
    tokens, names = tokenize(text), find_names(text)
    assert "".join(token.text for token in tokens) == "".join(text.split())
    for found in (tokens, names):
        assert all(item.text and text[item.start : item.end] == item.text for item in found)
        assert all(first.end <= second.start for first, second in pairwise(found))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Films doped with N and S hold B vacancies.", ["N", "S", "B"]),
        ("An N-doped shell breaks C–H bonds.", ["N", "C–H"]),
        ("At 25 C, vitamin C kills S. aureus (N = 12), as in (B) and in S-scheme cells.", []),
        ("Strains W14 and SC124 took 5 mmol at 3 Hz. Six gave O2 and C60.", ["O2", "C60"]),
        ("Sugars and flavonoids, but no asteroid.", ["Sugars", "flavonoids"]),
        ("Rich in palmitic, linoleic, and stearic acids.", ["palmitic", "linoleic", "stearic acids"]),
        ("Organic acids are toxic and humic acids are not.", ["Organic acids", "humic acids"]),
        ("Pd(OAc)2 on GaN’s face, copper- or Ni-based.", ["Pd(OAc)2", "GaN", "copper", "Ni"]),
    ],
)
def test_a_name_is_told_by_what_stands_around_it(text, names):
    assert [name.text for name in find_names(text)] == names

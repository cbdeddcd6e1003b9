from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.text.chemistry import find_names, tokenize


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
    st.lists(st.sampled_from([*"()[],.-/ ;'", "Fe", "2", "ethyl", " acid", "oxide", "poly"])).map("".join)
    | st.text()
)
def test_offsets_are_true_and_in_order(text):
    tokens, names = tokenize(text), find_names(text)
    assert "".join(token.text for token in tokens) == "".join(text.split())
    for found in (tokens, names):
        assert all(item.text and text[item.start : item.end] == item.text for item in found)
        assert all(first.end <= second.start for first, second in pairwise(found))

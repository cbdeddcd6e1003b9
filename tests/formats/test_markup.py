import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.formats.fields.boilerplate import abstract_content
from scibrief.formats.fields.markup import read_markup
from scibrief.text.cleaning import clean_text, tidy


def covered(styled):
    return [f"{run.style}:{styled.text[run.start : run.end]}" for run in styled.runs]


@pytest.mark.parametrize(
    ("source", "text", "runs"),
    [
        ("H<sub>2</sub>O", "H2O", ["sub:2"]),
        ("cm<SUP>−1</SUP>", "cm−1", ["sup:−1"]),
        ("CO<inf>2</inf>", "CO2", ["sub:2"]),
        ("10<sup>14</sup> cm", "10¹⁴ cm", ["sup:¹⁴"]),
        ("10\n  <sup>14</sup>", "10 ¹⁴", ["sup:¹⁴"]),
        ("10<sup>-</sup><sup>3</sup>", "10⁻³", ["sup:⁻³"]),
        ("10<sup>1.5</sup>", "10^1.5", ["sup:^1.5"]),
        ("2<sup><i>n</i>+1</sup>", "2^(n+1)", ["sup:^(n+1)"]),
        ("in 2010.<sup>12</sup>", "in 2010.¹²", ["sup:¹²"]),
        ("the 4<sup>th</sup>", "the 4th", ["sup:th"]),
        ("SO<sub>4</sub><sup>2−</sup>", "SO₄²⁻", ["sub:₄", "sup:²⁻"]),
        ("P2<sub>1</sub>/c", "P2₁/c", ["sub:₁"]),
        ("  <i> E.  coli </i>grows", "E. coli grows", ["italic:E. coli"]),
        ("<i>T<sub>c</sub></i>", "Tc", ["italic:Tc", "sub:c"]),
        ('<jats:p id="p1">N<jats:sub>2</jats:sub>.</jats:p><jats:p>Then.</jats:p>', "N2. Then.", ["sub:2"]),
        ("<jats:title>Results</jats:title><jats:p>None.</jats:p>", "Results: None.", []),
        ("<p>One.<p>Two.<br>Three.", "One. Two. Three.", []),
        ("H&lt;sub&gt;2&lt;/sub&gt; &amp;amp; &#946;&#x3b3; &alpha;", "H2 & βγ α", ["sub:2"]),
        ("<mml:msup>\n<mml:mn>10</mml:mn>\n<mml:mn>6</mml:mn></mml:msup>", "10⁶", ["sup:⁶"]),
        ("<math><mi>x</mi><annotation>$x$</annotation></math>", "x", []),
        ("cafe\u0301 \u2126<sub>a</sub>", "café \u2126a", ["sub:a"]),
        ("<![CDATA[\x1b[32mZinc\x1b[0m]]>", "Zinc", []),
    ],
)
def test_markup_becomes_text_and_runs(source, text, runs):
    styled = read_markup(source)
    assert (styled.text, covered(styled)) == (text, runs)


@pytest.mark.parametrize(
    "text",
    [
        "p < 0.05 and n > 3",
        "<100> facets and <a> or <c+a> slip",
        "T1<T<T3, a<b and c>d, I<Br>Cl",
        "the mean <p> and <i> rise",
        "10<sup>14 cm",
        "R&parameters &unknown; AT&T",
        "3\u2009µm of light\u2010emitting film",
    ],
)
def test_what_only_looks_like_markup_survives(text):
    assert read_markup(text).text == text


@pytest.mark.parametrize(
    "source",
    [
        "Abstract Zinc melts.",
        "ABSTRACT: Zinc melts.",
        "Abstract. Zinc melts.",
        "AbstractZinc melts.",
        "Summary Zinc melts.",
        "<jats:title>Abstract</jats:title><jats:p>Zinc melts.</jats:p>",
        "Zinc melts. © 2020 Example B.V. All rights reserved.",
        "Zinc melts.© The Author(s) 2020.",
        "Zinc melts. (C) 2004 Example Ltd.",
        "Zinc melts. Copyright 2023 Doe et al.",
        "Zinc melts. This article is protected by copyright. All rights reserved.",
        "© 2020 Example B.V.Zinc melts.",
    ],
)
def test_headings_and_notices_are_not_content(source):
    styled = abstract_content(read_markup(source.replace("melts", "<i>melts</i>")))
    assert (styled.text, covered(styled)) == ("Zinc melts.", ["italic:melts"])


@pytest.mark.parametrize(
    "source", ["[No abstract available]", "Abstract not available.", "Abstract", "© 2020 IEEE."]
)
def test_placeholders_are_no_abstract(source):
    assert abstract_content(read_markup(source)).text == ""


@pytest.mark.parametrize(
    "text",
    [
        "Abstract reasoning is hard.",
        "Abstraction helps.",
        "Abstract Meaning Representation is a graph.",
        "Summary statistics mislead.",
        "Songs get copied. Copyright law lags.",
        "We ran three tests. (c) 2000 cycles were enough.",
        "It runs on a Widget© board.",
        "No abstract model fits the data.",
    ],
)
def test_content_that_looks_like_boilerplate_survives(text):
    assert abstract_content(read_markup(text)).text == text


FRAGMENTS = [f"<{end}{name}>" for name in ("i", "sub", "sup", "p", "msup") for end in ("", "/")]
FRAGMENTS += ["<", ">", "&", "&lt;", "&#0;", "10", "x", "-", ".", "Abstract", "©"]


@given(st.lists(st.sampled_from([*FRAGMENTS, " ", "\n", "\xad", "\u2009"]), max_size=25).map("".join))
def test_runs_stay_valid_through_cleaning(source):
    styled = abstract_content(read_markup(source))
    assert tidy(styled.text) == styled.text
    assert len(clean_text(styled.text)) == len(styled.text)
    assert all(0 <= run.start < run.end <= len(styled.text) for run in styled.runs)


@given(st.lists(st.tuples(st.sampled_from(["a", " b", "c  ", " ", "\xad"]), st.booleans()), max_size=8))
def test_runs_cover_just_the_letters_that_were_marked(parts):
    styled = read_markup("".join(f"<i>{text.upper()}</i>" if marked else text for text, marked in parts))
    inside = {place for run in styled.runs for place in range(run.start, run.end)}
    assert all(sign.isupper() == (place in inside) for place, sign in enumerate(styled.text) if sign != " ")


@given(st.integers(0), st.integers(), st.sampled_from(["sub", "sup"]))
def test_a_script_never_joins_a_number(base, script, tag):
    assert f"{base}{script}" not in read_markup(f"{base}<{tag}>{script}</{tag}>").text

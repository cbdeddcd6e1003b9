import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.formats.fields.markup import read_formulas, read_markup, read_tex
from scibrief.formats.problems import Unreadable
from scibrief.text.cleaning import tidy


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"$10^{14}$ and 10^{-3} and $10^14$", "10¹⁴ and 10⁻³ and 10¹⁴"),
        (r"H$_2$O, $^{6}$He, Ca$^{2+}$, cm$^{-1}$", "H2O, 6He, Ca2+, cm-1"),
        (r"$x^2 + e^{-t/2}$", "x² + e^(-t/2)"),
        (r"$T_\mathrm{c}=3\pm 1$~K at $20^\circ$C", "Tc=3±1 K at 20°C"),
        (r"${{\rm{\Omega }}}_{m}$, 3 $\mu m$, $\log x$", "Ωm, 3 μm, log x"),
        (r"$\frac{1}{2}$, $2\frac12$, $\frac{a+b}{c}$, ${1\over 3}$", "1/2, 2 1/2, (a+b)/c, 1/3"),
        (r"$\sqrt{s}$, $\sqrt{x+1}$, $\left(\hat{a}\right.$", "√s, √(x+1), (â"),
        (r"Schr\"{o}dinger, Garc\'\i a, {\v S}koda, Bj\o rn", "Schrödinger, García, Škoda, Bjørn"),
        (r"``soft'' metals, 3--5 --- or K --> L", "“soft” metals, 3–5 — or K --> L"),
        (r"R\&D, 5\% or 90% of ~500 at z~2, Fig.~3", "R&D, 5% or 90% of ~500 at z~2, Fig. 3"),
        (r"from $3 to $5 a gram, or \$7", "from $3 to $5 a gram, or $7"),
        (r"{111} facets \cite{lee} of \myname{Zn} at 3 \kms", "{111} facets [lee] of Zn at 3 kms"),
        (r"\url{a.org/~x_y} and \(a<b\)", "a.org/~x_y and a<b"),
        (r"lost^2$ and then some prose $x$", "lost^2$ and then some prose x"),
    ],
)
def test_tex_as_arxiv_has_it(source, text):
    assert read_tex(source, "prose").text == text


@pytest.mark.parametrize(
    "source",
    [
        r"\emph{E. coli} in {H}$_2${O}",
        r"{\it E. coli} in H\textsubscript{2}O",
        r"{\textless}i{\textgreater}E. coli{\textless}/i{\textgreater} in H<sub>2</sub>O",
    ],
)
def test_bibtex_styles_become_runs(source):
    styled = read_tex(source, "bibtex")
    assert (styled.text, styled.runs) == ("E. coli in H2O", ((0, 7, "italic"), (12, 13, "sub")))


def test_an_index_has_tex_only_in_its_formulas():
    assert read_formulas(r"$\beta$-Zn {x} -- C:\tin, US$5-US$9").text == r"β-Zn {x} -- C:\tin, US$5-US$9"


def number(value):
    return f"<mn>{value}</mn>"


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (f"{number(2)}<mfrac>{number(1)}{number(3)}</mfrac>", "2 1/3"),
        (f"<msqrt><mi>x</mi>\n<mo> + </mo>{number(1)}</msqrt>", "√(x+1)"),
        (f"<mroot>{number(8)}{number(3)}</mroot>", "3√8"),
        (f"<msup>{number(10)}<msup>{number(2)}{number(3)}</msup></msup>", "10^(2^3)"),
        (f'<mfenced open="[" close="]">{number(1)}{number(2)}</mfenced>', "[1,2]"),
        (f"<mmultiscripts><mi>C</mi><mprescripts/><none/>{number(13)}</mmultiscripts>", "13C"),
        ("<mover><mi>a</mi><mo>¯</mo></mover><mphantom><mi>b</mi></mphantom>", "ā"),
        (f"<mtable><mtr><mtd>{number(1)}</mtd><mtd>{number(0)}</mtd></mtr><mtr>2</mtr></mtable>", "1 0; 2"),
    ],
)
def test_mathml(inside, text):
    assert read_markup(f"<math>{inside}</math>").text == text


@pytest.mark.parametrize(
    "source", ["{" * 5000, r"\bar" * 5000, "$" + r"a\over " * 200 + "$", "<i>" * 500 + "</i>" * 500]
)
def test_deep_nesting_is_refused(source):
    with pytest.raises(Unreadable, match="nested_too_deep"):
        read_tex(source, "bibtex")


TOKENS = [*"{}$^_~\\ 1x%", r"\frac", r"\sqrt", r"\'", r"\it", r"\over", r"\(", r"\)", r"\left", "<i>", "</i>"]


@given(
    st.lists(st.sampled_from(TOKENS), max_size=30).map("".join),
    st.sampled_from(["math", "formulas", "prose", "bibtex"]),
)
def test_any_tex_gives_tidy_text_with_valid_runs_and_all_its_digits(source, use):
    styled = read_tex(source, use)
    assert tidy(styled.text) == styled.text
    assert all(0 <= run.start < run.end <= len(styled.text) for run in styled.runs)
    assert sum(map(styled.text.count, "1¹₁")) == source.count("1")

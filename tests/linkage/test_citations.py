import pytest

from scibrief.formats.fulltext.records import Work
from scibrief.linkage.citations.matching import Candidate, choose, paper_keys, reference_keys, strength

TITLE = "β-Zinc oxidization in symmetric cells of male mice: a study of nitrate"
PAPER = Work(doi="10.5555/Zinc", title=TITLE, year=2020, surnames=("van der Müller", "Okafor"))


def resolves(paper=PAPER, **reference):
    cited = Work(**{"year": 2020, "surnames": ("Muller",)} | reference)
    return bool(reference_keys(cited) & paper_keys(paper)) and strength(cited, paper) > 0


@pytest.mark.parametrize(
    "reference",
    [
        {"doi": "10.5555/ZINC", "title": "Garbled", "surnames": ("Other",)},
        {"title": TITLE.upper() + ".", "year": None, "surnames": ()},
        {"title": TITLE, "doi": "10.5555/Zi", "year": 2019},
        {"title": TITLE.replace("β-", "beta ").replace("symmetric", "sym- metric")},
        {"title": TITLE.replace("oxidization", "oxidisation")},
        {"title": TITLE.replace("symmetric", "symetric")},
        {"title": TITLE.replace("a study", "study")},
        {"title": TITLE.partition(":")[0]},
        {"title": f"{TITLE}. In Proceedings"},
        {"printed": f"A. Müller, B. Okafor (2020) {TITLE}. Metals 3, 1-9.", "surnames": (), "year": None},
        {"printed": f"Müller A., Okafor B., {TITLE}, Metals, 3, (2020)", "surnames": ()},
        {"printed": f"Müller, A.: {TITLE}. Metals 3 (2020)", "surnames": ()},
    ],
)
def test_a_paper_is_found_however_it_is_typed(reference):
    assert resolves(**reference)


@pytest.mark.parametrize(
    "reference",
    [
        *({"title": TITLE.replace(*change)} for change in [("mice", "rats"), ("male", "female"), ("β", "α")]),
        *({"title": TITLE.replace(*change)} for change in [("symm", "asymm"), ("nitrate", "nitrite")]),
        *({"title": title} for title in [f"Erratum: {TITLE}", f"{TITLE}. Part II", f"{TITLE}: reply", ""]),
        {"title": TITLE, "doi": "10.5555/preprint"},
        {"title": TITLE, "surnames": ("Other",)},
        {"title": TITLE, "surnames": (), "year": 1990},
        {"printed": f"Müller A (2020) {TITLE}. Part II. Metals 4.", "surnames": ()},
        {"printed": f"Müller A (2020) Erratum: {TITLE}. Metals 4.", "surnames": ()},
        {"printed": f"Other C (2020) Comment on “{TITLE}”. Metals 4.", "surnames": ()},
    ],
)
def test_another_paper_is_not_taken_for_it(reference):
    assert not resolves(**reference)


def test_a_common_title_needs_its_author_and_year():
    editorial = Work(title="Editorial", year=2020, surnames=("Muller",))
    assert resolves(editorial, title="Editorial")
    assert not resolves(editorial, title="Editorial", year=2015)
    assert not resolves(editorial, title="Editorial", surnames=())


def test_equal_papers_are_ambiguous_unless_they_are_copies():
    assert choose([Candidate(30, 2, "a"), Candidate(30, 1, "b")]) == ("ambiguous", None)
    assert choose([Candidate(30, 2, "a"), Candidate(30, 1, "a"), Candidate(20, 0, "b")]) == ("by_title", 1)

import json
from collections import Counter

import pytest
from tests.catalogues import article, write_catalogue
from tests.sheets import read_csv, save_csv, save_xlsx

from scibrief.metrics.study.scores import CRITERIA

WORTH = {"People": 4, "Bold": 4.5, "Terse": 2}  # by a summary's first word


@pytest.fixture
def make(scibrief, tmp_path):
    records = [article(number, summary=f"People wrote {number} β-films") for number in range(14)]
    catalogue = write_catalogue(tmp_path / "in.jsonl", [*records, "{broken"])
    bold = write_catalogue(
        tmp_path / "first.jsonl", [{"doi": f"10.5555/a.{n}", "summary": f"Bold film {n}."} for n in range(13)]
    )
    terse = save_csv(tmp_path / "t.csv", [{"id": f"a{n}", "summary": f"Terse {n}."} for n in range(14)], ";")
    systems = ["--system", "authors", "--system", bold, "--system", f"second={terse}"]
    return lambda name, *more: scibrief("study", "make", catalogue, *systems, "-o", tmp_path / name, *more)


@pytest.fixture
def study(make, tmp_path):
    make("study", "--csv")
    return tmp_path / "study"


def filled(study, judge):
    rows = read_csv(study / f"judge-{judge}.csv")
    return [row | dict.fromkeys(CRITERIA, WORTH[row["summary"].split()[0]]) for row in rows]


def scores(study):
    return json.loads((study / "scores.json").read_text())


def test_sheets_are_blind_balanced_and_repeatable(make, study, tmp_path):
    status, _, messages = make("again", "--csv")
    assert status == 0
    assert "1 without a summary by first, 1 unreadable" in messages
    assert "has 12 articles, not 42" in messages
    for judge in (1, 2, 3):
        text = (study / f"judge-{judge}.csv").read_text()
        assert not any(name in text for name in ("authors", "first", "second"))
        assert text == (tmp_path / "again" / f"judge-{judge}.csv").read_text()
        rows = read_csv(study / f"judge-{judge}.csv")
        assert len({row["title"] for row in rows}) == 12
        assert Counter(row["summary"].split()[0] for row in rows) == dict.fromkeys(WORTH, 4)
        assert all(row["summary"].endswith(".") and row["title"].split()[1] in row["summary"] for row in rows)


def test_a_table_without_summaries_is_no_system(make, tmp_path):
    status, _, messages = make("study", "--system", save_csv(tmp_path / "x.csv", [{"id": 1, "text": "A."}]))
    assert (status, "x.csv: no column 'summary'. Columns found: 'id', 'text'" in messages) == (1, True)


def test_a_study_is_never_made_over_another(make, study):
    status, _, messages = make("study")
    assert (status, "may hold judges' work" in messages) == (2, True)


def test_sheets_are_scored_however_they_were_saved(scibrief, make, tmp_path):
    make("small", "--csv", "--articles", "6")
    study = tmp_path / "small"
    first, second, third = (filled(study, judge) for judge in (1, 2, 3))
    save_xlsx(study / "judge-1 done.xlsx", first[::-1])
    commas = [
        {name: str(cell).replace("4.5", "4,5") for name, cell in reversed(row.items())} for row in second
    ]
    save_csv(study / "judge-2.csv", [row | {"notes": "Жаль"} for row in commas], ";", "cp1251")
    save_csv(study / "judge-3.csv", sorted(third, key=lambda row: row["title"]), "\t", "utf-16")

    status, table, _ = scibrief("study", "score", study)

    assert status == 0
    assert table.splitlines()[1].split() == ["authors", "4.00", "4.00", "4.00", "4.00"]
    found = scores(study)
    means = {name: row["overall"]["mean"] for name, row in (found["systems"] | found["judges"]).items()}
    assert means == {"authors": 4, "first": 4.5, "second": 2, "judge-1": 3.5, "judge-2": 3.5, "judge-3": 3.5}
    assert [one["p_value"] for one in found["comparisons"]] == pytest.approx([2 / 2**6] * 12)


def test_each_bad_rating_is_named_and_the_rest_are_scored(scibrief, study):
    rows = filled(study, 1)
    rows[0]["overall"], rows[1]["relevance"], rows[2]["overall"], rows[3]["overall"] = "", 6, "nan", -1
    gone = rows.pop()
    sheet = save_csv(study / "judge-1.csv", [*rows, rows[4] | {"overall": 0}])
    save_csv(study / "judge-2.csv", filled(study, 2))

    status, _, messages = scibrief("study", "score", study)

    assert status == 1
    assert [line.strip() for line in messages.splitlines()[1:]] == [
        f"{sheet}, row 2: overall is missing",
        f"{sheet}, row 3: relevance is '6', not a number from 0 to 5",
        f"{sheet}, row 4: overall is 'nan', not a number from 0 to 5",
        f"{sheet}, row 5: overall is '-1', not a number from 0 to 5",
        f"{sheet}, row 6; {sheet}, row 13: these give one summary different ratings for overall",
        f"{sheet}: item {gone['item']} is gone; it was in row 13",
        "judge-3: no sheet has any of this judge's ratings",
    ]
    assert {rating["article"] for rating in scores(study)["ratings"]} < {f"a{n}" for n in range(14)}
    assert len(scores(study)["ratings"]) == 2 * 12 * 4 - 5 - 4


def test_the_sheets_of_another_study_are_not_scored(scibrief, make, study, tmp_path):
    make("other", "--seed", "1")
    status, _, messages = scibrief(
        "study", "score", tmp_path / "other", save_csv(study / "x.csv", filled(study, 1))
    )
    assert (status, "x.csv: none of its items belongs to this study" in messages) == (1, True)
    assert not (tmp_path / "other" / "scores.json").exists()

import itertools
import json

import pytest
from tests.catalogues import article, read_lines, write_catalogue
from tests.sheets import read_csv, save_csv, save_xlsx

from scibrief.formats.inputs import ReadOptions, expand_inputs, read_all
from scibrief.stages.resumable.location import Location
from scibrief.stages.summarize.output import Output
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.method import Draft, Method, SummarySettings

OURS = "Thick TiO2 films split water."


class Desk:
    """A catalogue of five articles, its output, and an editor."""

    def __init__(self, folder, name, scibrief, summarize):
        self.folder, self.out, self._scibrief, self._summarize = folder, folder / name, scibrief, summarize
        self._numbers = itertools.count()
        self.summarize()

    def summarize(self, records=None, **options):
        write_catalogue(self.folder / "in.jsonl", records or map(article, range(5)))
        return self.run_again(**options)

    def run_again(self, **options):
        return self._summarize(self.folder / "in.jsonl", self.out, **options)

    def sheet(self, *options):
        path = self.folder / f"sheet-{next(self._numbers)}.csv"
        assert self._scibrief("review", "make", self.out, "-o", path, *options)[0] == 0
        return read_csv(path)

    def apply(self, *sheets):
        paths = [save_csv(self.folder / f"filled-{next(self._numbers)}.csv", rows) for rows in sheets]
        status, _, messages = self._scibrief("review", "apply", self.out, *paths)
        return status, messages

    def edit(self, text=OURS):
        """Gives the filled sheet, on which the second article has a new blurb."""
        rows = [row | {"blurb": text} for row in self.sheet("--all") if row["article"] == "10.5555/A.1"]
        assert self.apply(rows)[0] == 0
        return rows

    def blurbs(self):
        return list(Output(str(self.out)).blurbs())

    def edited(self):
        return {blurb.id: blurb.summary for blurb in self.blurbs() if blurb.status == "edited"}


@pytest.fixture
def desk(request, tmp_path, scibrief, summarize):
    return Desk(tmp_path, getattr(request, "param", "out.jsonl"), scibrief, summarize)


def test_the_worst_come_first_with_the_abstract_the_reason_and_the_rejected_candidate(desk):
    class Inventing(Method):
        def draft(self, articles):
            return [Draft(["Thin films: ZnO splits water under blue light."]) for _ in articles]

    desk.summarize([*map(article, range(4)), article(4, abstract=""), "{broken"], overwrite=True)
    records = list(read_all(expand_inputs([str(desk.folder / "in.jsonl")]), ReadOptions()))
    [fallback] = Summarizer(Inventing(SummarySettings()), SummarySettings(), "", "").summarize(records[:1])
    rows = read_lines(desk.out)
    rows[0] |= {name: getattr(fallback, name) for name in ("status", "reason", "detail")}
    rows[2] |= {"flags": ["dropped_negation"]}
    rows[3] |= {"status": "failed", "reason": "model_error", "summary": ""}
    write_catalogue(desk.out, rows)

    sheet = desk.sheet()

    assert [(row["article"][-1], row["reason"].partition(":")[0]) for row in sheet] == [
        ("3", "model_error"),
        ("2", "dropped_negation"),
        ("0", "unsupported_name"),
        ("4", "missing_abstract"),
    ]
    assert sheet[2]["abstract"] == article(0)["abstract"]
    assert sheet[2]["reason"].endswith('(the article lacks "ZnO").')
    assert sheet[2]["rejected"] == "Thin films: ZnO splits water under blue light."
    assert desk.sheet("--limit", "2") == sheet[:2]


@pytest.mark.parametrize("desk", ["out.jsonl", "out.csv", "out"], indirect=True)
def test_edits_go_into_the_output_and_outlive_every_kind_of_run(desk, scibrief):
    before, rows = desk.blurbs(), desk.sheet("--all")
    rows[1]["blurb"], rows[3]["accept"] = OURS, "Yes"
    status, _, messages = scibrief("review", "apply", desk.out, save_xlsx(desk.folder / "a.xlsx", rows[::-1]))

    assert (status, "1 edited, 1 accepted, 0 applied before, 3 left alone" in messages) == (0, True)
    expected = {"a1": OURS, "a3": before[3].summary}
    assert (desk.edited(), desk.blurbs()[::2]) == (expected, before[::2])
    again = desk.run_again()
    assert (again.already_finished, again.report.statuses["edited"]) == (True, 2)
    other_model = {"settings": SummarySettings(sentences=1)}
    for options in [{"update": True}, {"update": True, **other_model}, {"overwrite": True, **other_model}]:
        assert desk.summarize(**options).report.statuses["edited"] == 2
        assert desk.edited() == expected
    desk.summarize([article(0)], update=True, overwrite=True)
    desk.summarize([article(1, id="renamed")], update=True)
    assert desk.edited() == {"renamed": OURS}


def test_an_edit_of_a_changed_article_goes_back_to_the_editor(desk):
    desk.edit()
    changed = [article(0), article(1, title="Corrected")]
    for _ in range(2):
        assert desk.summarize(changed, update=True).report.flags == {"edit_outdated": 1}
    assert desk.edited() == {}
    [row] = desk.sheet()
    assert row["reason"].endswith(f"The editor wrote: {OURS}")
    desk.apply([row | {"blurb": "Films split water."}])
    assert (desk.edited(), desk.blurbs()[-1].flags) == ({"a1": "Films split water."}, ())


def test_an_article_with_the_same_id_takes_neither_the_edit_nor_a_flag(desk):
    desk.summarize([article(number, id="twin", doi=None) for number in range(2)], overwrite=True)
    rows = desk.sheet("--all")
    desk.apply([rows[0] | {"blurb": OURS}, rows[1]])
    assert [(blurb.status, blurb.flags) for blurb in desk.blurbs()] == [("edited", ()), ("ok", ())]


def test_an_old_sheet_is_no_edit_after_a_change_of_model(desk):
    rows = desk.sheet("--all")
    desk.summarize(update=True, settings=SummarySettings(sentences=1))
    assert (desk.apply(rows)[0], desk.edited()) == (0, {})


def test_applying_again_changes_nothing_and_undoes_no_later_edit(desk):
    first, edits = desk.edit(), desk.folder / "out.jsonl.edits.jsonl"
    before = desk.out.read_bytes(), edits.read_bytes()
    assert "1 applied before" in desk.apply(first)[1]
    assert (desk.out.read_bytes(), edits.read_bytes()) == before
    desk.edit("Films split water.")
    assert "since replaced" in desk.apply(first)[1]
    assert desk.edited() == {"a1": "Films split water."}
    assert (
        f"replaces 'Films split water.' of {desk.folder}" in desk.apply([first[0] | {"blurb": "A third."}])[1]
    )
    [stored] = read_lines(edits)
    assert [earlier["summary"] for earlier in stored["replaced"]] == [OURS, "Films split water."]


def test_bad_rows_are_named_and_hold_up_no_others(desk):
    rows = desk.sheet("--all")
    changes = [
        {"blurb": rows[4]["blurb"]},
        {"blurb": "ZnO films."},
        {"blurb": OURS, "item": ""},
        {"blurb": "Mine."},
    ]
    ours = [row | change for row, change in zip(rows, changes, strict=False)]
    status, messages = desk.apply(ours, [rows[3] | {"blurb": "Theirs."}])
    assert (status, desk.edited()) == (1, {"a1": "ZnO films."})
    for part in [
        "row 2: this is another article's blurb",
        "row 3: applied, though the article lacks 'ZnO'",
        "row 4: item '' is on no sheet",
        "row 2: these give one article different blurbs",
    ]:
        assert part in messages


@pytest.mark.parametrize("moves", range(4))
def test_a_crash_at_any_step_of_applying_loses_nothing(desk, monkeypatch, moves):
    rows, move_to, done = desk.sheet("--all"), Location.move_to, itertools.count()
    rows[1]["blurb"] = OURS

    def dying(draft, target):
        if next(done) == moves:
            raise OSError("the disk is gone")
        move_to(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Location, "move_to", dying)
        assert "the disk is gone" in desk.apply(rows)[1]
    assert len(desk.blurbs()) == 5
    assert (desk.apply(rows)[0], desk.edited()) == (0, {"a1": OURS})
    assert desk.run_again().already_finished


def test_an_edit_made_while_an_update_is_half_finished_is_in_its_result(desk):
    desk.summarize(map(article, range(13)), update=True, interrupt_after=1)
    desk.edit()
    assert desk.run_again(update=True).report.resumed == 4
    assert desk.edited() == {"a1": OURS}


def test_the_stored_edits_are_a_catalogue_with_references(desk):
    desk.edit()
    [record] = read_all(expand_inputs([f"{desk.out}.edits.jsonl"]), ReadOptions())
    assert (record.doi, record.abstract) == ("10.5555/A.1", article(1)["abstract"])
    assert record.reference_summaries == (OURS,)


@pytest.mark.parametrize(
    ("damage", "message"), [({"format_version": 2}, "upgrade"), ({"summary": 1}, "summary: ")]
)
def test_edits_that_cannot_be_read_are_never_written_over(desk, damage, message):
    rows, edits = desk.edit(), desk.folder / "out.jsonl.edits.jsonl"
    edits.write_text(damaged := json.dumps(read_lines(edits)[0] | damage))
    status, messages = desk.apply(rows)
    assert (status, f"{edits}, line 1" in messages, message in messages) == (1, True, True)
    assert edits.read_text() == damaged


def test_a_sheet_is_never_replaced_and_a_moved_catalogue_can_be_named(desk, scibrief):
    moved, sheet = (desk.folder / "in.jsonl").rename(desk.folder / "moved.jsonl"), desk.folder / "a.xlsx"
    command = ["review", "make", desk.out, "-o", sheet, "--all"]
    assert "Name the catalogue after OUT" in scibrief(*command)[2]
    assert scibrief(*command, moved)[0] == 0
    assert "may hold an editor's work" in scibrief(*command, moved)[2]
    assert "5 left alone" in scibrief("review", "apply", desk.out, sheet)[2]


def test_a_part_of_the_catalogue_gives_a_sheet_of_that_part(desk, scibrief):
    part = write_catalogue(desk.folder / "part.jsonl", map(article, [3, 9]))
    assert [row["article"] for row in desk.sheet("--all", "--limit", "1", part)] == ["10.5555/A.3"]
    write_catalogue(part, [article(9)])
    assert (
        "has none of the articles"
        in scibrief("review", "make", desk.out, part, "-o", desk.folder / "a.csv")[2]
    )


def test_a_study_leaves_out_what_an_editor_wrote(desk, scibrief):
    desk.edit()
    systems = ["--system", f"a={desk.out}", "--system", f"b={desk.out}"]
    assert scibrief("study", "make", desk.folder / "in.jsonl", *systems, "-o", desk.folder / "study")[0] == 0
    assert sorted(json.loads((desk.folder / "study/key.json").read_text())["articles"]) == [
        "a0",
        "a2",
        "a3",
        "a4",
    ]


def test_the_files_of_a_review_are_no_input_where_the_output_lies_among_the_inputs(desk, summarize):
    desk.edit()
    for sheet in desk.folder.glob("*.csv"):
        sheet.unlink()
    assert summarize(desk.folder, desk.out, update=True).report.records == 5

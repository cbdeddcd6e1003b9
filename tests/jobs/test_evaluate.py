import json
from functools import partial

import pytest

from scibrief import load_summarizer
from scibrief.stages.evaluate import job


@pytest.fixture
def evaluate(scibrief, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return partial(scibrief, "evaluate", "-o", "out")


@pytest.fixture
def without_ray(monkeypatch):
    monkeypatch.setattr(job, "ray_session", lambda *_, **__: pytest.fail("Ray was started"))


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_a_messy_file_is_scored_and_every_record_accounted_for(ray_cluster, evaluate, examples, tmp_path):
    extra = [{"id": "bare", "abstract": "Gold binds thiols."}, {"id": "empty", "summary": "Gold."}]
    lines = ['{"id": "cut', *map(json.dumps, [*extra, *read_lines(examples / "training.jsonl")])]
    (tmp_path / "in.jsonl").write_text("\n".join(lines[3:5] + lines[:3] + lines[5:]))
    (tmp_path / "out" / ".evaluate" / "results").mkdir(parents=True)
    (tmp_path / "out" / ".evaluate" / "results" / f"{0:012}-{40:012}.parquet").write_text("of a killed run")
    (tmp_path / "out" / "report.json").write_text('{"format_version": 1, "task": "blurbs"}')

    status, printed, _ = evaluate("in.jsonl", "--model", "lead-2", "--model", "lead-2", "--workers", 2)

    assert status == 0
    assert "Scored 40 of 43 records; left out: 1 broken_json, 1 missing_reference, 1 missing_abs" in printed
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"report.html", "report.json", "scores.jsonl"}
    report = json.loads((tmp_path / "out" / "report.json").read_bytes())
    rows = read_lines(tmp_path / "out" / "scores.jsonl")
    assert report["format_version"] == 1
    assert [row["source"]["position"] for row in rows] == list(range(1, 44))
    model, lead, _, oracle, _ = report["systems"]
    assert model["model_version"] == load_summarizer("lead-2").version
    assert model["speed"]["articles_per_second"] > 0
    assert model["scores"]["rouge_1"] == lead["scores"]["rouge_1"]
    scores = [row["systems"][oracle["name"]]["scores"]["rouge_1"] for row in rows if not row["excluded"]]
    assert oracle["scores"]["rouge_1"]["mean"] == pytest.approx(sum(scores) / 40)


def test_a_regression_exits_1_after_writing_the_report(ray_cluster, evaluate, examples, tiny_bart, tmp_path):
    file = examples / "training.jsonl"
    options = ["--guard", "off", "--beams", 1, "--words", 10, "--precision", "fp32", "--no-titles"]

    status, _, errors = evaluate(file, "--model", tiny_bart, "--baseline", "lead-2", "--workers", 1, *options)

    assert status == 1
    assert "is worse than lead-2: ROUGE-1 -" in errors
    assert "Significantly worse than lead-2" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (
        json.loads((tmp_path / "out" / "report.json").read_bytes())["settings"]["blurbs"]["titles"] is False
    )
    rows = read_lines(tmp_path / "out" / "scores.jsonl")
    assert all(row["systems"]["Title"]["scores"]["words"] for row in rows)


def test_no_references_at_all(ray_cluster, evaluate, examples, tmp_path):
    status, _, errors = evaluate(examples / "catalogue.jsonl", "--model", "lead-2")
    assert status == 1
    assert "no record has both an abstract and a reference" in errors
    assert "--column summary=NAME" in errors
    assert not (tmp_path / "out" / "report.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "lead-3"], "lead-3"),
        (["--model", "lead-2", "--baseline", "./missing"], "missing"),
        (["--model", "lead-2", "--baseline", "lead-2"], "name a model to compare"),
        (["--model", "Title"], "is in every report"),
        (["--model", "lead-2", "--words", 0], "words"),
        (["--model", "lead-2", "missing.jsonl"], "missing.jsonl"),
    ],
)
def test_a_wrong_call_fails_before_ray_starts(without_ray, evaluate, examples, tmp_path, arguments, message):
    status, _, errors = evaluate(examples / "training.jsonl", *arguments)
    assert status == 2
    assert message in errors
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("out", "notes", "out is a file"),
        ("out/scores.jsonl", "mine", "is not from an evaluation"),
        ("out/report.json", '{"format_version": 1}', "is not from an evaluation"),
        ("out/report.json", '{"format_version": 2, "task": "blurbs"}', "upgrade scibrief"),
    ],
)
def test_other_files_are_not_overwritten(without_ray, evaluate, examples, tmp_path, name, content, message):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content)
    status, _, errors = evaluate(examples / "training.jsonl", "--model", "lead-2")
    assert status != 0
    assert message in errors
    assert (tmp_path / name).read_text() == content

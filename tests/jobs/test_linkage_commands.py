import csv
import json
import shutil
import subprocess
import sys

import psutil
import pytest
from tests.catalogues import read_lines
from tests.papers import gold_is_first, paper, save_tiny_bert, write_papers
from tests.processes import is_alive, users_environment, wait_until

from scibrief import ScibriefError, load_linker

TEST_PAPERS = [paper(20), paper(21)]


def settings(folder, *others):
    data = {
        "train": write_papers(folder / "train.jsonl", map(paper, range(8))),
        "test": write_papers(folder / "test.jsonl", TEST_PAPERS),
    }
    values = [f"data={json.dumps(data)}", "search.folds=2", *others]
    return ["-o", str(folder / "sweep"), *(part for value in values for part in ("--set", value))]


def agrees_with_its_report(linker, folder):
    """The folder, loaded afresh, answers on the test papers as the sweep said."""
    links = linker.link(TEST_PAPERS)
    golds = [citance.gold_sentence_ids for one in TEST_PAPERS for citance in one.citances]
    right = sum(gold[0] in link.sentence_ids for link, gold in zip(links, golds, strict=True))
    counts = json.loads((folder / "report.json").read_text())["test"]["systems"][0]["counts_by_paper"]
    reported = [*map(sum, zip(*counts.values(), strict=True))]
    return reported == [right, sum(len(link.sentences) for link in links), 12] and right >= 10


@pytest.mark.slow
def test_a_nudt_sweep_survives_kill_9_and_writes_a_working_linker(scibrief, ray_cluster, tmp_path):
    small = "{kind: nudt, vectors: {width: 8}, topics: {count: 4}, forests: {pool: 3, trees: 3}}"
    space = "{forests: [2, 3], threshold: [1, 2, 3], bm25_top: [0, 1, 3], padding: [0, 2]}"
    arguments = ["sweep", "nudt", *settings(tmp_path, f"linker={small}", f"search.space={space}")]
    folder = tmp_path / "sweep"

    def stored():
        return {path: path.stat().st_mtime_ns for path in folder.glob("cache/**/[!.]*") if path.is_file()}

    command = [sys.executable, "-m", "scibrief_jobs", *arguments]
    with subprocess.Popen(command, env=users_environment(), stderr=subprocess.PIPE, text=True) as driver:
        try:
            wait_until(
                lambda: any(folder.glob("cache/trials-*/*.json")) or driver.poll() is not None,
                "a trial ends",
                600,
            )
            assert driver.poll() is None, driver.stderr.read()
            family = psutil.Process(driver.pid).children(recursive=True)
        finally:
            driver.kill()
    wait_until(lambda: not any(map(is_alive, family)), "Ray's processes have ended", 90)
    before = stored()
    assert not (folder / "report.json").exists()

    status, table, messages = scibrief(*arguments)
    assert status == 0, messages
    assert before.items() <= stored().items()
    assert "BM25, top two" in table
    with (folder / "trials.csv").open() as file:
        trials = list(csv.DictReader(file))
    manifest = json.loads((folder / "linker" / "linker.json").read_text())
    assert len(trials) == 5 * 3 * 2
    assert float(trials[0]["f1"]) == max(float(trial["f1"]) for trial in trials) > float(trials[-1]["f1"])
    assert all(trials[0][name] == str(value) for name, value in manifest["selected"].items())
    assert manifest["trained_on"] == [f"paper-{number}" for number in range(8)]
    assert (folder / "heatmap.png").read_bytes().startswith(b"\x89PNG")
    assert agrees_with_its_report(load_linker(folder / "linker"), folder)

    status, _, messages = scibrief(*arguments, "--set", "search.trials=2")
    assert (status, "add --overwrite" in messages) == (2, True)

    (folder / "linker" / "forests.skops").write_bytes(b"damaged")
    with pytest.raises(ScibriefError, match=r"forests\.skops is damaged"):
        load_linker(folder / "linker")
    (folder / "linker" / "linker.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(ScibriefError, match="upgrade scibrief"):
        load_linker(folder / "linker")


def test_a_ranker_is_trained_on_a_users_papers(scibrief, ray_cluster, tmp_path):
    (tmp_path / "bert").mkdir()
    encoder = {"name": str(save_tiny_bert(tmp_path / "bert"))}
    linker = {"kind": "ranker", "sentence_encoder": encoder, "cross_encoder": encoder, "candidates": 8}
    others = [f"linker={json.dumps(linker)}", "search.space={regularization: [1, 1000], threshold: 0.3}"]
    status, table, messages = scibrief(
        "sweep", "default", *settings(tmp_path, *others, "search.select_on=test")
    )
    assert status == 0, messages
    assert "on which it was selected" in table
    assert "Selected on the test papers" in (tmp_path / "sweep" / "report.html").read_text()

    trained = load_linker(shutil.move(tmp_path / "sweep" / "linker", tmp_path / "moved"))
    assert agrees_with_its_report(trained, tmp_path / "sweep")
    assert gold_is_first([paper(30)], trained.link([paper(30)])) > 0.8
    assert trained.facets_of_gold(paper(30)) == [citance.gold_facets for citance in paper(30).citances]


@pytest.mark.parametrize(
    ("override", "status", "message"),
    [
        ("data.train={inputs: examples:paper.json, without: [typo]}", 2, "no paper has the id 'typo'"),
        ("data.train=examples:paper.json", 1, "5 folds need as many labelled papers"),
    ],
)
def test_a_sweep_refuses_unfit_data_before_it_writes(scibrief, tmp_path, override, status, message):
    outcome = scibrief(
        "sweep",
        "default",
        "-o",
        tmp_path / "sweep",
        "--set",
        override.replace("examples:paper.json", "'examples:paper.json'"),
    )
    assert (outcome[0], message in outcome[2]) == (status, True), outcome
    assert not (tmp_path / "sweep").exists()


def test_link_fails_when_too_many_links_do_but_writes_them_all(scibrief, ray_cluster, tmp_path):
    source = write_papers(tmp_path / "in.jsonl", [paper(1), "[]"])
    arguments = ["link", source, "-o", tmp_path / "out.jsonl", "--linker", "bm25"]
    status, _, messages = scibrief(*arguments)
    assert status == 1
    assert f"the first failure is at {source}:2: not_an_object" in messages
    assert len(read_lines(tmp_path / "out.jsonl")) == 7
    assert scibrief(*arguments, "--max-failed", "0.5")[0] == 0


def test_evaluate_scores_linkers(scibrief, ray_cluster, tmp_path):
    source = write_papers(tmp_path / "in.jsonl", [paper(1), paper(2), "{"])
    status, table, messages = scibrief("evaluate", source, "-o", tmp_path / "report", "--linker", "bm25")
    assert status == 0, messages
    assert "bm25  0.500  1.000  0.667" in table
    assert "Papers left out: 1 broken_json" in table
    report = json.loads((tmp_path / "report" / "report.json").read_text())
    assert (report["format_version"], report["task"]) == (1, "links")
    assert report["systems"][0]["facets_given_sentences"] == report["always_method"]
    assert len(read_lines(tmp_path / "report" / "scores.jsonl")) == 12
    assert "Digests (Task 2)" in (tmp_path / "report" / "report.html").read_text()
    assert scibrief("evaluate", source, "-o", tmp_path / "x", "--linker", "bm25", "--model", "lead-2")[0] == 2

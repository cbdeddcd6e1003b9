import json

import pytest

from scibrief.errors import ScibriefError
from scibrief.formats.ingested.splits import SplitSettings
from scibrief.formats.inputs import ReadOptions
from scibrief.stages.ingest.job import ingest
from scibrief.stages.train.data import fetch_shard, list_sources, prepare_data, training_articles
from scibrief.training.config_file import load_config
from scibrief.training.task import Example

pytestmark = pytest.mark.usefixtures("ray_cluster")


def prepare(*sources, overrides=()):
    class NumberingTask:
        """A pair's only source token is its article's number."""

        def encode(self, article):
            return [
                Example([int(article.id)], list(summary.encode())) for summary in article.reference_summaries
            ]

    config = load_config("tiny-bart", [f"data={json.dumps(sources, default=str)}", *overrides])
    return prepare_data(list_sources(config), NumberingTask(), config)


def numbers(data, index):
    return sorted(pair.source_ids[0] for pair in fetch_shard(data.pairs, index["key"].tolist()).values())


def write(path, ids, summary="It glows.", extra=""):
    rows = [
        {"id": str(n), "title": f"Film {n}", "abstract": f"Film {n} glows.", "summary": summary} for n in ids
    ]
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows) + extra)
    return path


def test_fractions_hold_out_what_ingest_does_and_an_ingested_folder_keeps_its_splits(tmp_path):
    source = write(tmp_path / "in.jsonl", range(100))
    rule = {"validation": 0.2, "test": 0.3, "seed": 7}
    manifest = ingest(
        [str(source)],
        str(tmp_path / "ingested"),
        options=ReadOptions(),
        split_rule=SplitSettings(**rule),
        shard_mb=1,
    )

    direct = prepare({"inputs": source, **rule})
    ingested = prepare({"inputs": tmp_path / "ingested", "validation": 0.9, "test": 0})

    assert direct.counts == ingested.counts == manifest.splits
    assert min(direct.counts.values()) > 10
    assert direct.corpus.data_hash == ingested.corpus.data_hash
    config = load_config("tiny-bart", [f"data.0.inputs={tmp_path / 'ingested'}"])
    titles = {article.title for article in training_articles(list_sources(config))}
    assert titles == {f"Film {number}" for number in numbers(direct, direct.corpus.train)}


def test_each_source_has_its_own_splits_and_what_is_dropped_is_counted(tmp_path):
    lacking = json.dumps({"id": "98", "abstract": "No summary."})
    first = write(tmp_path / "first.jsonl", range(5), extra=f'{lacking}\n{{"id": "99", "abs\n')
    second = write(tmp_path / "second.jsonl", range(10, 16))

    data = prepare(
        {"inputs": first, "validation": 0, "test": 0},
        {"inputs": [second, first], "validation": 1, "test": 0},
        overrides=["validation.max_examples=4"],
    )

    assert data.counts == {"train": 5, "validation": 6, "empty": 1, "unreadable": 1}
    assert data.first_problem.startswith(f"{first}:7: ")
    assert numbers(data, data.corpus.train) == [0, 1, 2, 3, 4]
    assert len(data.corpus.validation) == 4


def test_the_overlap_limit_drops_training_pairs_and_no_others(tmp_path):
    # Of the abstract's three words, these have three and two.
    copied, reworded = "Film 0 1 2 glows.", "A film that glows."
    training = {"inputs": write(tmp_path / "a.jsonl", [0, 1], [copied, reworded]), "validation": 0, "test": 0}
    held_out = {"inputs": write(tmp_path / "b.jsonl", [2], copied), "validation": 1, "test": 0}

    data = prepare(training, held_out, overrides=["model.overlap_limit=1"])

    assert data.counts == {"train": 2, "overlapping": 2, "validation": 1}
    pairs = fetch_shard(data.pairs, data.corpus.train["key"].tolist()).values()
    assert {bytes(pair.target_ids).decode() for pair in pairs} == {reworded}
    with pytest.raises(ScibriefError, match=r"overlap_limit 0\.6 drops all 4"):
        prepare(training, overrides=["model.overlap_limit=0.6"])


def test_data_without_summaries_is_explained(tmp_path):
    with pytest.raises(ScibriefError, match="no pair to train on: 3 records lack an abstract or a summary"):
        prepare({"inputs": write(tmp_path / "in.jsonl", range(3), summary=None), "test": 0})

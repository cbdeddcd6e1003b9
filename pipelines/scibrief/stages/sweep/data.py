"""From the config's inputs to papers, and to their features on Ray Data."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa
import safetensors.numpy

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.inputs import expand_inputs
from scibrief.formats.papers.source import PaperFiles
from scibrief.linkage.document import Document
from scibrief.linkage.pairs import Featurizer, Pairs, pairs_of_paper
from scibrief.linkage.tuning.config import PaperSet, SweepConfig
from scibrief.linkage.tuning.labelled import LabelledPapers
from scibrief.model_info import ModelInfo
from scibrief.records import Paper
from scibrief.stages.link.tasks import (
    PAPERS_A_PAGE,
    Staged,
    run_papers,
    stage_papers,
    task_records,
)
from scibrief.stages.resources import Pool, enter_worker
from scibrief.stages.resumable.journal import ORDER, Journal
from scibrief.stages.resumable.location import Location
from scibrief.training.config_file import locate_input

log = logging.getLogger(__name__)


def open_set(papers: PaperSet) -> PaperFiles:
    return PaperFiles(expand_inputs([*map(locate_input, papers.inputs)]))


def read_set(papers: PaperSet, name: str) -> Iterator[Paper]:
    """A mistyped id is refused: in `without` it would let a paper leak into training."""
    unseen = {*papers.only, *papers.without}
    for record in open_set(papers).papers():
        unseen.discard(record.id)
        if record.id in papers.without or (papers.only and record.id not in papers.only):
            continue
        if isinstance(record, Paper):
            yield record
        else:
            log.warning("%s is left out: %.300s", record.source, record.detail)
    if unseen:
        raise UsageError(f"data.{name}: no paper has the id {min(unseen)!r}")


def read_labelled(config: SweepConfig) -> LabelledPapers:
    def labelled(papers: PaperSet, name: str) -> list[Paper]:
        found = [
            paper
            for paper in read_set(papers, name)
            if any(one.gold_sentence_ids and one.text.strip() for one in paper.citances)
        ]
        if not found:
            raise ScibriefError(f"data.{name}: no citance has both text and gold_sentence_ids")
        return found

    test = labelled(config.data.test, "test") if config.data.test else []
    test_ids = {paper.id for paper in test}
    train = [paper for paper in labelled(config.data.train, "train") if paper.id not in test_ids]
    return LabelledPapers(train, test, config.search.folds, config.seed)


def compute_pairs(
    data: LabelledPapers,
    load: Callable[[str], Featurizer],
    needs: ModelInfo,
    entry: Location,
    start_ray: Callable[[], None],
) -> Pairs:
    """Once for each paper. `load` is called with a device in each actor, and `entry` keeps the results."""
    journal = Journal(entry, PAPERS_A_PAGE)
    staged = Staged(len(data.papers), data.first_citances[-1])
    if journal.read_plan() is None:
        stage_papers([replace(paper, reference_summaries={}) for paper in data.papers], journal)
        journal.write_plan({})
    if journal.missing(range(staged.papers)):
        start_ray()
        run_papers("Features", journal, staged, needs, partial(_FeatureWork, load, needs.neural))
    parts = [Pairs.from_arrays(safetensors.numpy.load(row["pairs"])) for row in journal.results.rows()]
    return Pairs.joined(parts, data.first_citances[:-1])


class _FeatureWork:
    def __init__(self, load: Callable[[str], Featurizer], neural: bool, pool: Pool) -> None:
        self._featurize = load(enter_worker(pool, neural))

    def process(self, tasks: pa.Table) -> pa.Table:
        papers = [record for record in task_records(tasks) if isinstance(record, Paper)]
        pairs = [pairs_of_paper(paper, Document.of(paper), self._featurize) for paper in papers]
        return pa.table(
            {ORDER: tasks[ORDER], "pairs": [safetensors.numpy.save(one.to_arrays()) for one in pairs]}
        )

    def give_up(self, tasks: pa.Table) -> pa.Table:
        [paper] = task_records(tasks)
        raise ScibriefError(
            f"{paper.source}: a worker dies each time on this paper; leave it out with `without`"
        )

"""An evaluation of linkers, from input files to report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from pydantic import TypeAdapter

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.inputs import ReadOptions, expand_inputs
from scibrief.formats.papers.source import PaperFiles, require_papers
from scibrief.linkage.registry import describe_linker, trained_on
from scibrief.metrics.links.html import render_evaluation
from scibrief.metrics.links.report import FORMAT_VERSION, Report, Run, build_report, citance_rows
from scibrief.metrics.links.scoring import Answers, Rule
from scibrief.model_info import ModelInfo
from scibrief.records import Link, Paper
from scibrief.stages.cluster import ray_session
from scibrief.stages.evaluate.output import ReportFolder
from scibrief.stages.link.tasks import PAPERS_A_PAGE, Extras, link_missing, results, stage_papers
from scibrief.stages.resumable.journal import Journal
from scibrief.stages.sharing import warn_of_local_paths

_LINKS = TypeAdapter(list[Link])


def evaluate_linkers(
    inputs: Sequence[str],
    output: ReportFolder,
    linkers: Sequence[str],
    *,
    read_options: ReadOptions,
    rule: Rule = "every-citance",
    baseline: str | None = None,
    workers: int | None = None,
    address: str | None = None,
) -> Report:
    """Write the report, and return it. A regression is a finding in it, not an exception."""
    names = list(dict.fromkeys([*linkers, *([baseline] if baseline else [])]))
    if names == [baseline]:
        raise UsageError(f"{baseline} is the baseline: name another linker to compare with it")
    described = [describe_linker(name) for name in names]
    papers, excluded = _labelled_papers(inputs, read_options, str(output.page.sibling("")))
    with output.claim():
        with ray_session(address, log_file=output.log_file):
            warn_of_local_paths(str(output.page.sibling("")), [], names)
            journal = Journal(output.scratch, PAPERS_A_PAGE)
            runs = [_run(linker, papers, journal, workers) for linker in described]
        report = build_report(papers, runs, rule, baseline, excluded)
        page = render_evaluation(report, papers, runs)
        output.write_files(asdict(report), FORMAT_VERSION, page, citance_rows(papers, runs))
    return report


def _labelled_papers(
    inputs: Sequence[str], options: ReadOptions, output: str
) -> tuple[list[Paper], Counter[str]]:
    source = PaperFiles(expand_inputs(inputs, output=output), options)
    require_papers(source)
    papers, excluded = [], Counter[str]()
    for record in source.papers():
        if not isinstance(record, Paper):
            excluded[record.reason] += 1
        elif any(citance.gold_sentence_ids for citance in record.citances):
            papers.append(record)
        else:
            excluded["no_gold_sentences"] += 1
    if not papers:
        raise ScibriefError(f"{inputs[0]}: no citance has gold_sentence_ids to score against")
    return papers, excluded


def _run(linker: ModelInfo, papers: Sequence[Paper], journal: Journal, workers: int | None) -> Run:
    journal.discard()
    try:
        staged = stage_papers(papers, journal)
        journal.write_plan({})
        link_missing(journal, staged, linker, Extras(digest=True, facets_of_gold=True), workers)
        answers = [
            Answers(
                _LINKS.validate_python(result["links"]),
                result.get("facets_of_gold", [()] * len(result["links"])),
                result["digest"]["summary"],
            )
            for result in results(journal, staged)
        ]
    finally:
        journal.discard()
    seen = trained_on(linker.name).intersection(paper.id for paper in papers)
    return Run(linker.name, answers, linker.version, len(seen))

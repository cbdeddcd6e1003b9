"""An evaluation from input files to report."""

from collections.abc import Sequence
from operator import itemgetter

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.inputs import InputFile, ReadOptions, expand_inputs, require_readable
from scibrief.formats.tables import table_to_records
from scibrief.metrics.blurbs.report import Corpus, Entry, Report, build_report
from scibrief.metrics.blurbs.scoring import YARDSTICKS, find_exclusion
from scibrief.metrics.blurbs.terminal import format_counts
from scibrief.records import Article, BrokenRecord
from scibrief.stages.cluster import ray_session
from scibrief.stages.evaluate.output import ReportFolder
from scibrief.stages.evaluate.scoring import Scoring
from scibrief.stages.reading import read_dataset
from scibrief.stages.sharing import warn_of_local_paths
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model


def evaluate_models(
    inputs: Sequence[str],
    output: ReportFolder,
    models: Sequence[str],
    *,
    settings: SummarySettings,
    read_options: ReadOptions,
    baseline: str | None = None,
    titles: bool = True,
    workers: int | None = None,
    address: str | None = None,
) -> Report:
    """Write the report, and return it. A regression is a finding in it, not an exception."""
    described = {name: describe_model(name, settings) for name in _model_names(models, baseline)}
    files = expand_inputs(inputs)
    require_readable(files, read_options)
    with output.claim():
        with ray_session(address, log_file=output.log_file):
            warn_of_local_paths(str(output.page.sibling("")), inputs, described)
            corpus = _read_corpus(files, read_options)
            scoring = Scoring(corpus.scored_articles(), output.scratch, workers)
            runs = [scoring.run_model(name, model, settings, titles) for name, model in described.items()]
            runs += scoring.run_yardsticks()
        report = build_report(corpus, runs, settings.model_dump() | {"titles": titles}, baseline)
        output.write(report, corpus, runs)
    return report


def _model_names(models: Sequence[str], baseline: str | None) -> list[str]:
    names = list(dict.fromkeys(models if baseline is None else [*models, baseline]))
    if names == [baseline]:
        raise UsageError(f"{baseline} is the baseline: name a model to compare with it, with --model")
    for name in names:
        if name in YARDSTICKS:
            raise UsageError(
                f"the row {name!r} is in every report; for a folder of that name, write ./{name}"
            )
    return names


def _read_corpus(files: Sequence[InputFile], options: ReadOptions) -> Corpus:
    placed: list[tuple[tuple[int, int], Article | BrokenRecord]] = []
    for table in read_dataset(files, options).iter_batches(batch_size=None, batch_format="pyarrow"):
        places = zip(table["file_index"].to_pylist(), table["position"].to_pylist(), strict=True)
        placed += zip(places, table_to_records(table), strict=True)
    entries = [Entry(record, find_exclusion(record)) for _, record in sorted(placed, key=itemgetter(0))]
    corpus = Corpus([file.name for file in files], entries)
    if not corpus.scored_articles():
        where = files[0].name + (f" and {len(files) - 1} more" if files[1:] else "")
        raise ScibriefError(
            f"{where}: no record has both an abstract and a reference summary to score against "
            f"({format_counts(corpus.exclusions())}). References are read from `summary` or `target`; "
            "name another column with --column summary=NAME"
        )
    return corpus

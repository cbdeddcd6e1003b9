"""The report's main figures for a terminal or a CI log, as plain text."""

from collections.abc import Iterator, Mapping

from scibrief.metrics.blurbs.report import ROUGE_LABELS, Report, System
from scibrief.metrics.intervals import Estimate

_COLUMNS = {
    "rouge_1": "R-1",
    "rouge_2": "R-2",
    "rouge_l": "R-L",
    "rouge_su": "R-SU",
    "unguarded_rouge_1": "raw R-1",
    "words": "words",
    "copies_sentence": "copy%",
    "unsupported_names": "name%",
    "fallback": "fall%",
}


def format_table(report: Report) -> str:
    rows = [["", *_COLUMNS.values(), "per s"], *map(_row, report.systems)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in rows]
    lines.insert(1 + len(report.models), "-" * len(lines[0]))  # the yardsticks come below it
    return "\n".join(lines)


def notes(report: Report) -> Iterator[str]:
    """What the table does not show, and a reader of it must know."""
    data = report.data
    excluded = f"; left out: {format_counts(data.excluded)}" if data.excluded else ""
    yield f"Scored {data.scored:,} of {data.records:,} records{excluded}."
    if data.without_title:
        yield f"Articles without a title, which score zero in the Title row: {data.without_title:,}."
    if data.repeated:
        yield f"Repeated ids or DOIs, scored each time: {data.repeated:,}."
    for system in report.systems:
        if system.failures:
            yield f"Failed blurbs of {system.name}, which score zero: {format_counts(system.failures)}."
    if report.baseline and not report.regressions:
        yield f"No significant regression against {report.baseline}."


def problems(report: Report) -> Iterator[str]:
    """The findings that make the command fail."""
    for model in report.models:
        if sum(model.failures.values()) == report.data.scored:
            yield f"{model.name} failed on every article; scores.jsonl has the causes"
    for found in report.regressions:
        gap = found.difference
        yield (
            f"{found.model} is worse than {report.baseline}: {ROUGE_LABELS[found.measure]} {gap.mean:+.1f} "
            f"({gap.low:+.1f} to {gap.high:+.1f}, p = {gap.p_value:.3f})"
        )


def format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())


def _row(system: System) -> list[str]:
    cells = [_cell(system.scores[measure], margin=measure == "rouge_1") for measure in _COLUMNS]
    return [system.name, *cells, f"{system.speed.articles_per_second:,.1f}" if system.speed else "-"]


def _cell(score: Estimate | None, margin: bool) -> str:
    if score is None:
        return "-"
    return f"{score.mean:.1f} ±{(score.high - score.low) / 2:.1f}" if margin else f"{score.mean:.1f}"

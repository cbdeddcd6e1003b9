"""The report's main figures for a terminal or a CI log, as plain text."""

from collections.abc import Iterator

from scibrief.metrics.blurbs.terminal import format_counts
from scibrief.metrics.links.report import Report, System

_HEADER = ["", "1A P", "R", "F1", "macro", "1B P", "R", "F1", "macro", "sentences"]


def format_table(report: Report) -> str:
    rows = [_HEADER, *map(_row, report.systems)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def notes(report: Report) -> Iterator[str]:
    """What the table does not show, and a reader of it must know."""
    data = report.data
    unscored = f"; not scored: {data['unscored_citances']:,}" if data["unscored_citances"] else ""
    yield f"Papers: {data['papers']:,}. Citances scored: {data['citances']:,}{unscored}."
    if data["excluded_papers"]:
        yield f"Papers left out: {format_counts(data['excluded_papers'])}."
    for system in report.systems:
        if system.seen_papers:
            yield f"{system.name} was trained on {system.seen_papers:,} of these papers, so scores too well."
        if system.failed:
            yield f"Failed links of {system.name}, which score zero: {system.failed:,}."
    if report.baseline and not report.regressions:
        yield f"No significant regression against {report.baseline}."


def problems(report: Report) -> Iterator[str]:
    """The findings that make the command fail."""
    for system in report.systems:
        if system.failed == report.data["citances"]:
            yield f"{system.name} failed on every citance; scores.jsonl has the causes"
    for found in report.regressions:
        gap = found.difference
        yield (
            f"{found.first} is worse than {found.second}: 1A F1 {gap.mean:+.3f} "
            f"({gap.low:+.3f} to {gap.high:+.3f}, p = {gap.p_value:.3f})"
        )


def _row(system: System) -> list[str]:
    cells = [system.name]
    for task in (system.sentences, system.facets):
        if task is None:
            cells += ["-"] * 4
            continue
        precision, recall, f1 = task["micro"].values()
        margin = f"{f1.mean:.3f} ±{(f1.high - f1.low) / 2:.3f}"
        cells += [f"{precision.mean:.3f}", f"{recall.mean:.3f}", margin, f"{task['macro']['f1'].mean:.3f}"]
    return [*cells, f"{system.sentences_a_citance:.1f}"]

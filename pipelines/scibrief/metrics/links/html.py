"""report.html of an evaluation or a sweep, and a sweep's heat map."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scibrief.metrics.links.report import Report, Run
from scibrief.metrics.links.terminal import notes
from scibrief.metrics.page import COLOURS, inline_image, render_page, styled_figure
from scibrief.records import Paper

_EXAMPLES = 4


@dataclass(frozen=True, slots=True)
class HeatMap:
    title: str
    rows: tuple[str, Sequence[float]]  # a setting's name, and its values
    columns: tuple[str, Sequence[float]]
    f1: np.ndarray  # NaN where the two do not go together


def render_evaluation(report: Report, papers: Sequence[Paper], runs: Sequence[Run]) -> str:
    """The examples are spread evenly over the input, so that nobody picks them."""
    labelled = [
        (n, place)
        for n, paper in enumerate(papers)
        for place, one in enumerate(paper.citances)
        if one.gold_sentence_ids
    ]
    examples = [
        {
            "paper": papers[n],
            "citance": papers[n].citances[place],
            "gold": [
                one for one in papers[n].sentences if one.id in papers[n].citances[place].gold_sentence_ids
            ],
            "links": [(run.name, run.answers[n].links[place]) for run in runs],
        }
        for n, place in labelled[:: -(-len(labelled) // _EXAMPLES)]
    ]
    return render_page(
        "links.html", report=report, notes=list(notes(report)), plot=_plot(report), examples=examples
    )


def render_sweep(summary: Mapping[str, Any], reports: Mapping[str, Report], maps: Sequence[HeatMap]) -> str:
    with styled_figure(3.2 * len(maps)) as figure:
        _draw(figure, maps)
        return render_page("sweep.html", sweep=summary, reports=reports, heat_map=inline_image(figure))


def heat_map_png(maps: Sequence[HeatMap]) -> bytes:
    with styled_figure(3.2 * len(maps)) as figure:
        _draw(figure, maps)
        figure.savefig(image := io.BytesIO(), format="png", dpi=120)
        return image.getvalue()


def _draw(figure: Any, maps: Sequence[HeatMap]) -> None:
    for panel, one in zip(figure.subplots(len(maps), squeeze=False)[:, 0], maps, strict=True):
        image = panel.imshow(one.f1, origin="lower", aspect="auto", interpolation="none")
        for axis, (name, values) in ((panel.yaxis, one.rows), (panel.xaxis, one.columns)):
            step = -(-len(values) // 25)
            axis.set_ticks(range(len(values))[::step], [f"{value:g}" for value in values[::step]])
            axis.set_label_text(name)
        row, column = np.unravel_index(np.nanargmax(one.f1), one.f1.shape)
        panel.plot(column, row, "x", color="black")
        panel.set_title(f"{one.title}: at best {one.f1[row, column]:.3f} (×)")
        figure.colorbar(image, label="1A micro F1", pad=0.01)


def _plot(report: Report) -> str:
    with styled_figure(0.8 + 0.3 * len(report.systems)) as figure:
        panels = figure.subplots(1, 3, sharey=True)
        for panel, measure in zip(panels, ("precision", "recall", "f1"), strict=True):
            for row, system in enumerate(report.systems):
                score, colour = system.sentences["micro"][measure], COLOURS[row % len(COLOURS)]
                panel.hlines(row, score.low, score.high, colour, linewidth=2)
                panel.plot(score.mean, row, "o", color=colour)
            panel.set_title(measure.capitalize())
            panel.grid()
        panels[0].set_yticks(range(len(report.systems)), [system.name[-40:] for system in report.systems])
        panels[0].set_ylim(len(report.systems) - 0.5, -0.5)
        return inline_image(figure)

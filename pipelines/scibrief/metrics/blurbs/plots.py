"""The plots of the blurb report, each as an address for an `<img>`."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from scibrief.metrics.blurbs.report import ROUGE_LABELS, Report, Run
from scibrief.metrics.blurbs.scoring import NOVEL, REFERENCE
from scibrief.metrics.page import COLOURS, GREY, inline_image, styled_figure

_LABEL_CHARS = 28


def plot_rouge(report: Report) -> str:
    systems = [system for system in report.systems if system.name != REFERENCE]
    colours = _model_colours(report)
    with styled_figure(0.8 + 0.3 * len(systems)) as figure:
        panels = figure.subplots(1, len(ROUGE_LABELS), sharey=True)
        for panel, (measure, label) in zip(panels, ROUGE_LABELS.items(), strict=True):
            for row, system in enumerate(systems):
                if score := system.scores[measure]:
                    colour = colours.get(system.name, GREY)
                    panel.hlines(row, score.low, score.high, colour, linewidth=2)
                    panel.plot(score.mean, row, "o", color=colour)
            panel.set_title(label)
            panel.locator_params(axis="x", nbins=5)
            panel.tick_params(left=False)
            panel.grid()
        panels[0].set_yticks(range(len(systems)), [_short(system.name) for system in systems])
        panels[0].set_ylim(len(systems) - 0.5, -0.5)
        return inline_image(figure)


def plot_style(report: Report, runs: Sequence[Run]) -> str:
    """Lengths and novelty of the models' blurbs, beside those of people's."""
    colours = _model_colours(report) | {REFERENCE: GREY}
    lengths = {
        run.name: [words for [words] in run.table(["words"]) if words] for run in runs if run.name in colours
    }
    # The last bin takes the outliers, which would otherwise squeeze everything else into a corner.
    longest = max(np.percentile(words, 99) for words in lengths.values() if words)
    step = max(1, round(longest / 24))
    edges = np.arange(0, longest + step + 1, step)
    shown = [system for system in report.systems if system.name in colours]
    with styled_figure(3.0) as figure:
        by_length, by_order = figure.subplots(1, 2, width_ratios=[3, 2])
        lines = []
        for system in shown:
            colour, people = colours[system.name], system.name == REFERENCE
            if words := lengths[system.name]:
                shares = 100 * np.histogram(np.minimum(words, longest), edges)[0] / len(words)
                look = {"fill": True, "alpha": 0.3} if people else {"linewidth": 1.6}
                by_length.stairs(shares, edges, color=colour, **look)
            novel = [score.mean if (score := system.scores[name]) else np.nan for name in NOVEL.values()]
            lines += by_order.plot(list(NOVEL), novel, "o--" if people else "o-", color=colour, clip_on=False)
        by_length.set(title="Length", xlabel="words", ylabel="% of blurbs")
        by_order.set(title="Novel n-grams", xlabel="n", ylabel="% not in the article")
        by_order.set(xticks=list(NOVEL), ylim=(0, 100))
        for panel in (by_length, by_order):
            panel.grid(axis="y")
        figure.legend(lines, [_short(system.name) for system in shown], loc="outside right center")
        return inline_image(figure)


def _model_colours(report: Report) -> dict[str, str]:
    return dict(zip((model.name for model in report.models), cycle(COLOURS)))


def _short(name: str) -> str:
    """Folders of one project differ in their ends."""
    return name if len(name) <= _LABEL_CHARS else f"…{name[1 - _LABEL_CHARS :]}"

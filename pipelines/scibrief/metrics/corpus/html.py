"""stats.html: the figures, the joint distribution of coverage and density, and the histogram of θ."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from scibrief.metrics.corpus.report import WHOLE, Report, Statistics
from scibrief.metrics.corpus.tally import DENSITY_EDGES, SHARE_EDGES, T80
from scibrief.metrics.page import COLOURS, inline_image, render_page, styled_figure

_DENSITY_TICKS = [0.25, 1, 4, 16, 64]


def render_report(report: Report) -> str:
    plots = {name: _plot(split) for name, split in report.splits.items() if split.figures["pairs"]}
    return render_page("corpus.html", report=report, whole=WHOLE, plots=plots)


def _plot(split: Statistics) -> str:
    with styled_figure(3.8) as figure:
        fragments, overlap = figure.subplots(1, 2)
        figure.colorbar(_draw_fragments(fragments, split), label="% of pairs").outline.set_visible(False)
        _draw_theta(overlap, split)
        return inline_image(figure)


def _draw_fragments(panel: Any, split: Statistics) -> Any:
    shares = _percentages(split.fragment_histogram).T
    shades = LinearSegmentedColormap.from_list("shades", ["#e6f1f8", COLOURS[0], "#00304d"])
    mesh = panel.pcolormesh(SHARE_EDGES, DENSITY_EDGES, np.ma.masked_equal(shares, 0), cmap=shades, vmin=0)
    panel.set(title="Extractive fragments", xlabel="coverage", ylabel="density", yscale="log")
    panel.set_yticks(_DENSITY_TICKS, map(str, _DENSITY_TICKS))
    panel.minorticks_off()
    return mesh


def _draw_theta(panel: Any, split: Statistics) -> None:
    starts, shares = np.array(SHARE_EDGES[:-1]), _percentages(split.theta_histogram)
    for part, colour, label in [
        (starts < T80, COLOURS[0], "T80 keeps"),
        (starts >= T80, COLOURS[1], "drops"),
    ]:
        label = f"{label} {shares[part].sum():.1f}%"
        panel.bar(starts[part], shares[part], starts[1], align="edge", color=colour, ec="white", label=label)
    panel.set(title="Overlap θ", xlabel="θ", ylabel="% of pairs", xlim=(0, 1))
    panel.grid(axis="y")
    panel.legend(loc="lower right", bbox_to_anchor=(1, 0.99), ncols=2, borderpad=0)


def _percentages(counts: Any) -> Any:
    return 100 * np.array(counts) / np.sum(counts)

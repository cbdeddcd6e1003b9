"""Self-contained HTML pages: escaped text, inline plots, and nothing fetched from anywhere."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#8a94a3"

_PLOT_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#c9cfd8",
    "axes.labelcolor": "#5b6675",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#e9ecf1",
    "legend.frameon": False,
    "svg.hashsalt": "scibrief",  # the same data gives the same file
    "text.color": "#1c2430",
    "text.parse_math": False,  # a dollar sign in a user's label is a dollar sign
    "xtick.color": "#5b6675",
    "ytick.color": "#5b6675",
}


def render_page(template: str, **values: Any) -> str:
    """Fill a template from `templates/`. A page extends `base.html`, which holds the styles."""
    environment = Environment(
        loader=PackageLoader("scibrief.metrics"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)


@contextmanager
def styled_figure(height_inches: float) -> Iterator[Figure]:
    """A figure as wide as the page. Draw on it, and call `inline_image`, inside the block."""
    with matplotlib.rc_context(_PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure(figsize=(10.5, height_inches), layout="constrained")


def inline_image(figure: Figure) -> str:
    """The figure as a `data:` address for an `<img>`."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

"""Matplotlib figures that live inside a page."""

import base64
import io
from collections.abc import Callable

import matplotlib.style
from matplotlib.figure import Figure

STYLE = {
    # Text stays text: the browser has fonts for more scripts, and `$` is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    # Otherwise the element ids are random, and the same input gives another file.
    "svg.hashsalt": "lwagent",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
}
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def inline_figure(draw: Callable[[Figure], None], size_inches: tuple[float, float]) -> str:
    """What `draw` puts on a figure, as the `src` of an image. No matplotlibrc has a say in it."""
    svg = io.BytesIO()
    with matplotlib.style.context(STYLE, after_reset=True):
        figure = Figure(size_inches, layout="constrained")
        draw(figure)
        figure.savefig(svg, format="svg", metadata=NO_METADATA)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

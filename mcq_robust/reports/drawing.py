"""The look that all figures share, and the kinds of plot that several of them use."""

import functools
import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from mcq_robust.core.text import printable
from mcq_robust.core.types import Estimate
from mcq_robust.reports import fonts
from mcq_robust.reports.document import Figure

# Okabe and Ito's palette, with a wine red for its yellow, which is faint on white. Markers repeat what colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255")
MARKERS = "os^DvPX*h"
GREY = "#6b6b6b"
WIDTH = 9.0
_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", fonts.FAMILY],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "figure.labelsize": 9,
    "lines.markersize": 5,
    "text.parse_math": False,  # a dollar sign in a model's name is a dollar sign
    "svg.hashsalt": "mcq-robust",
}


@functools.cache
def _register_font() -> None:
    font_manager.fontManager.addfont(fonts.font_file())


def rendered(figure: Figure) -> dict[str, bytes]:
    """The PNG and the SVG. The SVG's text is outlines, so it needs no font."""
    _register_font()
    images = {}
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        canvas = Canvas(figsize=figure.size, layout="constrained")
        figure.draw(canvas)
        for kind, metadata in (("png", {"Software": None}), ("svg", {"Date": None, "Creator": None})):
            canvas.savefig(buffer := io.BytesIO(), format=kind, dpi=130, metadata=metadata)
            canvas.set_layout_engine(None)  # it is laid out now, and that takes longer than the drawing
            images[kind] = buffer.getvalue()
    return images


def style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def label(text: str, width: int = 44) -> str:
    """A long one loses its middle, since its end tells it from the others, and says "simulated"."""
    text = printable(text).lstrip("_")  # matplotlib hides a legend entry that starts with an underscore
    return text if len(text) <= width else f"{text[: width // 4]}…{text[width // 4 + 1 - width :]}"


def title(axes: Axes, *lines: str, width: int = 36) -> None:
    axes.set_title("\n".join(textwrap.fill(label(line, 2 * width), width) for line in lines if line), loc="left")


def grid_size(panels: int, columns: int, height: float, extra: float = 0.6) -> tuple[float, float]:
    return (WIDTH if panels > 1 else 6.5), height * math.ceil(panels / _columns(panels, columns)) + extra


def _columns(panels: int, most: int) -> int:
    return math.ceil(panels / math.ceil(panels / most))


def panels(canvas: Canvas, count: int, columns: int, *, share_y: bool = True, share_x: bool = False) -> list[Axes]:
    columns = _columns(count, columns)
    grid = list(
        canvas.subplots(math.ceil(count / columns), columns, sharey=share_y, sharex=share_x, squeeze=False).flat
    )
    for spare in grid[count:]:
        spare.set_visible(False)
    return grid[:count]


def legend(canvas: Canvas, columns: int = 3) -> None:
    entries = {
        name: handle for axes in canvas.axes for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    canvas.legend(list(entries.values()), list(entries), loc="outside upper left", ncols=columns)


def _spans(estimates: Sequence[Estimate], scale: float) -> tuple[list[float], list[list[float]]]:
    values = [math.nan if each.value is None else each.value for each in estimates]
    below = [scale * max(0.0, value - (each.low or 0.0)) for value, each in zip(values, estimates, strict=True)]
    above = [scale * max(0.0, (each.high or 0.0) - value) for value, each in zip(values, estimates, strict=True)]
    return [scale * value for value in values], [below, above]


def with_intervals(
    axes: Axes, xs: Sequence[float], estimates: Sequence[Estimate], *, scale: float = 1, **look: Any
) -> None:
    values, spans = _spans(estimates, scale)
    axes.errorbar(xs, values, yerr=spans, capsize=2, elinewidth=0.9, linewidth=1.5, **look)


def forest(
    axes: Axes, names: Sequence[str], series: dict[str, Sequence[Estimate]], *, scale: float = 100, line: float = 0
) -> None:
    """One row a name, and in it one interval for each series."""
    for index, (name, estimates) in enumerate(series.items()):
        values, spans = _spans(estimates, scale)
        rows = [row + 0.6 * ((index + 0.5) / len(series) - 0.5) for row in range(len(names))]
        axes.errorbar(
            values, rows, xerr=spans, linestyle="none", elinewidth=1.2, markersize=4, label=label(name), **style(index)
        )
    axes.axvline(line, color=GREY, linewidth=0.9, linestyle="--")
    axes.set_yticks(range(len(names)), [label(name, 52) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)

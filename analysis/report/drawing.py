"""The look that all figures share."""

import io
import math
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .section import PAGE_IN, Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

# Okabe and Ito's palette, which people with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "so^Dv<>p"
GREY = "#888888"
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],  # journals ask for the first
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # or each title's place is searched for at every draw
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "timeprior",
    "text.parse_math": False,  # a $ in a group's name is a $
}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def series(index: int) -> dict[str, Any]:
    """A marker with each colour, for print in grey."""
    return {"color": colour(index), "marker": _MARKERS[index % len(_MARKERS)]}


def means(axes: "Axes", x: ArrayLike, values: ArrayLike, **style: Any) -> None:
    """Points with error bars. `values` has a row for each: the mean, and the two ends of its interval."""
    mean, low, high = np.asarray(values, float).T
    axes.vlines(x, low, high, style["color"], linewidth=0.7, zorder=style.get("zorder", 2))
    style.setdefault("linestyle", "")
    axes.plot(x, mean, **style)


def opacity(points: int) -> float:
    """Fainter in a crowd, so that its shape and the lines over it still show."""
    return min(0.7, max(0.15, 6 / math.sqrt(points or 1)))


def grid_size(count: int, columns: int = 4, height_in: float = 1.9) -> tuple[float, float]:
    across = min(count, columns)
    return min(PAGE_IN, 1.2 + 2.2 * across), 0.7 + height_in * math.ceil(count / across)


def panels(canvas: "Canvas", count: int, columns: int = 4, **shared: Any) -> "list[Axes]":
    across = min(count, columns)
    axes = list(canvas.subplots(math.ceil(count / across), across, squeeze=False, **shared).flat)
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - across].tick_params(labelbottom=True)
    return axes[:count]


def legend(canvas: "Canvas", columns: int = 6, order: Iterable[str] = ()) -> None:
    """One legend above all panels, with each label once."""
    entries = {
        name: handle for axes in canvas.axes for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    entries = {name: entries[name] for name in (*order, *entries) if name in entries}
    if entries:
        canvas.legend(entries.values(), entries, loc="outside upper center", ncols=min(len(entries), columns))


def render(figure: Figure, stamp: str) -> dict[str, bytes]:
    """The figure as SVG and PNG. `stamp` marks data that are not real."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Canvas
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG's reader supplies such letters
        foot = 0.11 * bool(stamp) / figure.size_in[1]
        layout = ConstrainedLayoutEngine(rect=(0, foot, 1, 1 - foot))
        canvas = Canvas(figsize=figure.size_in, dpi=200, layout=layout)
        FigureCanvasAgg(canvas)
        figure.draw(canvas)
        canvas.text(0.995, 0.005, stamp, ha="right", va="bottom", fontsize=6, color=COLOURS[1])
        layout.execute(canvas)
        canvas.set_layout_engine(None)  # or each format would lay it out, and draw it, once more
        files = {kind: io.BytesIO() for kind in ("svg", "png")}
        canvas.savefig(files["svg"], format="svg", metadata={"Date": None})
        canvas.savefig(files["png"], format="png", pil_kwargs={"compress_level": 2})
    return {kind: file.getvalue() for kind, file in files.items()}

"""Figures 3 and 4 of Cicchini et al. (2012)."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ....models import Model, Traits
from ....models.data import Floats
from ....models.model import Range
from ....models.priors import optimal_width, squared_error
from ...design import cells, label, varying
from ...inference import mean_of
from ...report import drawing
from ...report.section import PAGE_IN, Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_LINES = {
    "no-prior": ("black", ":"),
    "bls": (drawing.GREY, "-"),
    "fixed-prior": (drawing.COLOURS[5], "-"),
    "optimal-prior": (drawing.COLOURS[4], "-"),
    "irm2": (drawing.COLOURS[3], "--"),
    "kalman": ("black", "-."),
}


def prior_figures(points: pd.DataFrame, models: Sequence[Model], durations_s: Floats) -> list[Figure]:
    webers = np.linspace(0.01, max(0.3, 1.1 * points["weber_fraction"].max()), 60)
    middle = f"Curves are for samples of {durations_s.min():g}–{durations_s.max():g} s."
    return [
        Figure(
            "precision_tendency",
            "Left: regression index against the Weber fraction from bisection, with its 95% interval. Right: scatter "
            "against bias, as the Weber fraction rises. Large symbols are means, with 95% intervals. "
            f"{middle} They use the estimate's true variance, and motor noise of {Traits.motor:g}.",
            partial(_draw_models, points=points, models=models, durations_s=durations_s, webers=webers),
            (PAGE_IN, 3.3),
        ),
        Figure(
            "error_landscape",
            "Error relative to the least possible at each Weber fraction, by regression index and by the width of a "
            "Gaussian prior. It follows the printed Eq. 11, whose variance is the posterior's. Symbols are means "
            f"with 95% intervals, at the edge if beyond it. {middle}",
            partial(_draw_landscape, points=points, span=Range.of(durations_s), webers=webers),
            (PAGE_IN, 3.0),
        ),
    ]


def _series(points: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any], str]]:
    """Colour tells groups apart, and shape the modality."""
    by = varying(points, ["group", "protocol", "modality", "condition"])
    colours: dict[str, int] = {}
    for key, rows in cells(points, by):
        index = colours.setdefault(label(key, [column for column in by if column != "modality"]), len(colours))
        heard = key.get("modality") == "auditory"
        style = {"color": drawing.colour(index), "marker": "^" if heard else "o", "linestyle": ""}
        yield (
            points.iloc[rows],
            style | {"markerfacecolor": "white" if heard else style["color"]},
            label(key, by) or "participants",
        )


def _ends(values: pd.Series) -> Floats:
    mean = mean_of(values)
    return np.array([mean.mean, mean.ci_low, mean.ci_high])


def _cross(axes: "Axes", x: Floats, y: Floats, **style: Any) -> None:
    """A mean with its interval in both directions."""
    axes.hlines(y[0], x[1], x[2], style["color"], linewidth=0.7, zorder=style.get("zorder", 2))
    drawing.means(axes, x[:1], [y], **style)


def _draw_models(
    canvas: "Canvas", points: pd.DataFrame, models: Sequence[Model], durations_s: Floats, webers: Floats
) -> None:
    left, right = canvas.subplots(1, 2)
    span = Range.of(durations_s)
    for model in models:
        style = dict(zip(("color", "linestyle"), _LINES[model.name], strict=True))
        left.plot(webers, model.regression_index(webers, durations_s), label=model.label, **style)
        mean, variance = model.moments(durations_s, webers[:, None], span)
        bias = (mean - durations_s).std(axis=1)
        scatter = np.sqrt((variance + Traits.motor**2 * (mean**2 + variance)).mean(axis=1))
        right.plot(bias / span.mean, scatter / span.mean, **style)
    for own, style, name in _series(points):
        index, low, high = own[["regression_index", "weber_fraction_low", "weber_fraction_high"]].to_numpy().T
        alpha = drawing.opacity(len(points))
        left.hlines(index, low, high, style["color"], linewidth=0.5, alpha=alpha**2, zorder=1)
        for axes, x, y in ((left, "weber_fraction", "regression_index"), (right, "nbias", "cv")):
            axes.plot(own[x], own[y], markersize=2.5, alpha=alpha, zorder=1, **style)
            axes.plot(own[x].mean(), own[y].mean(), "o", markersize=10, color="white", alpha=0.8, zorder=3)
            _cross(axes, _ends(own[x]), _ends(own[y]), markersize=6, label=name, zorder=4, **style)
    left.set(xlabel="Weber fraction", ylabel="Regression index", xlim=(0, webers[-1]))
    right.set(xlabel="NBIAS", ylabel="CV", ylim=(0, max(0.2, 1.2 * points["cv"].fillna(0).max())))
    drawing.legend(canvas, columns=4)


def _draw_landscape(canvas: "Canvas", points: pd.DataFrame, span: Range, webers: Floats) -> None:
    left, right = canvas.subplots(1, 2)
    sigma_l = webers * span.mean
    index, width = np.linspace(0.002, 0.998, 60)[:, None], np.linspace(0.002, 4 * span.sd, 60)[:, None]

    def width_of(index: Any, sigma_l: Any) -> Any:
        return sigma_l * np.sqrt((1 - index) / index)

    levels = [1, 1.02, 1.05, 1.1, 1.2, 1.5, 2]
    least = squared_error(sigma_l, optimal_width(sigma_l, span.sd), span.sd)
    shades = [
        axes.contourf(
            webers,
            y[:, 0],
            np.sqrt(np.maximum(squared_error(sigma_l, sigma_p, span.sd) / least, 1)),
            levels,
            colors=[str(shade) for shade in np.linspace(1, 0.5, 7)],
            extend="max",
        )
        for axes, y, sigma_p in ((left, index, width_of(index, sigma_l)), (right, width, width))
    ]
    canvas.colorbar(shades[1], label="Relative RMS error")
    for own, style, name in _series(points):
        weber = _ends(own["weber_fraction"]).clip(webers[0], webers[-1])
        mean = _ends(own["regression_index"]).clip(0.002, 0.998)
        _cross(left, weber, mean, markersize=6, label=name, clip_on=False, **style)
        widths = np.minimum(width_of(mean, weber[0] * span.mean), width.max())
        _cross(right, weber, widths, markersize=6, clip_on=False, **style)
    left.set(xlabel="Weber fraction", ylabel="Regression index")
    right.set(xlabel="Weber fraction", ylabel="Width of the prior (s)")
    drawing.legend(canvas, columns=3)

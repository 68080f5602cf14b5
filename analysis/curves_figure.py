"""The figure of psychometric functions: the mean curves, and each participant's accuracy and precision."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from .curves import CELL, interval_columns, stimulus_axis, stimulus_longer
from .design import cells, label, varying
from .inference import group_means
from .psychometric import probability
from .report import drawing
from .report.section import PAGE_IN, Figure
from .report.wording import capital, listing
from .settings import Psychometric
from .summaries import Measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MOST_VALUES = 15  # of the stimulus, above which near ones share a point


class Axis(NamedTuple):
    """The stimulus is drawn over its standard, or else in `seconds`. `log` is the scale of the fit."""

    stimulus: str
    response: str
    log: bool = False
    seconds: bool = False


def curves_figure(
    task: str,
    trials: pd.DataFrame,
    curves: pd.DataFrame,
    measures: Mapping[str, Measure],
    axis: Axis,
    settings: Psychometric,
) -> Figure:
    """Of the curves that are determined. Each of the `measures` gets a panel."""
    by = varying(curves, CELL)
    curves = curves[curves["flag"] == ""]
    ratio = curves["pse_ratio"]
    curves = curves.assign(
        pse=np.log(ratio) if axis.log else ratio - 1,
        sigma=curves["sigma_s"] / curves["pse_s" if axis.log else "standard_s"],
    )
    fitted = curves[["participant", *CELL, "pse", "sigma", "standard_s", "central_tendency"]]
    scored = trials[trials["scored"]]
    points = (
        scored[["participant", *CELL, "level_s"]]
        .assign(x=stimulus_axis(scored, axis.log), yes=stimulus_longer(scored, scored["y"].to_numpy()))
        .astype(dict.fromkeys(["participant", *CELL[:-1]], str))
        .merge(fitted)
    )
    points["x"] += points["central_tendency"].fillna(0) * np.log(points["level_s"] / points["standard_s"])
    several = curves["participant"].nunique() > 1
    caption = "Left: the fitted curve, and the observed proportions."
    if several:
        caption = "Left: the mean of the participants' curves, and their mean proportions with 95% intervals."
    if curves["central_tendency"].notna().any():
        caption += " The standards' pull on the PSE is taken out."
    seen = points.assign(x=points["x"].round(2)).drop_duplicates(["participant", *CELL, "x"])
    people = seen.groupby(CELL)["participant"].transform("nunique")
    alike = bool((seen.groupby([*CELL, "x"])["x"].transform("size") / people).mean() >= 0.9)
    # Otherwise the precise participants would stand for the middle of the curve, and the noisy ones for its ends.
    points["expected"] = (
        np.nan if alike else probability(points["x"], points["pse"], points["sigma"], settings.sigmoid, settings.lapse)
    )
    if not alike:
        caption += (
            " Participants got different stimuli, so each point and interval is that of their residuals, added to "
            "the mean curve."
        )
    caption += f" Right: {listing([measure.name for measure in measures.values()])}"
    caption += " of each participant, and the mean with its 95% interval." if several else ", with 95% intervals."
    if curves["participant"].duplicated().any() and several:
        caption += " Lines join one participant's points."
    draw = partial(_draw, points=points, curves=curves, by=by, measures=measures, axis=axis, settings=settings)
    return Figure(f"{task}_psychometric", caption, draw, (PAGE_IN, 2.7))


def _draw(
    canvas: "Canvas",
    points: pd.DataFrame,
    curves: pd.DataFrame,
    by: list[str],
    measures: Mapping[str, Measure],
    axis: Axis,
    settings: Psychometric,
) -> None:
    left, *others = canvas.subplots(1, 1 + len(measures), width_ratios=[2] + [1] * len(measures))
    parts = zip(cells(curves, by), cells(points, by), strict=True)
    for index, ((key, own), (_, trials)) in enumerate(parts):
        _draw_curve(left, points.iloc[trials], curves.iloc[own], axis, settings, index, label(key, by))
    if not axis.seconds:
        left.axvline(1, color=drawing.GREY, linewidth=0.5, linestyle=":")
    left.set(xlabel=axis.stimulus, ylabel=axis.response, ylim=(-0.03, 1.03))
    for axes, (column, measure) in zip(others, measures.items(), strict=True):
        _draw_people(axes, curves, by, column)
        axes.set_ylabel(capital(measure.heading))
    drawing.legend(canvas, columns=4)


def _draw_curve(
    axes: "Axes", points: pd.DataFrame, curves: pd.DataFrame, axis: Axis, settings: Psychometric, index: int, name: str
) -> None:
    shape = partial(probability, sigmoid=settings.sigmoid, lapse=settings.lapse)

    def mean_curve(x: np.ndarray) -> np.ndarray:
        return shape(x[:, None], curves["pse"].to_numpy(), curves["sigma"].to_numpy()).mean(axis=1)

    def place(x: np.ndarray) -> np.ndarray:
        ratio = np.exp(x) if axis.log else x + 1
        return ratio * curves["standard_s"].mean() if axis.seconds else ratio

    x = points["x"]
    bins = x.round(2) if x.round(2).nunique() <= _MOST_VALUES else pd.qcut(x, 12, duplicates="drop")
    points = points.assign(bin=bins, y=points["yes"] - points["expected"].fillna(0))
    centres = points.groupby("bin")["x"].mean().to_numpy()
    observed = group_means(points, ["y"], ["bin"])[["mean", "ci_low", "ci_high"]].to_numpy()
    if points["expected"].notna().any():
        observed = observed + mean_curve(centres)[:, None]
    line = np.linspace(min(x.quantile(0.01), centres[0]), max(x.quantile(0.99), centres[-1]), 80)
    axes.plot(place(line), mean_curve(line), color=drawing.colour(index))
    drawing.means(axes, place(centres), observed.clip(0, 1), label=name or None, **drawing.series(index))


def _draw_people(axes: "Axes", curves: pd.DataFrame, by: list[str], column: str) -> None:
    """Each cell has its place and the colour of its curve. Each participant keeps one offset in all of them."""
    people = pd.factorize(curves["participant"])[0]
    offset = -0.2 + 0.12 * np.sin(people * 2.4)
    x, values, alpha = np.empty(len(curves)), curves[column].to_numpy(), drawing.opacity(len(curves))
    parts = list(cells(curves, by))
    for index, (_, rows) in enumerate(parts):
        x[rows], style = index + offset[rows], drawing.series(index)
        if len(rows) == 1:
            x[rows] = index
            drawing.means(axes, x[rows], curves[interval_columns(column)].to_numpy()[rows], **style)
            continue
        axes.plot(x[rows], values[rows], linestyle="", markersize=2, alpha=alpha, **style)
        mean = group_means(curves.iloc[rows], [column], [])[["mean", "ci_low", "ci_high"]].to_numpy()
        drawing.means(axes, [index + 0.15], mean, markersize=4.5, **style)
    order = np.lexsort((x, people))
    breaks = np.flatnonzero(np.diff(people[order])) + 1  # one line for all, lifted between participants
    line = (np.insert(each[order], breaks, np.nan) for each in (x, values))
    axes.plot(*line, color=drawing.GREY, linewidth=0.4, alpha=alpha / 1.5, zorder=1)
    axes.set(xticks=[], xlim=(-0.6, len(parts) - 0.5))

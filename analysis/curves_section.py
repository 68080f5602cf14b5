"""The report's section on psychometric functions."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .curves import CELL, interval_columns, stimulus_axis, stimulus_longer
from .design import cells, label, varying
from .psychometric import probability
from .report import drawing
from .report.section import Figure, Section, Table
from .report.wording import capital, count
from .settings import Psychometric
from .summaries import headings, summarise
from .task import Context

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_TITLE = "Psychometric functions"
_MEASURES = {"weber_fraction": "Weber fraction", "pse_s": "PSE (s)", "dl_s": "difference limen (s)"}


def curves_section(
    context: Context,
    curves: pd.DataFrame,
    axis_labels: tuple[str, str],
    log: bool = False,
    measures: dict[str, str] = _MEASURES,
) -> Section:
    """The findings are about the first of the `measures`."""
    task, trials, settings = context.task, context.trials, context.settings.psychometric
    overall, single = curves[curves["level"] == "all"], curves[curves["level"] != "all"]
    by = [column for column in CELL if column != "standard_position" or varying(curves, [column])]
    summary = summarise(_TITLE, task, overall, measures, by)
    shown = {"participant": "Participant"} | headings(overall, CELL) | {"n_trials": "Trials"}
    shown |= {"|".join(interval_columns(name)): capital(words) for name, words in measures.items()}
    note = "Values are posterior medians with 95% intervals."
    tables = [
        *summary.tables,
        Table(
            "psychometric",
            "Each participant's psychometric function",
            overall,
            shown | {"flag": "Not determined"},
            note,
        ),
    ]
    if len(single):
        tables.append(Table("psychometric", "Psychometric functions for each standard", single))
    warnings = [
        *_undetermined(overall, "curve", "which are left empty and out of the means"),
        *_undetermined(single, "single-standard curve", "which are left empty"),
    ]
    scored = trials[trials["scored"]]
    points = scored[["participant", *CELL]].assign(
        x=stimulus_axis(scored, log), yes=stimulus_longer(scored, scored["y"].to_numpy())
    )
    figure = Figure(
        f"{task}_psychometric",
        "Left: the mean of the participants' curves. Points add the mean residual to it, since an adaptive "
        "procedure gives each participant other stimuli. "
        "Right: each participant's Weber fraction with its 95% interval, in rising order.",
        partial(_draw, points=points, curves=overall, settings=settings, log=log, axis_labels=axis_labels),
    )
    method = (
        f"Cumulative {settings.sigmoid.replace('gauss', 'Gauss')} functions of "
        f"{'log' if log else 'linear'} duration, with a lapse rate "
        f"of {settings.lapse:g}, were fitted to each participant's responses as "
        "posterior medians under Jeffreys's prior times √σ."
    )
    return Section(_TITLE, summary.findings, [], warnings, [figure], tables, [method, *summary.methods])


def _undetermined(curves: pd.DataFrame, noun: str, outcome: str) -> Iterator[str]:
    flagged = curves["flag"][curves["flag"] != ""].value_counts()
    if reasons := "; ".join(f"{why} ({number})" for why, number in flagged.items()):
        yield f"The data do not determine {flagged.sum()} of {count(len(curves), noun)}, {outcome}: {reasons}."


def _draw(
    canvas: "Canvas",
    points: pd.DataFrame,
    curves: pd.DataFrame,
    settings: Psychometric,
    log: bool,
    axis_labels: tuple[str, str],
) -> None:
    left, right = canvas.subplots(1, 2)
    by = varying(curves, CELL)
    to_x, to_ratio = (np.log, np.exp) if log else (lambda ratio: ratio - 1, lambda x: x + 1)
    shape = partial(probability, sigmoid=settings.sigmoid, lapse=settings.lapse)
    curves = curves[curves["flag"] == ""].assign(
        pse=to_x(curves["pse_s"] / curves["standard_s"]),
        sigma=curves["sigma_s"] / curves["pse_s" if log else "standard_s"],
    )
    for index, (key, rows) in enumerate(cells(curves, by) if len(curves) else ()):
        own, style = curves.iloc[rows], drawing.series(index) | {"linestyle": ""}
        cell = points.astype(dict.fromkeys(["participant", *CELL[:-1]], str)).merge(
            own[["participant", *CELL, "pse", "sigma"]]
        )
        cell["residual"] = cell["yes"] - shape(cell["x"], cell["pse"], cell["sigma"])
        bins = cell["x"].round(3) if cell["x"].round(3).nunique() <= 15 else pd.qcut(cell["x"], 12, duplicates="drop")
        centres, residuals = cell.groupby(bins)[["x", "residual"]].mean().to_numpy().T
        x = np.linspace(cell["x"].quantile(0.01), cell["x"].quantile(0.99), 80)
        line, level = (
            shape(each[:, None], own["pse"].to_numpy(), own["sigma"].to_numpy()).mean(axis=1) for each in (x, centres)
        )
        left.plot(to_ratio(x), line, color=style["color"])
        left.plot(to_ratio(centres), (level + residuals).clip(0, 1), label=label(key, by) or None, **style)
        weber, low, high = own.sort_values("weber_fraction")[interval_columns("weber_fraction")].to_numpy().T
        rank = np.arange(1, len(own) + 1) + 0.12 * index
        right.vlines(rank, low, high, color=style["color"], linewidth=0.6, alpha=drawing.opacity(len(curves)))
        right.plot(rank, weber, markersize=2.5, **style)
    left.axvline(1, color=drawing.GREY, linewidth=0.5, linestyle=":")
    left.set(xlabel=axis_labels[0], ylabel=axis_labels[1], ylim=(-0.03, 1.03))
    right.set(xlabel="Participant (rank)", ylabel="Weber fraction", ylim=(0, None))
    first, last = right.get_xlim()
    right.set_xlim(min(first, 0.5), max(last, 1.6))  # or a lone participant's cells would sit at the edges
    right.locator_params(axis="x", integer=True, min_n_ticks=1)
    drawing.legend(canvas, columns=4)

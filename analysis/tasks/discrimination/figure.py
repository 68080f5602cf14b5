"""After Figure 2 of de Jong et al. (2021): context effects in the data and in each observer's responses."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ....models.data import Floats
from ...design import cells
from ...history import lag
from ...inference import group_means
from ...mixed import INTERCEPT
from ...report import drawing
from ...report.section import PAGE_IN, Figure
from ...report.wording import number, within
from .coding import predictors
from .individuals import Individuals
from .ladder import Ladder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MOST_STANDARDS = 5
_BINS = 6  # of Δd
_MOST_AVERAGED = 5000  # trials behind one curve
_SPLITS = {"standard": "Standard", "standard_lag1": "Previous\nstandard", "delta_lag1": "Previous\ncomparison"}
_CAPTIONS = {
    "standard": "Each standard.",
    "standard_lag1": "Each previous standard.",
    "delta_lag1": "After a shorter and after a longer comparison.",
}
_SCATTER = "Each participant's bias, β(standard) / β(delta), against their precision, β(delta), with a power law."


class Line(NamedTuple):
    """The mixed model's curve for some of the trials, and their observed proportions."""

    name: str
    delta: Floats
    curve: Floats
    points: pd.DataFrame


class Panel(NamedTuple):
    """One column of the figure, with the lines of each of its rows."""

    title: str
    rows: dict[str, list[Line]]
    individuals: Individuals | None


def column(
    title: str, trials: pd.DataFrame, y: Floats, ladder: Ladder, individuals: Individuals | None, points: bool = False
) -> Panel | None:
    fit = ladder.adding("delta_lag1") or ladder.best
    if not (fit and fit.usable):
        return None
    beta = dict(fit.coefficients["estimate"])
    table = predictors(trials, y).assign(previous_s=lag(trials, trials["level_s"])).iloc[ladder.stratum.rows]
    reach = table["delta"].abs().quantile(0.95)
    table = table.assign(x=table["delta"] * _relative_precision(table["participant"], individuals))
    bins = (
        table["x"].round(3)
        if table["x"].round(3).nunique() <= 2 * _BINS
        else pd.qcut(table["x"], _BINS, False, duplicates="drop")
    )
    table["bin"] = table["x"].groupby(bins).transform("median")
    delta = np.linspace(-1, 1, 50) * max(reach, table["bin"].abs().max())

    def line(name: str, own: pd.DataFrame) -> Line:
        observed = group_means(own, ["longer"], ["bin"]) if points else pd.DataFrame()
        return Line(name, delta, _mean_curve(own, beta, delta), observed)

    rows = {"standard": [line(name, own) for name, own in _by_standard(table, "level_s")]}
    if "standard_lag1" in beta:
        rows["standard_lag1"] = [line(name, own) for name, own in _by_standard(table, "previous_s")]
    if "delta_lag1" in beta:
        sides = {"shorter": table[table["delta_lag1"] < 0], "longer": table[table["delta_lag1"] > 0]}
        rows["delta_lag1"] = [line(name, own) for name, own in sides.items() if len(own)]
    return Panel(title, rows, individuals)


def _relative_precision(participants: pd.Series, individuals: Individuals | None) -> Floats:
    """A staircase keeps everyone near one accuracy, so proportions pooled at the same Δd would look flat."""
    if individuals is None or individuals.informative[0].sum() < 2:
        return np.ones(len(participants))
    precision = pd.Series(individuals.precision[0], individuals.participants)
    return (precision / precision.median()).reindex(participants.astype(str)).fillna(1).to_numpy()


def _by_standard(table: pd.DataFrame, column: str) -> list[tuple[str, pd.DataFrame]]:
    """Where there are many, neighbours share a line, which is named by their median."""
    standards = table[column]
    if standards.nunique() > _MOST_STANDARDS:
        standards = standards.groupby(pd.qcut(standards, _MOST_STANDARDS, duplicates="drop")).transform("median")
    return [(f"{key['s']:.3g} s", table.iloc[rows]) for key, rows in cells(standards.to_frame("s"), ["s"])]


def _mean_curve(trials: pd.DataFrame, beta: Mapping[str, float], delta: Floats) -> Floats:
    """What the fixed effects predict for these trials on average, if each had these values of Δd."""
    trials = trials.iloc[np.random.default_rng(0).permutation(len(trials))[:_MOST_AVERAGED]]
    shift = np.full(len(trials), beta[INTERCEPT])
    for term in sorted(beta.keys() - {INTERCEPT, "delta", "delta:standard"}):
        shift += beta[term] * trials[term].to_numpy()
    slope = beta["delta"] + beta.get("delta:standard", 0) * trials["standard"].to_numpy()
    return ndtr(shift + slope * delta[:, None]).mean(axis=1)


def context_figure(name: str, where: str, columns: Sequence[Panel]) -> Figure:
    rows = [row for row in _SPLITS if all(row in each.rows for each in columns)]
    captions = [_CAPTIONS[row] for row in rows]
    if all(each.individuals is not None and each.individuals.correlated for each in columns):
        rows, captions = [*rows, "scatter"], [*captions, _SCATTER]
    caption = "Curves are the mixed model's chance of calling the comparison longer, averaged over their trials."
    if len(points := columns[0].rows["standard"][0].points):
        caption += " Points on them are observed proportions"
        if points["n"].max() > 1:
            caption += ", with 95% intervals over participants, after each one's Δd is scaled to the median precision"
        caption += "."
    caption += "".join(f" ({letter}) {words}" for letter, words in zip("abcd", captions, strict=False))
    if len(columns) > 1:
        caption += " An observer's column is one simulated study."
    size = min(PAGE_IN, 1.8 + 1.6 * max(len(columns), 1.5)), 0.4 + 1.5 * len(rows)
    return Figure(name, within(where, caption), partial(_draw, columns=columns, rows=rows), size)


def _draw(canvas: "Canvas", columns: Sequence[Panel], rows: Sequence[str]) -> None:
    grid = canvas.subplots(len(rows), len(columns), squeeze=False, sharey="row", sharex="row")
    for letter, row, panels in zip("abcd", rows, grid, strict=False):
        for each, axes in zip(columns, panels, strict=True):
            if row != "scatter":
                _draw_lines(axes, each.rows[row], first_colour=4 if row == "delta_lag1" else 0)
            elif each.individuals:
                _scatter(axes, each.individuals)
        panels[0].set_ylabel("Bias (Δd per s)" if row == "scatter" else "P(longer)")
        panels[0].annotate(
            letter, (0, 1), xycoords="axes fraction", xytext=(-32, 2), textcoords="offset points", weight="bold"
        )
        panels[len(panels) // 2].set_xlabel("Precision (probits per Δd)" if row == "scatter" else "Δd")
        panels[0].locator_params(nbins=3)
        if row != "scatter":
            panels[0].set_ylim(0, 1.02)
            panels[-1].legend(title=_SPLITS[row], loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.5)
    for each, axes in zip(columns, grid[0], strict=True):
        axes.set_title(each.title)


def _draw_lines(axes: "Axes", lines: Sequence[Line], first_colour: int) -> None:
    for index, line in enumerate(lines, start=first_colour):
        axes.plot(line.delta, line.curve, color=drawing.colour(index), linewidth=0.9, label=line.name)
        if len(line.points):
            observed = line.points[["mean", "ci_low", "ci_high"]].clip(0, 1)
            drawing.means(axes, line.points["bin"], observed, markersize=2.2, **drawing.series(index))


def _scatter(axes: "Axes", individuals: Individuals) -> None:
    known = individuals.informative[0]
    precision, bias = individuals.precision[0, known], individuals.bias[0, known]
    axes.plot(precision, bias, "o", color=drawing.COLOURS[0], markersize=2, alpha=drawing.opacity(len(bias)))
    powers = np.linspace(-4, 4, 81)[:, None]
    shapes = precision**powers
    scales = shapes @ bias / (shapes**2).sum(axis=1)
    best = ((scales[:, None] * shapes - bias) ** 2).sum(axis=1).argmin()
    x = np.linspace(precision.min(), precision.max(), 40)
    axes.plot(x, scales[best] * x ** powers[best], color="black", linewidth=0.8)
    axes.text(0.97, 0.97, f"ρ = {number(individuals.rho[0], 2)}", ha="right", va="top", transform=axes.transAxes)

"""Figure 2 of de Jong et al. (2021): context effects in the data and in each observer's responses."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ....models.data import Floats
from ...mixed import INTERCEPT
from ...report import drawing
from ...report.section import PAGE_IN, Figure
from ...report.wording import number, within
from .individuals import Individuals
from .ladder import Ladder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MOST_STANDARDS = 5


class Panel(NamedTuple):
    """One column of the figure."""

    title: str
    beta: dict[str, float]
    individuals: Individuals | None


def column(title: str, ladder: Ladder, individuals: Individuals | None) -> Panel | None:
    fit = ladder.adding("delta_lag1") or ladder.best
    return Panel(title, dict(fit.coefficients["estimate"]), individuals) if fit and fit.usable else None


def context_figure(name: str, trials: pd.DataFrame, ladder: Ladder, columns: Sequence[Panel]) -> Figure:
    own = trials.iloc[ladder.stratum.rows]
    standards = np.unique(own["level_s"])
    standards = standards[np.unique(np.linspace(0, len(standards) - 1, _MOST_STANDARDS).round().astype(int))]
    rows = "a" + "b" * ("standard_lag1" in columns[0].beta) + "c" * ("delta_lag1" in columns[0].beta)
    rows += "d" * all(each.individuals is not None and each.individuals.correlated for each in columns)
    middle = standards[len(standards) // 2]
    captions = {
        "a": "The mixed model's curve for each standard, above the spread of the participants' PSEs.",
        "b": f"The mixed model's effect of the previous standard, at a standard of {middle:g} s.",
        "c": "Its effect of the previous comparison, at Δd = ±1.",
        "d": "Each participant's bias, β(standard) / β(delta), against their precision, β(delta), with a power law.",
    }
    caption = " ".join(f"({letter}) {captions[row]}" for letter, row in zip("abcd", rows, strict=False))
    reach = float(own["delta"].abs().quantile(0.98))
    draw = partial(
        _draw, columns=columns, rows=rows, standards=standards, typical_s=own["typical_s"].iloc[0], reach=reach
    )
    size = min(PAGE_IN, 1.8 + 1.6 * len(columns)), 0.4 + 1.5 * len(rows)
    return Figure(
        name,
        within(
            ladder.stratum.where,
            f"{caption} P(longer) is of the comparison. An observer's column is one simulated study.",
        ),
        draw,
        size,
    )


def _draw(
    canvas: "Canvas", columns: Sequence[Panel], rows: str, standards: Floats, typical_s: float, reach: float
) -> None:
    grid = canvas.subplots(len(rows), len(columns), squeeze=False, sharey="row", sharex="row")
    delta, centred = np.linspace(-reach, reach, 60), standards - typical_s
    middle = centred[len(centred) // 2]
    for each, stack in zip(columns, grid.T, strict=True):
        beta, axes = each.beta, dict(zip(rows, stack, strict=True))

        def curve(standard: float, shift: float = 0, beta: dict[str, float] = beta) -> Floats:
            slope = beta["delta"] + beta.get("delta:standard", 0) * standard
            return ndtr(beta[INTERCEPT] + beta.get("standard", 0) * standard + slope * delta + shift)

        stack[0].set_title(each.title)
        for index, (seconds, standard) in enumerate(zip(standards, centred, strict=True)):
            style = {"color": drawing.colour(index), "label": f"{seconds:g} s"}
            axes["a"].plot(delta, curve(standard), **style)

            if each.individuals and each.individuals.correlated:
                axes["a"].fill_between(
                    delta, _pse_density(each.individuals, standard, delta), color=style["color"], alpha=0.3, linewidth=0
                )
            if "b" in axes:
                axes["b"].plot(delta, curve(middle, beta.get("standard_lag1", 0) * standard), **style)
        for index, (previous, name) in enumerate(((-1, "shorter"), (1, "longer"))) if "c" in axes else ():
            axes["c"].plot(
                delta,
                curve(middle, beta.get("delta_lag1", 0) * previous),
                color="black",
                linestyle=("--", "-")[index],
                label=name,
            )
        if "d" in axes and each.individuals:
            _scatter(axes["d"], each.individuals)
    titles = {"a": "Standard", "b": "Previous\nstandard", "c": "Previous\ncomparison"}
    for letter, row, line in zip("abcd", rows, grid, strict=False):
        line[0].set_ylabel("Bias (Δd per s)" if row == "d" else "P(longer)")
        line[0].set_title(letter, loc="left", fontweight="bold", x=-0.4)
        line[len(line) // 2].set_xlabel("Precision (probits per Δd)" if row == "d" else "Δd")
        line[0].locator_params(nbins=3)
        if row != "d":
            line[0].set_ylim(0, 1.02)
            line[-1].legend(title=titles[row], loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.5)


def _pse_density(individuals: Individuals, standard: float, delta: Floats) -> Floats:
    beta = {term: values[0] for term, values in individuals.beta.items()}
    pse = -(beta["intercept"] + beta["standard"] * standard) / (beta["delta"] + beta["delta:standard"] * standard)
    density = np.exp(-(((delta[:, None] - pse) / (np.ptp(delta) / 25)) ** 2) / 2).mean(axis=1)
    return 0.2 * density / max(density.max(), 0.05)


def _scatter(axes: "Axes", individuals: Individuals) -> None:
    precision, bias = individuals.beta["delta"][0], individuals.bias[0]
    axes.plot(precision, bias, "o", color=drawing.COLOURS[0], markersize=2, alpha=drawing.opacity(len(bias)))
    if (rising := precision > 0).sum() > 2:
        powers = np.linspace(-4, 4, 81)[:, None]
        shapes = precision[rising] ** powers
        scales = shapes @ bias[rising] / (shapes**2).sum(axis=1)
        best = ((scales[:, None] * shapes - bias[rising]) ** 2).sum(axis=1).argmin()
        x = np.linspace(precision[rising].min(), precision.max(), 40)
        axes.plot(x, scales[best] * x ** powers[best], color="black", linewidth=0.8)
    axes.text(0.97, 0.97, f"ρ = {number(individuals.rho[0], 2)}", ha="right", va="top", transform=axes.transAxes)

"""Psychometric functions over all standards and for each, and the effects of the order of presentation."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...curves import CELL, MOST_STANDARDS, fit_curves, stimulus_axis
from ...curves_figure import Axis
from ...curves_section import (
    PSE,
    PSE_RATIO,
    WEBER_FRACTION,
    curves_section,
    serial_section,
    undetermined,
    usual_measures,
)
from ...design import cells, label, varying
from ...inference import contrasts
from ...report import drawing
from ...report.section import PAGE_IN, Figure, Section, Table
from ...report.wording import capital, equals, interval, p_value, within
from ...serial import serial_weights
from ...settings import Psychometric
from ...summaries import Measure, cell_means, headings, left_out_of, means_table
from ...task import Context

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_PULL = Measure("central tendency", doubt="sigma_doubt")
_PULL_NOTE = (
    "Central tendency is how far a standard's PSE is pulled towards the middle standard: 0 is not at all, and 1 all "
    "the way. The Weber fraction does not count these shifts as noise. Seconds are those at the middle standard."
)
_BY_STANDARD = {"weber_fraction": WEBER_FRACTION, "pse_s": PSE, "pse_ratio": PSE_RATIO}
# The mixed models say whether these effects exist, so the findings only compare them.
_SERIAL = {
    "previous_standard": Measure("weight of the previous standard", findings="differences"),
    "previous_comparison": Measure("weight of the previous comparison", findings="differences"),
}


def fit_standards(trials: pd.DataFrame, settings: Psychometric) -> pd.DataFrame:
    """A curve over all standards, and one for each of them."""
    log = settings.discrimination_axis == "log"
    curves = fit_curves(trials, settings, log)
    most = trials[trials["scored"]].groupby(CELL)["level_s"].nunique().max()
    if not 1 < most <= MOST_STANDARDS:
        return curves
    return pd.concat([curves, fit_curves(trials, settings, log, by_level=True)], ignore_index=True)


def standards_sections(context: Context) -> list[Section]:
    trials, settings = context.trials, context.settings.psychometric
    fits = fit_standards(trials, settings)
    overall, single = fits[fits["level"] == "all"], fits[fits["level"] != "all"]
    axis = Axis("Comparison / standard", "P(comparison longer)", log=settings.discrimination_axis == "log")
    measures, notes = usual_measures(overall), []
    if overall["central_tendency"].notna().any():
        measures, notes = measures | {"central_tendency": _PULL}, [_PULL_NOTE]
    section = _with_order_effects(replace(curves_section(context, overall, axis, measures), notes=notes), overall)
    x, standard = stimulus_axis(trials, log=True), np.log(trials["level_s"].to_numpy())
    weights = serial_weights(trials, overall, x, standard, dict(zip(_SERIAL, (standard, x), strict=True)))
    each_standard = [_each_standard(single)] if len(single) else []
    return [section, *each_standard, serial_section(context, weights, _SERIAL)]


def _each_standard(curves: pd.DataFrame) -> Section:
    means = cell_means(curves, _BY_STANDARD, [*CELL, "standard_s"])
    columns = headings(means, CELL) | {"standard_s": "Standard (s)"}
    table = means_table("standard_means", "Means at each standard", means, _BY_STANDARD, columns)
    caption = "Means over participants with 95% intervals, from a separate curve for each standard."
    figures = [Figure("standards", caption, partial(_draw, means=means), (PAGE_IN, 2.2))] if means["n"].any() else []
    return Section(
        "Each standard",
        warnings=list(undetermined(curves, "single-standard curve")),
        figures=figures,
        tables=[table, Table("psychometric", "Each participant's curve at each standard", curves)],
    )


def _draw(canvas: "Canvas", means: pd.DataFrame) -> None:
    by, standards = varying(means, CELL), np.unique(means["standard_s"])
    left, right = canvas.subplots(1, 2)
    for axes, column in ((left, "weber_fraction"), (right, "pse_ratio")):
        own = means[means["measure"] == column]
        for index, (key, rows) in enumerate(cells(own, by)):
            line, style = own.iloc[rows], drawing.series(index) | {"linestyle": "-", "label": label(key, by) or None}
            apart = 1.02**index  # so that intervals do not hide each other
            drawing.means(axes, line["standard_s"] * apart, line[["mean", "ci_low", "ci_high"]], **style)
        axes.set(xscale="log", xlabel="Standard (s)", ylabel=capital(_BY_STANDARD[column].name))
        axes.set_xticks(standards, [f"{each:.3g}" for each in standards])
        axes.minorticks_off()
    left.set_ylim(bottom=0)
    right.axhline(1, color=drawing.GREY, linewidth=0.5, linestyle=":")
    drawing.legend(canvas, columns=4)


def _with_order_effects(section: Section, curves: pd.DataFrame) -> Section:
    # Negated, so that each difference reads "standard second minus standard first".
    negated = curves.assign(pse_s=-curves["pse_s"], dl_s=-curves["dl_s"])
    order = contrasts(negated, ["pse_s", "dl_s"], CELL, ["standard_position"])
    if not len(order):
        return section
    order = order.assign(
        contrast="standard second − standard first", effect=order["measure"].map({"pse_s": "Type A", "dl_s": "Type B"})
    )
    findings = [within(row["within"], _order_finding(row)) for row in order.to_dict("records")]
    table = Table("order_effects", "Type A and Type B order effects", order)
    return replace(section, findings=[*section.findings, *findings], tables=[*section.tables, table])


def _order_finding(row: Mapping[Any, Any]) -> str:
    if np.isnan(row["difference"]):
        return f"The data do not determine the {row['effect']} effect."
    measure = "PSE" if row["measure"] == "pse_s" else "difference limen"
    change = f"{interval(row['difference'], row['ci_low'], row['ci_high'])} s"
    if np.isnan(row["p"]):
        outcome = f"is estimated to change by {change}, which cannot be tested"
    else:
        verb = "changes by" if row["p_holm"] < 0.05 else "does not change reliably:"
        outcome = f"{verb} {change}, p {equals(p_value(row['p_holm']))}"
    others = [name for name in row["factor"].split(" and ") if name != "standard_position"]
    confound = f" The order always goes with the {others[0]}, which may be the cause." if others else ""
    return f"{row['effect']} effect: with the standard second, the {measure} {outcome}{left_out_of(row)}.{confound}"

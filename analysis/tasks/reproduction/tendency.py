"""The report's section on central tendency, with Figure 2 of Cicchini et al. (2012)."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...design import cells, label, varying
from ...report import drawing
from ...report.section import Figure, Section, Table
from ...report.wording import count
from ...summaries import Measure, headings, summarise
from ...task import Context
from .estimates import CELL

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_PANEL, _SERIES = ["modality", "group"], ["protocol", "condition", "range"]
_SAME_S = 0.011  # durations this near are one, give or take a frame
_NOTE = (
    "The constant error is the reproduction minus the sample. A regression index of 0 is veridical, and 1 is complete "
    "regression to the mean. With the constant error taken out, NBIAS is the error that depends on the sample, CV the "
    "scatter, and NRMSE both together, each as a share of the mean sample."
)
_METHOD = (
    "The constant error is the mean of reproduction minus sample, and the regression index is 1 minus the slope of "
    "reproductions on samples, each within a range. NBIAS and CV follow Eq. 2–5 of Cicchini et al. (2012), as root "
    "mean squares over the samples, corrected for their degrees of freedom. With under 10 repeats of each sample, a "
    "fitted curve stood in for the samples' means."
)


def tendency_section(context: Context, table: pd.DataFrame, means: pd.DataFrame) -> Section:
    """`table` has each participant's estimates, and `means` the means at each sample."""
    trials, sds = context.trials, context.settings.screening.slip_sds
    by = ["group", *CELL]
    measures = {
        "constant_error_s": Measure("constant error", "s"),
        "regression_index": Measure("regression index"),
        "previous_trial": Measure("slope on the previous sample", proviso=context.order_proviso),
        "cv": Measure("CV"),
        "nbias": Measure("NBIAS", findings="nothing", doubt="nbias_doubt"),
        "nrmse": Measure("NRMSE"),
    }
    summary = summarise("Central tendency", context.task, table, measures, by, over=["range"])
    slips, scored = trials["slip"].sum(), trials["scored"].sum()
    rule = (
        f"more than {sds:g} robust SDs (more where trials are few) from the participant's own line, both in seconds "
        "and in log seconds,"
    )
    screening = (
        f"Reproductions {rule} were left out as slips: {slips:,} of {count(scored, 'trial')} ({slips / scored:.1%})."
    )
    screening = screening if sds else "Slips were not screened."
    shown = {"participant": "Participant"} | headings(table, by) | {"n_trials": "Trials", "n_slips": "Slips"}
    shown |= {
        "constant_error_s": "Constant error (s)",
        "regression_index": "Regression index",
        "previous_trial": "Previous sample",
        "nbias": "NBIAS",
        "cv": "CV",
        "nrmse": "NRMSE",
    }
    return Section(
        "Central tendency",
        summary.findings,
        [_NOTE, screening],
        figures=_figures(trials[trials["scored"] & ~trials["slip"]], means[means["measure"] == "mean_s"]),
        tables=[*summary.tables, Table("reproduction", "Each participant's reproductions", table, shown)],
        methods=[screening, _METHOD, *summary.methods],
    )


def _figures(trials: pd.DataFrame, means: pd.DataFrame) -> list[Figure]:
    shown = varying(trials, ["group", *CELL])
    panel, series = ([column for column in among if column in shown] for among in (_PANEL, _SERIES))
    order = trials.groupby(_SERIES)["sample_s"].transform("mean").round(2)
    names = {label(key, series): order.iloc[rows[0]] for key, rows in cells(trials, series)}
    styles = {name: index for index, name in enumerate(sorted(names, key=names.__getitem__))}
    number = len(list(cells(means, panel)))
    across = trials["group"].nunique() if 1 < trials["group"].nunique() <= 4 else 3
    layout = {"panel": panel, "series": series, "styles": styles, "across": across}
    bars = "95% intervals over participants and " if means["n"].max() > 1 else ""
    caption = f"Mean reproduction against the sample, with {bars}fitted lines. The dashed line is equality."
    figures = [
        Figure(
            "central_tendency",
            caption,
            partial(_draw_means, means=means, **layout),
            drawing.grid_size(number, across, 2.1),
        )
    ]
    # The duration that most ranges share shows their pull most plainly.
    pairs = trials[["range", "level_s"]].drop_duplicates()
    sharing = {
        level: pairs["range"][(pairs["level_s"] - level).abs() < _SAME_S].nunique()
        for level in pairs["level_s"].unique()
    }
    if max(sharing.values()) > 1:
        level = np.median([level for level, ranges in sharing.items() if ranges == max(sharing.values())])
        level = min(sharing, key=lambda other: (-sharing[other], abs(other - level)))
        shared = trials.loc[(trials["level_s"] - level).abs() < _SAME_S, [*shown, "y"]]
        caption = f"Reproductions of the same {level:g} s sample (dashed) within each range."
        draw = partial(_draw_shared, shared=shared, level=level, **layout)
        figures.append(
            Figure("shared_duration", caption, draw, drawing.grid_size(len(list(cells(shared, panel))), across, 1.6))
        )
    return figures


def _draw_means(
    canvas: "Canvas", means: pd.DataFrame, panel: list[str], series: list[str], styles: dict[str, int], across: int
) -> None:
    parts = list(cells(means, panel))
    ends = means["level_s"].min(), means["level_s"].max()
    for axes, (key, rows) in zip(
        drawing.panels(canvas, len(parts), across, sharex=True, sharey=True), parts, strict=True
    ):
        axes.plot(ends, ends, "--", color=drawing.GREY, linewidth=0.7)
        for line, own in cells(means.iloc[rows], series):
            x, y = means["level_s"].to_numpy()[rows[own]], means[["mean", "ci_low", "ci_high"]].to_numpy()[rows[own]]
            index = styles[label(line, series)]
            drawing.means(axes, x, y, markersize=3, label=label(line, series) or None, **drawing.series(index))
            if len(x) > 1:
                axes.plot(x, np.polyval(np.polyfit(x, y[:, 0], 1), x), color=drawing.colour(index))
        axes.set_title(label(key, panel))
    canvas.supxlabel("Sample (s)", fontsize=8)
    canvas.supylabel("Reproduction (s)", fontsize=8)
    drawing.legend(canvas, columns=3, order=styles)


def _draw_shared(
    canvas: "Canvas",
    shared: pd.DataFrame,
    level: float,
    panel: list[str],
    series: list[str],
    styles: dict[str, int],
    across: int,
) -> None:
    parts = list(cells(shared, panel))
    edges = np.linspace(shared["y"].quantile(0.005) - 0.01, shared["y"].quantile(0.995) + 0.01, 15)
    centres = (edges[1:] + edges[:-1]) / 2
    for axes, (key, rows) in zip(
        drawing.panels(canvas, len(parts), across, sharex=True, sharey=True), parts, strict=True
    ):
        axes.axvline(level, linestyle="--", color=drawing.GREY, linewidth=0.7)
        for line, own in cells(shared.iloc[rows], series):
            index = styles[label(line, series)]
            share = np.histogram(shared["y"].to_numpy()[rows[own]], edges)[0] / len(own)
            axes.plot(centres, share, markersize=2.5, label=label(line, series), **drawing.series(index))
        axes.set_title(label(key, panel))
    canvas.supxlabel("Reproduction (s)", fontsize=8)
    canvas.supylabel("Share of trials", fontsize=8)
    drawing.legend(canvas, columns=3, order=styles)

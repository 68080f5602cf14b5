"""The report's section on central tendency, with Figure 2 of Cicchini et al. (2012)."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...design import cells, label, varying
from ...report import drawing
from ...report.section import Figure, Section, Table
from ...report.wording import count
from ...summaries import headings, means_sentence, summarise
from ...task import Context
from .estimates import CELL, MEASURES

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_PANEL, _SERIES = ["modality", "group"], ["protocol", "condition", "range"]
_SAME_S = 0.011  # durations this near are one, give or take a frame


def tendency_section(context: Context, table: pd.DataFrame) -> Section:
    trials, sds = context.trials, context.settings.screening.slip_sds
    by = ["group", *CELL]
    summary = summarise("Central tendency", context.task, table, MEASURES, by)
    findings = [
        *summary.findings,
        *(means_sentence(table, name, MEASURES[name], by) for name in ("previous_trial", "nrmse")),
    ]
    slips, scored = trials["slip"].sum(), trials["scored"].sum()
    rule = f"more than {sds:g} robust SDs from the participant's own log–log line"
    screening = (
        f"Reproductions {rule} were left out as slips: {slips:,} of {count(scored, 'trial')} ({slips / scored:.1%})."
    )
    screening = screening if sds else "Slips were not screened."
    shown = {"participant": "Participant"} | headings(table, by) | {"n_trials": "Trials", "n_slips": "Slips"}
    shown |= {
        "regression_index": "Regression index",
        "previous_trial": "Previous sample",
        "nbias": "NBIAS",
        "cv": "CV",
        "nrmse": "NRMSE",
    }
    method = (
        "The regression index is 1 minus the slope of reproductions on samples, within a range. NBIAS and CV follow "
        "Eq. 2–5 of Cicchini et al. (2012), as root mean squares over the samples."
    )
    return Section(
        "Central tendency",
        findings,
        ["A regression index of 0 is veridical, and 1 is complete regression to the mean.", screening],
        figures=_figures(trials[trials["scored"] & ~trials["slip"]]),
        tables=[*summary.tables, Table("reproduction", "Each participant's reproductions", table, shown)],
        methods=[screening, method, *summary.methods],
    )


def _figures(trials: pd.DataFrame) -> list[Figure]:
    shown = varying(trials, ["group", *CELL])
    panel, series = ([column for column in among if column in shown] for among in (_PANEL, _SERIES))
    order = trials.groupby(_SERIES)["sample_s"].transform("mean").round(2)
    names = {label(key, series): order.iloc[rows[0]] for key, rows in cells(trials, series)}
    styles = {name: index for index, name in enumerate(sorted(names, key=names.__getitem__))}
    each = trials.groupby([*shown, "level_s", "participant"], as_index=False)[["sample_s", "y"]].mean()
    means = each.groupby([*shown, "level_s"], as_index=False)[["sample_s", "y"]].mean()
    number = len(list(cells(means, panel)))
    across = trials["group"].nunique() if 1 < trials["group"].nunique() <= 4 else 3
    layout = {"panel": panel, "series": series, "styles": styles, "across": across}
    caption = "Mean reproduction against the sample, with fitted lines. The dashed line is equality."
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
        for level in means["level_s"].unique()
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
    ends = means["sample_s"].min(), means["sample_s"].max()
    for axes, (key, rows) in zip(
        drawing.panels(canvas, len(parts), across, sharex=True, sharey=True), parts, strict=True
    ):
        axes.plot(ends, ends, "--", color=drawing.GREY, linewidth=0.7)
        for line, own in cells(means.iloc[rows], series):
            x, y = means[["sample_s", "y"]].to_numpy()[rows[own]].T
            index = styles[label(line, series)]
            axes.plot(x, y, linestyle="", markersize=3, label=label(line, series) or None, **drawing.series(index))
            if len(x) > 1:
                axes.plot(x, np.polyval(np.polyfit(x, y, 1), x), color=drawing.colour(index))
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

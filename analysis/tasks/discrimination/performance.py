"""The report's section on accuracy and staircases."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...design import cells
from ...inference import group_means
from ...information import correct
from ...report import drawing
from ...report.section import PAGE_IN, Figure, Section, Table
from ...summaries import Measure, summarise
from ...task import Context
from .staircases import BLOCK, BY, estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_TRACKS = 100
_METHOD = "A staircase's threshold was its mean Δd over the second half of its block."


def accuracy_section(context: Context) -> Section:
    scored, table = context.trials[context.trials["scored"]], estimate(context.trials)
    right = correct(scored).dropna()
    findings = [f"{right.mean():.1%} of responses are correct."] if len(right) else []
    each = Table("accuracy", "Each participant's accuracy and staircase threshold", table)
    measures = {"accuracy": Measure("proportion correct", findings="differences")}
    if scored["staircase_delta"].isna().all():
        summary = summarise("Accuracy", context.task, table, measures, BY)
        return Section("Accuracy", findings + summary.findings, tables=[*summary.tables, each], methods=summary.methods)

    # A staircase holds accuracy constant, so only its threshold can show an effect.
    measures = {
        "threshold": Measure(
            "staircase threshold (Δd)", doubt="threshold_doubt", proviso=context.order_proviso, most_rough=1 / 3
        ),
        "accuracy": measures["accuracy"]._replace(findings="nothing"),
    }
    summary = summarise("Staircases", context.task, table, measures, BY)
    if len(summary.findings) > 1 and scored["level_s"].nunique() > 1:
        summary.findings[-1] += (
            " With several standards, a threshold grows with their pull on the PSE as well as with noise."
        )
    tracks = context.everyone[context.everyone["scored"] & context.everyone["staircase_delta"].notna()]
    tracks = tracks[[*BLOCK, "staircase_delta"]].assign(
        kept=tracks.index.isin(scored.index), step=tracks.groupby(BLOCK).cumcount() + 1
    )
    caption = (
        f"Left: staircases (at most {_MOST_TRACKS} kept ones are drawn), and their mean with its 95% interval over "
        "participants. Right: accuracy."
    )
    limit = context.settings.screening.max_delta
    draw = partial(_draw, tracks=tracks, accuracy=table["accuracy"].dropna(), limit=limit)
    return Section(
        "Accuracy",
        findings + summary.findings,
        figures=[Figure("staircases", caption, draw, (PAGE_IN, 2.4))],
        tables=[*summary.tables, each],
        methods=[_METHOD, *summary.methods],
    )


def _draw(canvas: "Canvas", tracks: pd.DataFrame, accuracy: pd.Series, limit: float) -> None:
    left, right = canvas.subplots(1, 2, width_ratios=[2.5, 1])
    for kept, colour, name in ((True, drawing.GREY, "kept"), (False, drawing.COLOURS[1], "excluded")):
        own = tracks[tracks["kept"] == kept]
        points = own[["step", "staircase_delta"]].to_numpy()
        for index, (_, rows) in zip(range(_MOST_TRACKS), cells(own, BLOCK), strict=False):
            left.plot(*points[rows].T, color=colour, linewidth=0.5, alpha=0.5, label=None if index else name)
    mean, style = group_means(tracks[tracks["kept"]], ["staircase_delta"], ["step"]), {"color": drawing.COLOURS[0]}
    left.fill_between(mean["step"], mean["ci_low"], mean["ci_high"], alpha=0.35, linewidth=0, zorder=3, **style)
    left.plot(mean["step"], mean["mean"], linewidth=1.4, label="mean of those kept", zorder=3, **style)
    if limit:
        left.axhline(limit, color="black", linewidth=0.5, linestyle=":", label="exclusion limit")
    highest = max(limit, tracks["staircase_delta"].max())
    left.set(xlabel="Scored trial of the block", ylabel="Δd", ylim=(0, 1.05 * highest))
    right.hist(accuracy, bins=np.arange(np.floor(accuracy.to_numpy().min(initial=0.6) * 50) / 50, 1.01, 0.02), **style)
    right.set(xlabel="Proportion correct", ylabel="Participants")
    right.locator_params(axis="y", integer=True)
    drawing.legend(canvas)

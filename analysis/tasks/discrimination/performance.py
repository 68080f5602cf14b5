"""Staircases and accuracy, and the exclusions that follow from them."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...design import STRATUM, cells
from ...history import SESSION
from ...report import drawing
from ...report.section import PAGE_IN, Figure, Section, Table
from ...settings import Screening
from ...summaries import summarise
from ...task import Context, Exclusion

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_TRACKS = 100


def screen(trials: pd.DataFrame, rules: Screening) -> list[Exclusion]:
    """Both rules are about staircases, and so need `staircase_delta`."""
    main = trials[trials["practice"] == 0]
    sessions = main.groupby(SESSION, as_index=False).agg(
        delta=("staircase_delta", "max"), n=("scored", "sum"), finished=("finished", "min")
    )
    sessions = sessions.dropna(subset="delta")
    sessions["usual"] = sessions.groupby("protocol")["n"].transform("median")
    found = []
    for participant, delta in sessions.groupby("participant")["delta"].max().items():
        if rules.max_delta and delta > rules.max_delta + 1e-9:
            reason = f"the staircase reached Δd = {delta:g}, above {rules.max_delta:g}"
            found.append(Exclusion(str(participant), "", reason, f"the staircase passed Δd = {rules.max_delta:g}"))
    for row in sessions.to_dict("records") if rules.min_share else ():
        if row["finished"] == 0:
            reason, rule = f"unfinished: stopped after {row['n']} trials", "unfinished"
        elif np.isnan(row["finished"]) and row["n"] < rules.min_share * row["usual"]:
            reason = f"unfinished: {row['n']} trials, where the median session has {row['usual']:g}"
            rule = f"under {100 * rules.min_share:g}% of the median session's trials"
        else:
            continue
        found.append(Exclusion(row["participant"], row["session"], reason, rule, row["protocol"]))
    return found


def accuracy_section(context: Context) -> Section:
    scored = context.trials[context.trials["scored"]]
    right = (scored["y"] == (scored["second_s"] > scored["first_s"])).where(scored["delta"] != 0).astype(float)
    by, late = ["group", *STRATUM], scored["trial"] > scored.groupby(SESSION)["trial"].transform("median")
    table = (
        scored.assign(right=right, late=scored["staircase_delta"].where(late))
        .groupby(["participant", *by], as_index=False)
        .agg(n_trials=("right", "size"), accuracy=("right", "mean"), threshold=("late", "mean"))
    )
    findings = [f"{right.mean():.1%} of responses are correct."] if right.notna().any() else []
    tables, figures = [Table("accuracy", "Each participant's accuracy and staircase threshold", table)], []
    if table["threshold"].notna().any():
        names = {"threshold": "staircase threshold (Δd over the second half)", "accuracy": "proportion correct"}
        summary = summarise("Staircases", context.task, table, names, by)
        findings, tables = findings + summary.findings, summary.tables + tables
        tracks = context.everyone[context.everyone["scored"] & context.everyone["staircase_delta"].notna()]
        tracks = tracks[[*SESSION, "condition", "staircase_delta"]].assign(kept=tracks.index.isin(scored.index))
        caption = f"Left: staircases (at most {_MOST_TRACKS} kept ones are drawn) and their mean. Right: accuracy."
        draw = partial(
            _draw, tracks=tracks, accuracy=table["accuracy"].dropna(), limit=context.settings.screening.max_delta
        )
        figures.append(Figure("staircases", caption, draw, (PAGE_IN, 2.4)))
    return Section("Accuracy", findings, figures=figures, tables=tables)


def _draw(canvas: "Canvas", tracks: pd.DataFrame, accuracy: pd.Series, limit: float) -> None:
    left, right = canvas.subplots(1, 2, width_ratios=[2.5, 1])
    for kept, colour, name in ((True, drawing.GREY, "kept"), (False, drawing.COLOURS[1], "excluded")):
        own = tracks[tracks["kept"] == kept]
        for index, (_, rows) in zip(range(_MOST_TRACKS), cells(own, [*SESSION, "condition"]), strict=False):
            track = own["staircase_delta"].to_numpy()[rows]
            left.plot(
                np.arange(len(track)) + 1, track, color=colour, linewidth=0.5, alpha=0.5, label=None if index else name
            )
        if kept:
            mean = own["staircase_delta"].groupby(own.groupby([*SESSION, "condition"]).cumcount() + 1).mean()
            left.plot(mean.index, mean, color=drawing.COLOURS[0], linewidth=1.6, label="mean of those kept", zorder=3)
    if limit:
        left.axhline(limit, color="black", linewidth=0.5, linestyle=":", label="exclusion limit")
    left.set(xlabel="Scored trial", ylabel="Δd", ylim=(0, None))
    right.hist(
        accuracy, bins=np.arange(np.floor(min(accuracy.min(), 0.6) * 50) / 50, 1.01, 0.02), color=drawing.COLOURS[0]
    )
    right.set(xlabel="Proportion correct", ylabel="Participants")
    right.locator_params(axis="y", integer=True)
    drawing.legend(canvas)

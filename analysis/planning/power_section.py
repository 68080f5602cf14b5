"""Count what simulated studies found, and report it as power."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...config import UserError
from ..design import cells
from ..inference import wilson
from ..report import drawing
from ..report.section import Figure, Section, Table
from ..report.wording import interval
from .runner import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

ALPHA, TARGET = 0.05, 0.8
_COLUMNS = ["effect", "participants", "trials", "power", "ci_low", "ci_high", "n_studies", "n_failed"]


def _outcomes(result: Result, names: Sequence[str], models: bool, link: bool) -> Iterator[tuple[str, bool | None]]:
    """None where the fit failed."""
    for name in names:
        p = result["p"].get(name, np.nan)
        yield name, None if np.isnan(p) else p < ALPHA
    if link:
        yield "gain link", result["link"] and (result["link"][1] > 0 or result["link"][2] < 0)
    if models:
        right = result["best"] == result["observer"]
        yield "true model has the lowest BIC", right if result["best"] else None
        yield "true model wins clearly", right and result["decided"] if result["best"] else None


def _tally(results: list[Result], models: bool) -> pd.DataFrame:
    names = list(dict.fromkeys(name for each in results for name in each["p"]))
    link = any(each["link"] for each in results)
    outcomes: dict[tuple[str, int, int], list[bool | None]] = {}
    for result in results:
        for name, found in _outcomes(result, names, models, link):
            outcomes.setdefault((name, result["trials"], result["participants"]), []).append(found)
    if not outcomes:
        raise UserError("No simulated study of this size could be analysed. Use more participants or trials.")
    rows = []
    for (name, trials, participants), found in outcomes.items():
        hits, failed = found.count(True), found.count(None)
        fitted = len(found) - failed
        low, high = wilson(hits, fitted)
        rows.append((name, participants, trials, hits / fitted if fitted else np.nan, low, high, len(found), failed))
    table = pd.DataFrame(rows, columns=pd.Index(_COLUMNS))
    return table.iloc[np.argsort(pd.factorize(table["effect"])[0], kind="stable")]


def power_section(results: list[Result], models: bool, method: str) -> Section:
    """`models` says whether observers were compared."""
    table, findings = _tally(results, models), []
    for name, own in table.dropna(subset="power").groupby("effect", sort=False):
        rows = own.to_dict("records")
        enough = [row for row in rows if row["power"] >= TARGET]
        row = min(
            enough, key=lambda row: row["participants"] * row["trials"], default=max(rows, key=lambda row: row["power"])
        )
        chance = interval(row["power"], row["ci_low"], row["ci_high"], 2)
        size = f"{row['participants']} participants × {row['trials']} trials, {chance}"
        findings.append(
            f"{name}: the smallest design with {TARGET:.0%} power is {size}."
            if enough
            else f"{name}: no design reaches {TARGET:.0%}. The best is {size}."
        )
    failed = table.groupby(["participants", "trials"])["n_failed"].max().sum()
    warnings = (
        [f"A fit failed or was not possible in at least {failed} of the studies. Power is that of the rest."]
        if failed
        else []
    )
    shown = {
        "effect": "Outcome",
        "participants": "Participants",
        "trials": "Trials",
        "power|ci_low|ci_high": "Power [95% CI]",
        "n_failed": "Failed",
    }
    note = "Intervals are Wilson's. A singular fit is not a failed one."
    figure = Figure(
        "power",
        "Power with its 95% interval.",
        partial(_draw, table=table),
        drawing.grid_size(table["effect"].nunique(), height_in=1.6),
    )
    notes = ["An effect that the observer does not have shows its rate of false alarms."]
    return Section(
        "Each size of study",
        findings,
        notes,
        warnings,
        [figure],
        [Table("power", "Power for each size of study", table, shown, note)],
        [method],
    )


def _draw(canvas: "Canvas", table: pd.DataFrame) -> None:
    groups = table.groupby("effect", sort=False)
    for axes, (name, own) in zip(drawing.panels(canvas, len(groups), sharex=True, sharey=True), groups, strict=True):
        axes.axhline(TARGET, color=drawing.GREY, linewidth=0.5, linestyle=":")
        for index, (key, rows) in enumerate(cells(own, ["trials"])):
            line = own.iloc[rows]
            axes.vlines(line["participants"], line["ci_low"], line["ci_high"], drawing.colour(index), linewidth=0.7)
            axes.plot(line["participants"], line["power"], label=f"{key['trials']} trials", **drawing.series(index))
        axes.set(ylim=(0, 1.03), xticks=table["participants"].unique())
        axes.set_title(str(name).replace("] ", "]\n"), fontsize=7)
    canvas.supxlabel("Participants", fontsize=8)
    canvas.supylabel("Power", fontsize=8)
    drawing.legend(canvas)

"""Predictive checks: where does each fitted observer miss what the participants did?"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..design import cells
from ..report import drawing
from ..report.section import PAGE_IN, Figure, Section, Table
from ..report.wording import listing, number, within
from ..tasks import TASKS
from .comparison import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_PANELS = 12
_TITLE = "What the observers predict"


def check(comparison: Comparison, trials: pd.DataFrame) -> pd.DataFrame:
    """Each statistic in the data, beside its median and central 95% in each model's simulated studies."""
    rows = []
    for statistic, (observed,) in TASKS[comparison.task].statistics(trials, trials["y"].to_numpy()[None]).items():
        if np.isnan(observed):
            continue
        for prediction in comparison.predictions:
            median, low, high = prediction.range_of(statistic)
            rows.append(
                {
                    "task": comparison.task,
                    "statistic": statistic.name,
                    "where": statistic.where,
                    "observed": observed,
                    "model": prediction.name,
                    "predicted": median,
                    "low": low,
                    "high": high,
                    "missed": not low <= observed <= high,
                    "label": prediction.label,
                    "headline": statistic.headline,
                }
            )
    return pd.DataFrame(rows)


def checks_section(comparison: Comparison, table: pd.DataFrame, seed: int) -> Section:
    if not len(table):
        return Section(_TITLE, notes=["There are too few trials for predictive checks."])
    best = comparison.ranked[0].model
    own = table[table["model"] == best.name]
    misses = [f"{_name(row)} ({_against(row)})" for row in own[own["missed"]].to_dict("records")]
    finding = (
        f"Simulated on this design, {best.label} reproduces {len(own) - len(misses)} "
        f"of {len(own)} descriptive statistics."
    )
    findings = [
        finding + (f" It misses {'; '.join(misses[:4])}{'; and others' * (len(misses) > 4)}." if misses else "")
    ]
    headlines = table[table["headline"]]
    findings += [_headline(headlines.iloc[rows]) for _, rows in cells(headlines, ["statistic"])]
    marked = table.assign(text=[number(row["predicted"], 3) + "*" * row["missed"] for row in table.to_dict("records")])
    wide = marked.groupby(["statistic", "where"], sort=False).agg(observed=("observed", "first"))
    wide = wide.join(marked.pivot(index=["statistic", "where"], columns="model", values="text")).reset_index()
    shown = {"statistic": "Statistic", "where": "Cell", "observed": "Data"} | {
        each.name: each.label for each in comparison.predictions
    }
    studies = len(next(iter(comparison.predictions[0].statistics.values())))
    panels = min(len(wide), _MOST_PANELS)
    across = 3 if panels in (5, 6, 9) else 4
    size = PAGE_IN, 0.3 + (0.65 + 0.13 * len(comparison.fits)) * -(-panels // across)
    draw = partial(_draw, table=table, count=panels, across=across)
    caption = (
        "The data (line) and each observer's median and central 95% over simulated studies. Open symbols are misses."
    )
    note = "* The data lie outside the central 95% of the observer's studies, as 1 statistic in 20 would by chance."
    if TASKS[comparison.task].responses:
        note += " Data and simulations alike get a plain probit without lapses, so values differ from earlier tables'."
    return Section(
        _TITLE,
        findings,
        figures=[Figure(f"{comparison.task}_checks", caption, draw, size)],
        tables=[
            Table(
                "predictive_checks",
                "Medians of the observers' simulated studies",
                table.drop(columns="headline"),
                shown,
                note,
                page=wide,
            )
        ],
        methods=[
            f"From each fit, {studies} studies were simulated on the participants' own trials (seed {seed}) and "
            "described like the data."
        ],
    )


def _name(row: dict) -> str:
    return f"“{row['statistic']}”" + (f" in {row['where']}" if row["where"] else "")


def _against(row: dict) -> str:
    return f"predicted {number(row['predicted'])}, observed {number(row['observed'])}"


def _headline(table: pd.DataFrame) -> str:
    """Which models get one statistic right in all its cells at once."""
    by_model = table.assign(error=(table["predicted"] - table["observed"]) ** 2).groupby("label", sort=False)
    right = [str(name) for name, missed in by_model["missed"].any().items() if not missed]
    errors = by_model["error"].sum()
    nearest = table[table["label"] == (errors[right] if right else errors).idxmin()]
    values = "; ".join(within(row["where"], _against(row)) for row in nearest.head(6).to_dict("records"))
    what = f"“{table['statistic'].iloc[0]}”"
    if len(nearest) > 1:
        what += " in all cells of the design at once"
    if right:
        verdict = f"{listing(right)} {'reproduce' if len(right) > 1 else 'reproduces'} {what}"
    else:
        verdict = f"No observer reproduces {what}"
    return f"{verdict}. The nearest is {nearest['label'].iloc[0]}: {values}."


def _draw(canvas: "Canvas", table: pd.DataFrame, count: int, across: int) -> None:
    groups = table.groupby(["statistic", "where"], sort=False)
    for axes, (_, own) in zip(drawing.panels(canvas, count, across, sharey=True), groups, strict=False):
        rows, missed = np.arange(len(own)), own["missed"].to_numpy()
        axes.axvline(own["observed"].iloc[0], color=drawing.COLOURS[1], linewidth=0.9)
        axes.hlines(rows, own["low"], own["high"], color=drawing.COLOURS[0], linewidth=0.9)
        axes.scatter(
            own["predicted"],
            rows,
            12,
            np.where(missed, "white", drawing.COLOURS[0]),
            edgecolors=drawing.COLOURS[0],
            zorder=3,
        )
        axes.set_yticks(rows, own["label"])
        axes.set(xlabel="\n".join(filter(None, own[["statistic", "where"]].iloc[0])), ylim=(len(own) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=3)

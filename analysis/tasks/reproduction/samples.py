"""The mean reproduction and its CV at each sample duration."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...design import cell_numbers, cells, label, varying
from ...inference import group_means
from ...report import drawing
from ...report.section import PAGE_IN, Figure, Section, Table
from ...summaries import headings
from .estimates import CELL
from .partition import sd_shortfall

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

BY = ["group", *CELL]
_MOST_LEVELS = 30  # in a cell, above which its samples count as continuous
_BINS = 8
_MEASURES = ("mean_s", "cv")


def each_sample(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each participant, cell and sample. Continuous samples are put in bins, each named by its mean."""
    columns = ["participant", *BY, "level_s", "sample_s", "y"]
    used = trials.loc[trials["scored"] & ~trials["slip"], columns].reset_index(drop=True)
    level_s = used["level_s"].to_numpy(copy=True)
    for _, rows in cells(used, CELL):
        if len(np.unique(level_s[rows])) > _MOST_LEVELS:
            samples = used["sample_s"].iloc[rows]
            level_s[rows] = samples.groupby(pd.qcut(samples, _BINS, duplicates="drop")).transform("mean").round(4)
    # Samples within a level or bin differ a little, and what follows from that is not scatter.
    person = cell_numbers(used, ["participant", *BY])
    x = used["sample_s"] - used["sample_s"].groupby(person).transform("mean")
    spread = (x * x).groupby(person).transform("mean")
    slope = (x * used["y"]).groupby(person).transform("mean") / spread.where(spread.pow(0.5) > 0.03 * level_s)
    levelled = used["y"] - slope.fillna(0) * (used["sample_s"] - level_s)
    table = (
        used.assign(level_s=level_s, levelled=levelled)
        .groupby(["participant", *BY, "level_s"], as_index=False)
        .agg(n_trials=("y", "size"), mean_s=("levelled", "mean"), sd_s=("levelled", "std"))
    )
    true_sd = table["sd_s"] / sd_shortfall(np.maximum(table["n_trials"].to_numpy(float) - 1, 1))
    return table.assign(cv=true_sd / table["mean_s"])


def sample_means(each: pd.DataFrame) -> pd.DataFrame:
    return group_means(each, _MEASURES, [*BY, "level_s"])


def samples_section(each: pd.DataFrame, means: pd.DataFrame) -> Section:
    held, cvs = (means[means["measure"] == column].reset_index(drop=True) for column in _MEASURES)
    page = held.join(cvs[["n", "mean", "ci_low", "ci_high"]].add_prefix("cv_"))
    shown = headings(page, BY) | {"level_s": "Sample (s)", "n": "n", "mean|ci_low|ci_high": "Reproduction (s)"}
    note = "Means over participants, with 95% intervals."
    notes, figures = [], []
    if cvs["n"].any():
        shown |= {"cv_mean|cv_ci_low|cv_ci_high": "CV"}
        if not page["cv_n"].equals(page["n"]):
            shown |= {"cv_n": "n with a CV"}
        notes.append(
            "Here the CV is the SD of a participant's reproductions of one sample, over their mean. "
            "Scalar timing would keep it the same at every duration."
        )
        caption = "The mean CV at each sample, with its 95% interval over participants."
        if cvs["range"].nunique() > 1:
            caption += " Each range has a line of its own."
        figures.append(Figure("cv_by_sample", caption, partial(_draw, cvs=cvs), (PAGE_IN, 2.4)))
    else:
        notes.append("There is no CV at each sample, since no participant reproduced the same one twice.")
    tables = [
        Table("sample_means", "Reproductions of each sample", means, shown, note, page),
        Table("reproduction_by_sample", "Each participant's reproductions of each sample", each),
    ]
    return Section("Each sample", notes=notes, figures=figures, tables=tables)


def _draw(canvas: "Canvas", cvs: pd.DataFrame) -> None:
    axes = canvas.subplots()
    series = varying(cvs, BY[:-1])
    for index, (key, rows) in enumerate(cells(cvs, series)):
        style = drawing.series(index) | {"linestyle": "-", "linewidth": 0.7, "label": label(key, series) or None}
        for _, own in cells(cvs.iloc[rows], ["range"]):
            line = cvs.iloc[rows[own]]
            drawing.means(axes, line["level_s"], line[["mean", "ci_low", "ci_high"]], markersize=3, **style)
    if cvs["level_s"].max() > 10 * cvs["level_s"].min():
        axes.set_xscale("log")
        axes.locator_params(axis="x", subs=(1, 2, 5))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    axes.set(xlabel="Sample (s)", ylabel="CV", ylim=(0, None))
    drawing.legend(canvas, columns=4)

"""The report's section on whether more precise participants are less biased."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...inference import fisher_interval, spearman
from ...report import drawing
from ...report.section import COLUMN_IN, Figure, Section, Table
from ...report.wording import interval, listing, number, within
from ...task import Prediction, Statistic
from .individuals import MIN_CORRELATED, RHO, Individuals

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def bias_sections(regressions: Iterable[Individuals], predictions: Sequence[Prediction]) -> list[Section]:
    correlated = [each for each in regressions if each.correlated]
    if not correlated:
        need = f"at least {MIN_CORRELATED} participants, each with more than one standard"
        return [Section("Precision and bias", notes=[f"The precision–bias correlation is left out: it needs {need}."])]
    return [_section(each, predictions, f"_{n}" * (len(correlated) > 1)) for n, each in enumerate(correlated, start=1)]


def _section(data: Individuals, predictions: Sequence[Prediction], suffix: str) -> Section:
    where, rho, n = data.stratum.where, data.rho[0], len(data.participants)
    rows = [("data", "Data", rho, *fisher_interval(rho, n))]
    rows += [
        (each.name, each.label, *np.nanquantile(each.statistics[Statistic(RHO, where)], [0.5, 0.025, 0.975]))
        for each in predictions
    ]
    table = pd.DataFrame(rows, columns=pd.Index(["source", "label", "rho", "ci_low", "ci_high"])).assign(
        n=n, **data.stratum.key
    )
    direction = (
        "less biased" if rows[0][4] < 0 else "more biased" if rows[0][3] > 0 else "not reliably more or less biased"
    )
    finding = f"More precise participants are {direction}: Spearman's ρ = {interval(*rows[0][2:], digits=2)}."
    if predictions:
        fitting = [title for _, title, _, low, high in rows[1:] if low <= rho <= high]
        finding += (
            " On this design, that is "
            f"{f'within the range of {listing(fitting)}' if fitting else 'outside the range of every observer'}."
        )
    each = data.table()
    raw = spearman(data.beta["delta"], data.beta["standard"])[0]
    caption = (
        "The raw coefficient of the standard, which grows with precision even where the "
        f"constant error is the same (ρ = {number(raw, 2)})."
    )
    note = "The data's interval is from Fisher's z. An observer's is the central 95% of studies simulated from its fit."
    return Section(
        within(where, "Precision and bias"),
        [within(where, finding)],
        [
            "Bias is the constant error, β(standard) / β(delta). "
            "Judge ρ against what each observer gives on this design, and not against 0."
        ],
        figures=[Figure(f"precision_raw_bias{suffix}", caption, partial(_draw_raw, each=each), (COLUMN_IN, 2.3))],
        tables=[
            Table(
                "precision_bias",
                "The correlation between precision and bias",
                table,
                {"label": "Responses of", "rho|ci_low|ci_high": "ρ [95%]"},
                note,
            ),
            Table("participant_probits", "Each participant's probit coefficients", each),
        ],
        methods=[
            "Precision, β(delta), and bias, β(standard) / β(delta), came from a probit regression for each participant."
        ],
    )


def _draw_raw(canvas: "Canvas", each: pd.DataFrame) -> None:
    axes = canvas.subplots()
    axes.plot(
        each["delta"], each["standard"], "o", color=drawing.COLOURS[0], markersize=3, alpha=drawing.opacity(len(each))
    )
    axes.set(xlabel="Precision, β(delta) (probits per Δd)", ylabel="β(standard) (probits per s)")

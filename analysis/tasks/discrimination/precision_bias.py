"""The report's section on whether more precise participants are less biased."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ....models.data import Floats
from ....models.fitting import Z
from ...inference import fisher_interval, spearman
from ...information import LEAST_OWN
from ...report import drawing
from ...report.section import COLUMN_IN, Figure, Section, Table
from ...report.wording import interval, listing, number, within
from ...task import Prediction, Statistic
from .individuals import MIN_CORRELATED, RHO, Individuals

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_INFORMATIVE = f"who have enough trials, are above chance and made at least {LEAST_OWN} errors"


def bias_sections(regressions: Iterable[Individuals], predictions: Sequence[Prediction]) -> list[Section]:
    correlated = [each for each in regressions if each.correlated]
    if not correlated:
        need = f"at least {MIN_CORRELATED} participants with more than one standard, {_INFORMATIVE}"
        return [Section("Precision and bias", notes=[f"The precision–bias correlation is left out: it needs {need}."])]
    return [_section(each, predictions, f"_{n}" * (len(correlated) > 1)) for n, each in enumerate(correlated, start=1)]


def _direction(low: float, high: float, bias: Floats) -> str:
    """The bias has a sign, so a lower value is a smaller bias only where it is mostly above 0."""
    if low <= 0 <= high:
        return "Precision is not reliably related to bias"
    if abs(np.sign(bias).sum()) <= Z * np.sqrt(len(bias)):  # the sign test
        return f"Bias takes both signs, and is {'lower' if high < 0 else 'higher'} in more precise participants"
    return f"More precise participants are {'less' if high * np.median(bias) < 0 else 'more'} biased"


def _section(data: Individuals, predictions: Sequence[Prediction], suffix: str) -> Section:
    where, rho, each = data.stratum.where, data.rho[0], data.table()
    known = each.dropna(subset="bias")
    low, high = fisher_interval(rho, len(known))
    rows = [("data", "Data", rho, low, high)]
    rows += [(model.name, model.label, *model.range_of(Statistic(RHO, where))) for model in predictions]
    table = pd.DataFrame(rows, columns=pd.Index(["source", "label", "rho", "ci_low", "ci_high"]))
    table = table.assign(n=len(known), **data.stratum.key)
    finding = f"{_direction(low, high, known['bias'].to_numpy())}: Spearman's ρ = {interval(rho, low, high, digits=2)}"
    if len(known) < data.stratum.people:
        finding += f", in only the {len(known)} of {data.stratum.people} participants {_INFORMATIVE}"
    finding += "."
    if predictions:
        fitting = [title for _, title, _, least, most in rows[1:] if least <= rho <= most]
        finding += (
            " On this design, that is "
            f"{f'within the range of {listing(fitting)}' if fitting else 'outside the range of every observer'}."
        )
    raw = spearman(data.precision, data.beta["standard"])[0]
    caption = (
        f"Each participant's β(standard), not divided by their precision, against that precision "
        f"(ρ = {number(raw, 2)}). If all had the median bias, they would lie on the dashed line."
    )
    note = "The data's interval is from Fisher's z. An observer's is the central 95% of studies simulated from its fit."
    return Section(
        within(where, "Precision and bias"),
        [within(where, finding)],
        [
            "Bias is the constant error, β(standard) / β(delta). "
            "Judge ρ against what each observer gives on this design, and not against 0."
        ],
        figures=[Figure(f"precision_raw_bias{suffix}", caption, partial(_draw_raw, each=known), (COLUMN_IN, 2.3))],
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
    ends = np.array([0, each["delta"].max()])
    axes.plot(ends, each["bias"].median() * ends, "--", color=drawing.GREY, linewidth=0.8)
    axes.set(xlabel="Precision, β(delta) (probits per Δd)", ylabel="β(standard) (probits per s)")

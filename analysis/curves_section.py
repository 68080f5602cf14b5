"""The report's sections on psychometric functions, and on the trial before."""

from collections.abc import Iterator, Mapping

import pandas as pd

from .curves import CELL, interval_columns
from .curves_figure import Axis, curves_figure
from .design import varying
from .report.section import Section, Table
from .report.wording import capital, count
from .summaries import Measure, headings, summarise
from .task import Context

_TITLE = "Psychometric functions"
WEBER_FRACTION = Measure("Weber fraction", doubt="sigma_doubt")
PSE = Measure("PSE", "s", doubt="pse_doubt")
PSE_RATIO = Measure("ratio of PSE to standard", doubt="pse_doubt")
LIMEN = Measure("difference limen", "s", "nothing", "sigma_doubt")


def usual_measures(curves: pd.DataFrame) -> dict[str, Measure]:
    """PSEs in seconds can be compared only where all have the same standard."""
    alike = curves["standard_s"].max() < 1.01 * curves["standard_s"].min()
    if alike and curves["central_tendency"].isna().all():
        return {"weber_fraction": WEBER_FRACTION, "pse_s": PSE, "dl_s": LIMEN}
    in_seconds = PSE._replace(findings="nothing")
    return {"weber_fraction": WEBER_FRACTION, "pse_ratio": PSE_RATIO, "pse_s": in_seconds, "dl_s": LIMEN}


def curves_section(context: Context, curves: pd.DataFrame, axis: Axis, measures: Mapping[str, Measure]) -> Section:
    """The first two of the `measures` are drawn."""
    task, settings = context.task, context.settings.psychometric
    summary = summarise(_TITLE, task, curves, measures, _cell(curves))
    drawn = dict(list(measures.items())[:2])
    shown = {"participant": "Participant"} | headings(curves, CELL) | {"n_trials": "Trials"}
    shown |= {"|".join(interval_columns(column)): capital(measure.heading) for column, measure in drawn.items()}
    page = curves.assign(remark=[_remark(*row) for row in curves[["flag", "pse_doubt", "sigma_doubt"]].to_numpy()])
    caption, note = "Each participant's psychometric function", "Values are posterior medians with 95% intervals."
    table = Table("psychometric", caption, curves, shown | {"remark": "Note"}, note, page)
    figures = []
    if (curves["flag"] == "").any():
        figures.append(curves_figure(task, context.trials, curves, drawn, axis, settings))
    method = (
        f"Cumulative {settings.sigmoid.replace('gauss', 'Gauss')} functions of "
        f"{'log' if axis.log else 'linear'} duration, with a lapse rate "
        f"of {settings.lapse:g}, were fitted to each participant's responses as "
        "posterior medians under Jeffreys's prior times √σ."
    )
    if curves["central_tendency"].notna().any():
        method += " Each standard had its own PSE, and all had one Weber fraction."
    return Section(
        _TITLE,
        summary.findings,
        warnings=list(undetermined(curves, "curve")),
        figures=figures,
        tables=[*summary.tables, table],
        methods=[method, *summary.methods],
    )


def serial_section(context: Context, weights: pd.DataFrame, measures: Mapping[str, Measure]) -> Section:
    title = "The trial before"
    measures = {column: measure for column, measure in measures.items() if weights[column].notna().any()}
    if not measures:
        reason = "too few participants' trials have a known trial before them, and a curve that rises"
        return Section(title, notes=[f"The weight of the trial before is left out: {reason}."])
    measures = {
        column: measure._replace(doubt="sigma_doubt", proviso=context.order_proviso)
        for column, measure in measures.items()
    }
    summary = summarise(title, context.task, weights, measures, _cell(weights))
    note = (
        "A weight says how much a duration on the trial before counts in the choice, where the present stimulus "
        "counts 1. Above 0, the present one seems longer after a long one."
    )
    method = (
        "The weight of the trial before was its coefficient in each participant's probit regression, "
        "over that of the present stimulus."
    )
    tables = [*summary.tables, Table("serial_weights", "Each participant's weights", weights)]
    return Section(title, summary.findings, [note], tables=tables, methods=[method, *summary.methods])


def undetermined(curves: pd.DataFrame, noun: str) -> Iterator[str]:
    flagged = curves["flag"][curves["flag"] != ""].value_counts()
    if reasons := "; ".join(f"{why}, in {number}" for why, number in flagged.items()):
        yield (
            f"The data do not determine {flagged.sum()} of {count(len(curves), noun)}, "
            f"which are left empty and out of the means: {reasons}."
        )


def _cell(curves: pd.DataFrame) -> list[str]:
    return [column for column in CELL if column != "standard_position" or varying(curves, [column])]


def _remark(flag: str, pse_doubt: str, sigma_doubt: str) -> str:
    if flag:
        return f"not determined: {flag}"
    return f"rough: {pse_doubt or sigma_doubt}" if pse_doubt or sigma_doubt else ""

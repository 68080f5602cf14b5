"""Psychometric functions for each standard, and the effects of the order of presentation."""

from dataclasses import replace

import pandas as pd

from ...curves import CELL, fit_curves
from ...curves_section import curves_section
from ...inference import contrasts
from ...report.section import Section, Table
from ...report.wording import equals, interval, p_value, within
from ...settings import Psychometric
from ...task import Context

_MOST_LEVELS = 12


def fit_standards(trials: pd.DataFrame, settings: Psychometric) -> pd.DataFrame:
    """A curve over all standards, and one for each of them."""
    log = settings.discrimination_axis == "log"
    several = 1 < trials["level_s"][trials["scored"]].nunique() <= _MOST_LEVELS
    return pd.concat(
        [fit_curves(trials, settings, log, by_level) for by_level in (False, True)[: 1 + several]], ignore_index=True
    )


def standards_section(context: Context) -> Section:
    fits = fit_standards(context.trials, context.settings.psychometric)
    overall, log = fits[fits["level"] == "all"], context.settings.psychometric.discrimination_axis == "log"
    section = curves_section(context, fits, ("Comparison / standard", "P(comparison longer)"), log)
    # Negated, so that each difference reads "standard second minus standard first".
    order = contrasts(
        overall.assign(pse_s=-overall["pse_s"], dl_s=-overall["dl_s"]), ["pse_s", "dl_s"], CELL, ["standard_position"]
    )
    if not len(order):
        return section
    order = order.assign(
        contrast="standard second − standard first", effect=order["measure"].map({"pse_s": "Type A", "dl_s": "Type B"})
    )
    findings = [
        within(
            row["within"],
            f"{row['effect']} effect: with the standard second, "
            f"the {'PSE' if row['measure'] == 'pse_s' else 'difference limen'} "
            f"changes by {interval(row['difference'], row['ci_low'], row['ci_high'])} s"
            + (f", p {equals(p_value(row['p_holm']))}." if row["n"] > 1 else "."),
        )
        for row in order.to_dict("records")
    ]
    table = Table("order_effects", "Type A and Type B order effects", order)
    return replace(section, findings=[*section.findings, *findings], tables=[*section.tables, table])

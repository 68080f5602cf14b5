"""Bisection by a middle marker. The axis is that marker's time, and the Weber fraction is σ over half the whole."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..curves import fit_curves
from ..curves_figure import Axis
from ..curves_section import curves_section, usual_measures
from ..design import STRATUM, levels
from ..report.section import Section
from ..settings import AnalysisSettings
from ..task import Context
from .one_stimulus import OneStimulus


class Bisection(OneStimulus):
    durations = ("first_s", "second_s")
    responses = ("shorter", "longer")
    shared_marker = True
    pse_name = "PSE"
    caveats = (
        "Bisection says little about observers: its intervals are all near the middle, where a reference hardly "
        "moves them, and 50 trials barely fix one person's noise. Expect no decision, and doubt a narrow one.",
        "For the same reason, do not quote g or q from bisection. In simulated studies they come back biased, and "
        "their intervals are too narrow.",
    )

    def code(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        half = (trials["first_s"] + trials["second_s"]) / 2
        return trials.assign(
            y=self._choices(trials),
            typical_s=half.groupby([trials[column] for column in STRATUM]).transform("median"),
            stimulus_s=trials["first_s"],
            standard_s=half,
            level_s=levels(trials, half),
            flip=True,
            range="",
        )

    def curves(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        return fit_curves(trials, settings.psychometric)

    def sections(self, context: Context) -> list[Section]:
        curves = self.curves(context.trials, context.settings)
        axis = Axis("Time of the middle marker / midpoint", "P(first interval longer)")
        measures = usual_measures(curves)
        if "pse_ratio" in measures:
            measures["pse_ratio"] = measures["pse_ratio"]._replace(name="ratio of PSE to midpoint")
        return [curves_section(context, curves, axis, measures), self._serial_section(context, curves)]

    def procedure(self, protocol: Mapping[str, Any]) -> str:
        placed = {
            "joint": "1.3 σ before or after the PSE, under a running joint posterior over both",
            "quest": "at the PSE by QUEST",
        }
        return (
            f"Three markers spanned {protocol['total_s']:g} s, and participants said which of the two intervals was "
            f"longer. The middle marker was placed {placed[protocol['procedure']]}."
        )

"""Short or long? The bisection point is the PSE, and the Weber ratio the difference limen over it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ..curves import CELL, fit_curves, interval_columns
from ..curves_section import curves_section
from ..design import STRATUM
from ..report.section import Section
from ..report.wording import listing
from ..settings import AnalysisSettings
from ..summaries import means_sentence
from ..task import Context
from .one_stimulus import OneStimulus

_MEASURES = {"pse_s": "bisection point (s)", "weber_ratio": "Weber ratio", "dl_s": "difference limen (s)"}


class Categorization(OneStimulus):
    durations = ("sample_s",)
    responses = ("short", "long")

    def code(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        """The anchors are taken to be the shortest and the longest duration shown in a valid trial."""
        shown = trials["sample_s"].where(trials["valid"] == 1).groupby([trials[column] for column in STRATUM])
        boundary = (shown.transform("min") * shown.transform("max")).pow(0.5).fillna(trials["sample_s"])
        return trials.assign(
            y=self._choices(trials),
            first_s=boundary,
            second_s=trials["sample_s"],
            typical_s=boundary,
            stimulus_s=trials["sample_s"],
            standard_s=boundary,
            flip=False,
        )

    def curves(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        curves = fit_curves(trials, settings.psychometric)
        for ratio, spread in (("weber_fraction", "sigma_s"), ("weber_ratio", "dl_s")):
            curves[interval_columns(ratio)] = curves[interval_columns(spread)].div(curves["pse_s"], axis=0)
        return curves

    def sections(self, context: Context) -> list[Section]:
        curves = self.curves(context.trials, context.settings)
        labels = "Sample / geometric mean of the anchors", "P(long)"
        section = curves_section(context, curves, labels, measures=_MEASURES)
        ratios = means_sentence(curves, "weber_ratio", "Weber ratio", CELL)
        return [replace(section, findings=[*section.findings, ratios])]

    def procedure(self, protocol: Mapping[str, Any]) -> str:
        probes = listing([f"{probe:g}" for probe in protocol["probes_s"]])
        return (
            f"After training on anchors of {protocol['short_s']:g} and {protocol['long_s']:g} s, participants called "
            f"probes of {probes} s short or long." + " Only the training had feedback." * protocol["feedback"]
        )

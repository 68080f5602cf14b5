"""Short or long? The bisection point is the PSE, and the Weber ratio the difference limen over it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...models.data import Floats
from ..curves import fit_curves, interval_columns
from ..curves_figure import Axis
from ..curves_section import LIMEN, PSE, WEBER_FRACTION, curves_section
from ..design import STRATUM
from ..psychometric import SIGMOIDS
from ..report.section import Section
from ..report.wording import listing
from ..settings import AnalysisSettings
from ..task import Context
from .one_stimulus import OneStimulus

_MEASURES = {
    "pse_s": PSE._replace(name="bisection point"),
    "weber_ratio": WEBER_FRACTION._replace(name="Weber ratio"),
    "dl_s": LIMEN,
}


class Categorization(OneStimulus):
    durations = ("sample_s",)
    responses = ("short", "long")
    pse_name = "bisection point"

    def _precision(self, sigma: Floats, pse: Floats) -> tuple[str, Floats]:
        return "Weber ratio", SIGMOIDS["gaussian"].limen * sigma / np.maximum(pse, 1e-6)

    def code(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        """The anchors are taken to be the shortest and the longest duration shown in a valid trial."""
        cell = [trials[column] for column in ("group", *STRATUM, "range")]
        shown = trials["sample_s"].where(trials["valid"] == 1).groupby(cell)
        boundary = (shown.transform("min") * shown.transform("max")).pow(0.5).fillna(trials["sample_s"])
        return trials.assign(
            y=self._choices(trials),
            first_s=boundary,
            second_s=trials["sample_s"],
            typical_s=boundary,
            stimulus_s=trials["sample_s"],
            standard_s=boundary,
            level_s=boundary,
            flip=False,
        )

    def curves(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        curves = fit_curves(trials, settings.psychometric)
        for ratio, spread in (("weber_fraction", "sigma_s"), ("weber_ratio", "dl_s")):
            curves[interval_columns(ratio)] = curves[interval_columns(spread)].div(curves["pse_s"], axis=0)
        return curves

    def sections(self, context: Context) -> list[Section]:
        curves = self.curves(context.trials, context.settings)
        axis = Axis("Sample (s)", "P(long)", seconds=True)
        return [curves_section(context, curves, axis, _MEASURES), self._serial_section(context, curves)]

    def procedure(self, protocol: Mapping[str, Any]) -> str:
        probes = listing([f"{probe:g}" for probe in protocol["probes_s"]])
        anchors, times = f"{protocol['short_s']:g} and {protocol['long_s']:g} s", protocol["demonstration"]["times"]
        sentences = []
        if times:
            often = "once" if times == 1 else f"{times} times"
            sentences.append(
                f"Anchors of {anchors} were first demonstrated {often} each, in turn and labelled short and long."
            )
        if protocol["practice_trials"]:
            sentences.append(
                f"After training on {'them' if times else f'anchors of {anchors}'}, participants called probes of "
                f"{probes} s short or long."
            )
            if protocol["feedback"]:
                sentences.append("Only the training had feedback.")
        else:
            sentences.append(f"Without training, participants called probes of {probes} s short or long.")
        return " ".join(sentences)

"""What bisection and categorization share: one duration varies, and is judged against a fixed middle."""

from typing import ClassVar

import numpy as np
import pandas as pd

from ...models.data import Floats
from ..curves import stimulus_axis, stimulus_longer
from ..curves_section import serial_section
from ..design import STRATUM, cells, label, varying
from ..history import lag
from ..inference import mean_of
from ..probit import probit
from ..report.section import Section
from ..report.wording import within
from ..serial import serial_weights
from ..summaries import Measure
from ..task import Context, Statistic, TaskAnalysis


class OneStimulus(TaskAnalysis):
    pse_name: ClassVar[str]

    def statistics(self, trials: pd.DataFrame, y: Floats) -> dict[Statistic, Floats]:
        """In the units of the report's tables. A slope can be extreme, so what depends on it is a median."""
        found, shown_s = {}, (trials["stimulus_s"].min(), trials["stimulus_s"].max())
        for where, (beta, middle_s) in _simple_probits(trials, y).items():
            intercept, slope, previous = np.moveaxis(beta, -1, 0)
            slope = np.maximum(slope, 1e-6)
            pse = 1 - intercept / slope
            name, precision = self._precision(1 / slope, pse)
            found[Statistic(f"Median {name}", where)] = np.median(precision, axis=1)
            found[Statistic(f"Mean {self.pse_name} (s)", where)] = np.clip(pse * middle_s, *shown_s).mean(axis=1)
            found[Statistic("Median weight of the previous stimulus", where)] = np.median(previous / slope, axis=1)
        return found

    def effects(self, trials: pd.DataFrame) -> dict[str, float]:
        found = {}
        for where, (beta, _) in _simple_probits(trials, trials["y"].to_numpy()[None]).items():
            found[within(where, "constant error")] = mean_of(beta[0, :, 0]).p
            found[within(where, "previous stimulus")] = mean_of(beta[0, :, 2]).p
        return found

    def _precision(self, sigma: Floats, pse: Floats) -> tuple[str, Floats]:
        """The task's measure of precision and its name, from σ and the PSE as shares of the middle."""
        return "Weber fraction", sigma

    def _serial_section(self, context: Context, curves: pd.DataFrame) -> Section:
        trials, x = context.trials, stimulus_axis(context.trials, log=False)
        weights = serial_weights(trials, curves, x, np.log(trials["level_s"].to_numpy()), {"previous_stimulus": x})
        return serial_section(context, weights, {"previous_stimulus": Measure("weight of the previous stimulus")})


def _simple_probits(trials: pd.DataFrame, y: Floats) -> dict[str, tuple[Floats, float]]:
    """Each cell's coefficients as sets × participants × (intercept, stimulus, the one before), and its middle."""
    x = stimulus_axis(trials, log=False)
    design = np.column_stack([np.ones(len(x)), x, np.nan_to_num(lag(trials, x))])
    yes, scored = stimulus_longer(trials, y), np.flatnonzero(trials["scored"])
    by, found = varying(trials, ["group", *STRATUM, "range"]), {}
    for key, rows in cells(trials.iloc[scored], by):
        cell = scored[rows]
        people = [cell[own] for _, own in cells(trials.iloc[cell], ["participant"])]
        beta = np.stack([probit(design[own], yes[:, own]) for own in people], axis=1)
        found[label(key, by)] = beta, float(trials["typical_s"].iloc[cell].median())
    return found

"""What bisection and categorization share: one duration varies, and is judged against a fixed middle."""

import numpy as np
import pandas as pd

from ...models.data import Floats
from ..curves import stimulus_axis, stimulus_longer
from ..design import STRATUM, cells, label, varying
from ..history import lag
from ..inference import mean_of
from ..probit import probit
from ..report.wording import within
from ..task import Statistic, TaskAnalysis


class OneStimulus(TaskAnalysis):
    def statistics(self, trials: pd.DataFrame, y: Floats) -> dict[Statistic, Floats]:
        """Medians over participants."""
        found = {}
        for where, beta in _simple_probits(trials, y).items():
            intercept, slope, previous = np.moveaxis(beta, -1, 0)
            slope = np.maximum(slope, 1e-6)
            found[Statistic("Weber fraction", where)] = np.median(1 / slope, axis=1)
            found[Statistic("PSE / midpoint", where)] = np.median(1 - intercept / slope, axis=1)
            found[Statistic("Previous stimulus (β)", where)] = np.median(previous, axis=1)
        return found

    def effects(self, trials: pd.DataFrame) -> dict[str, float]:
        found = {}
        for where, beta in _simple_probits(trials, trials["y"].to_numpy()[None]).items():
            found[within(where, "constant error")] = mean_of(beta[0, :, 0]).p
            found[within(where, "previous stimulus")] = mean_of(beta[0, :, 2]).p
        return found


def _simple_probits(trials: pd.DataFrame, y: Floats) -> dict[str, Floats]:
    """For each cell, coefficients as sets × participants × (intercept, stimulus, the stimulus before)."""
    x = stimulus_axis(trials, log=False)
    design = np.column_stack([np.ones(len(x)), x, np.nan_to_num(lag(trials, x))])
    yes, scored = stimulus_longer(trials, y), np.flatnonzero(trials["scored"])
    by, found = varying(trials, STRATUM), {}
    for key, rows in cells(trials.iloc[scored], [*by, "participant"]):
        found.setdefault(label(key, by), []).append(probit(design[scored[rows]], yes[:, scored[rows]]))
    return {where: np.stack(each, axis=1) for where, each in found.items()}

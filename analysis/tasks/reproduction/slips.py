"""Slips: reproductions such as a key let go at once, which are no estimates of the sample."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from ....models.data import Floats
from ...design import cells
from .estimates import CELL

_MIN_SCREENED = 10
_MAD_TO_SD = 1.4826
_MAD_EFFICIENCY = 0.37  # a median absolute deviation is as sure as the SD of this share of the trials


def find_slips(trials: pd.DataFrame, sds: float) -> NDArray[np.bool_]:
    """Reproductions far from the participant's own line. A limit on the raw ratio would bias the slope.

    A slip is far both in seconds and in log seconds. Either alone would trim honest scatter at one end of the range,
    unless scatter happened to be constant on that scale.
    """
    slip, scored = np.zeros(len(trials), bool), np.flatnonzero(trials["scored"])
    seconds = trials[["sample_s", "reproduced_s"]].iloc[scored].to_numpy()
    for _, rows in cells(trials.iloc[scored], ["participant", *CELL]) if sds else ():
        if len(rows) < _MIN_SCREENED:
            continue
        # Few trials give an unsure SD, so the limit widens as Student's t does.
        limit = max(sds, -float(stdtrit(_MAD_EFFICIENCY * (len(rows) - 2), float(ndtr(-min(sds, 8.0))))))
        far, (x, y) = np.zeros(len(rows), bool), seconds[rows].T
        for _ in range(3):  # each pass frees the line of more slips
            far = _far_from_line(np.log(x), np.log(y), ~far, limit)
        slip[scored[rows]] = far & _far_from_line(x, y, ~far, limit)
    return slip


def _far_from_line(x: Floats, y: Floats, fitted: NDArray[np.bool_], limit: float) -> NDArray[np.bool_]:
    centred = x - x[fitted].mean()
    residuals = y - centred * (centred[fitted] @ y[fitted]) / max(centred[fitted] @ centred[fitted], 1e-12)
    distance = np.abs(residuals - np.median(residuals))
    return distance > max(limit * _MAD_TO_SD * np.median(distance), 1e-3)

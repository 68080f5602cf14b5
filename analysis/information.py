"""Whether choices can say anything about how they were made.

Only errors and the rarer response show what else, beside the stimulus, moved a choice. A fit to data without them
still gives numbers, but they mean nothing.

Everywhere here, `difference` is above 0 where a response of 1 is right, and `y` has trials on its last axis.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..models.data import Floats
from .design import cells

LEAST_OWN = 5  # errors, and of each response, for a participant's own regression
_LEAST_POOLED = 10
_ABOVE_CHANCE_Z = 1.645


def correct(trials: pd.DataFrame) -> pd.Series:
    """1 for each right answer among these scored trials, 0 for a wrong one, and NaN between equal durations."""
    right = trials["y"] == (trials["second_s"] > trials["first_s"])
    return right.astype(float).where(trials["first_s"] != trials["second_s"])


def informative(difference: Floats, y: Floats) -> NDArray[np.bool_]:
    """Whether one participant is reliably above chance, yet made enough errors and gave both responses."""
    errors, rarer = _errors(difference, y), _rarer(y)
    right, wrong = ((difference * (y - 0.5) * sign > 0).sum(axis=-1) for sign in (1, -1))
    return (np.minimum(errors, rarer) >= LEAST_OWN) & (right - wrong > _ABOVE_CHANCE_Z * np.sqrt(right + wrong))


def why_uninformative(trials: pd.DataFrame) -> str:
    """Why these scored trials cannot support even a model of all participants together, or nothing if they can."""
    difference, y = (trials["second_s"] - trials["first_s"]).to_numpy(), trials["y"].to_numpy()
    people = [rows for _, rows in cells(trials, ["participant"])]
    rarer = np.array([_rarer(y[rows]) for rows in people])
    errors = np.array([_errors(difference[rows], y[rows]) for rows in people])
    if rarer.sum() < _LEAST_POOLED:
        return "too few responses differ from a participant's usual one"
    if np.minimum(errors, rarer).sum() < _LEAST_POOLED:
        return "there are too few errors"
    return ""


def _errors(difference: Floats, y: Floats) -> Floats:
    """Between equal durations, half of the responses count."""
    return (difference * (y - 0.5) < 0).sum(axis=-1) + ((difference == 0) & np.isfinite(y)).sum(axis=-1) / 2


def _rarer(y: Floats) -> Floats:
    return np.minimum((y == 1).sum(axis=-1), (y == 0).sum(axis=-1))

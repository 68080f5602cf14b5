"""Each participant's psychometric function, for any task of choices.

The trials have `stimulus_s` (the duration that varies), `standard_s` (what it is judged against), `level_s` (that
standard as planned) and `flip` (whether a response of "longer" speaks against the stimulus).
"""

from typing import Any

import numpy as np
import pandas as pd

from ..models.data import Floats, Integers
from ..models.fitting import Z
from .design import STRATUM, cells
from .progress import progress
from .psychometric import SIGMOIDS, Curve, fit_curve
from .settings import Psychometric

CELL = ["group", *STRATUM, "range", "standard_position"]
MOST_STANDARDS = 12
_LEAST_TRIALS = 6  # of a standard with a PSE of its own
_ROVING_SD = 0.1  # of the log standard, below which the PSE's slope on it is mostly noise
_ROUGH_SD = 0.35  # of log σ in the posterior. Beyond it, the mean of such estimates can be off by over 5%
_TRIALS_FOR_SIGMA, _TRIALS_FOR_PSE = 30, 10  # below which σ is rough, whatever its interval
_OUTSIDE = "50% lies outside the durations shown"


def stimulus_longer(trials: pd.DataFrame, y: Floats) -> Floats:
    return np.where(trials["flip"].to_numpy(), 1 - y, y)


def stimulus_axis(trials: pd.DataFrame, log: bool) -> Floats:
    ratio = (trials["stimulus_s"] / trials["standard_s"]).to_numpy()
    return np.log(ratio) if log else ratio - 1


def interval_columns(name: str) -> list[str]:
    stem, unit = (name[:-2], "_s") if name.endswith("_s") else (name, "")
    return [name, f"{stem}_low{unit}", f"{stem}_high{unit}"]


def fit_curves(trials: pd.DataFrame, settings: Psychometric, log: bool = False, by_level: bool = False) -> pd.DataFrame:
    """One row for each participant and cell, or with `by_level` for each standard in it."""
    trials = trials[trials["scored"]]
    x, yes = stimulus_axis(trials, log), stimulus_longer(trials, trials["y"].to_numpy())
    level_s, by, found = trials["level_s"].to_numpy(), ["participant", "task", *CELL], []
    for key, rows in progress(list(cells(trials, [*by, "level_s"] if by_level else by)), "Fitting curves"):
        level = f"{key.pop('level_s'):g}" if by_level else "all"
        found.append(key | {"level": level} | _describe(x[rows], yes[rows], level_s[rows], settings, log))
    return pd.DataFrame(found)


def _describe(x: Floats, yes: Floats, level_s: Floats, settings: Psychometric, log: bool) -> dict[str, Any]:
    """One curve's row. Its seconds are those at the geometric mean of its standards."""
    standard_s = float(np.exp(np.log(np.unique(level_s)).mean()).round(6))
    standard = _standards(level_s)
    curve = fit_curve(x, yes, settings.sigmoid, settings.lapse, standard)
    pse, pull = _middle_pse(curve, standard, np.log(level_s / standard_s))
    outside = bool(pse[0] < x.min() or pse[0] > x.max())
    pse_ratio = np.exp(pse) if log else np.maximum(1 + pse, 0)
    # To drop every PSE past the last stimulus would bias the mean, so one stays if it is well known or may be inside.
    far_outside = (pse[2] < x.min() or pse[1] > x.max()) and pse[2] - pse[1] > np.ptp(x) / 2
    if far_outside or (outside and pse_ratio[1] == 0):
        curve, pse_ratio, pull = Curve(flag=_OUTSIDE), np.full(3, np.nan), np.nan
    sigma_s = np.array(curve.sigma) * standard_s * (pse_ratio[0] if log else 1)
    values = {
        "pse_s": pse_ratio * standard_s,
        "pse_ratio": pse_ratio,
        "sigma_s": sigma_s,
        "weber_fraction": curve.sigma,
        "dl_s": sigma_s * SIGMOIDS[settings.sigmoid].limen,
    }
    row: dict[str, Any] = {"standard_s": standard_s, "n_trials": len(x)}
    for name, ends in values.items():
        row |= dict(zip(interval_columns(name), ends, strict=True))
    pse_doubt = ""
    if outside and not curve.flag:
        pse_doubt = _OUTSIDE
    elif curve.step:
        pse_doubt = "responses jump between two of the durations shown"
    return row | {
        "central_tendency": pull,
        "flag": curve.flag,
        "pse_doubt": pse_doubt,
        "sigma_doubt": _doubt(curve, len(x)),
    }


def _doubt(curve: Curve, trials: int) -> str:
    if curve.steep:
        return "there are too few errors to measure the slope"
    # The interval alone would pass the short runs that happened to look noisy, and so bias their mean.
    short = not curve.flag and trials < _TRIALS_FOR_SIGMA + _TRIALS_FOR_PSE * len(curve.pses)
    if short or np.log(curve.sigma.high / curve.sigma.low) > 2 * Z * _ROUGH_SD:
        return "there are too few trials to measure the slope"
    return ""


def _standards(level_s: Floats) -> Integers:
    """Number each trial's standard from 0. The rarest joins its nearest neighbour while any has too few trials."""
    distinct, standard, sizes = np.unique(np.log(level_s), return_inverse=True, return_counts=True)
    while len(sizes) > MOST_STANDARDS or (len(sizes) > 1 and sizes.min() < _LEAST_TRIALS):
        rarest = sizes.argmin()
        distance = np.abs(distinct - distinct[rarest])
        distance[rarest] = np.inf
        merged = np.where(standard == rarest, distance.argmin(), standard)
        _, standard, sizes = np.unique(merged, return_inverse=True, return_counts=True)
        distinct = np.bincount(standard, np.log(level_s)) / sizes
    return standard


def _middle_pse(curve: Curve, standard: Integers, log_standard: Floats) -> tuple[Floats, float]:
    """The PSE at the middle standard with its interval, and the central tendency, from a line through all PSEs.

    The central tendency is minus the line's slope: 0.2 says that a standard is pulled a fifth of the way to the middle.
    """
    if len(curve.pses) == 1:
        return np.array(curve.pse), np.nan
    pses, sizes = np.array(curve.pses), np.bincount(standard)
    weights, position = sizes / sizes.sum(), np.bincount(standard, log_standard) / sizes
    centred, pull = position - weights @ position, np.nan
    if weights @ centred**2 > _ROVING_SD**2:
        for_slope = weights * centred / (weights @ centred**2)
        weights, pull = weights - for_slope * (weights @ position), float(-for_slope @ pses[:, 0])
    reach = np.linalg.norm(weights * (pses[:, 2] - pses[:, 1]) / 2)
    return weights @ pses[:, 0] + np.array([0, -reach, reach]), pull

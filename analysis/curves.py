"""Each participant's psychometric function, for any task of choices.

The trials have `stimulus_s` (the duration that varies), `standard_s` (what it is judged against) and `flip`
(whether a response of "longer" speaks against the stimulus).
"""

import numpy as np
import pandas as pd

from ..models.data import Floats
from .design import STRATUM, cells
from .progress import progress
from .psychometric import SIGMOIDS, fit_curve
from .settings import Psychometric

CELL = ["group", *STRATUM, "standard_position"]


def stimulus_longer(trials: pd.DataFrame, y: Floats) -> Floats:
    return np.where(trials["flip"].to_numpy(), 1 - y, y)


def stimulus_axis(trials: pd.DataFrame, log: bool) -> Floats:
    ratio = (trials["stimulus_s"] / trials["standard_s"]).to_numpy()
    return np.log(ratio) if log else ratio - 1


def fit_curves(trials: pd.DataFrame, settings: Psychometric, log: bool = False, by_level: bool = False) -> pd.DataFrame:
    """One row for each participant and cell. Without `by_level`, seconds are those of the typical standard."""
    trials = trials[trials["scored"]]
    x, yes = stimulus_axis(trials, log), stimulus_longer(trials, trials["y"].to_numpy())
    standards = trials["level_s" if by_level else "typical_s"].to_numpy()
    by, found = ["participant", "task", *CELL] + ["level_s"] * by_level, []
    for key, rows in progress(list(cells(trials, by)), "Fitting curves"):
        curve, standard = fit_curve(x[rows], yes[rows], settings.sigmoid, settings.lapse), standards[rows[0]]
        pse = standard * (np.exp(curve.pse) if log else 1 + np.array(curve.pse))
        sigma = np.array(curve.sigma) * (pse[0] if log else standard)
        level = f"{key.pop('level_s'):g}" if by_level else "all"
        row = key | {"level": level, "standard_s": standard, "n_trials": len(rows)}
        values = {
            "pse_s": pse,
            "sigma_s": sigma,
            "weber_fraction": curve.sigma,
            "dl_s": sigma * SIGMOIDS[settings.sigmoid].limen,
        }
        for name, ends in values.items():
            row |= dict(zip(interval_columns(name), ends, strict=True))
        found.append(row | {"flag": curve.flag})
    return pd.DataFrame(found)


def interval_columns(name: str) -> list[str]:
    stem, unit = (name[:-2], "_s") if name.endswith("_s") else (name, "")
    return [name, f"{stem}_low{unit}", f"{stem}_high{unit}"]

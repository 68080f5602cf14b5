"""How much the trial before weighs in each participant's choices."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..models.data import Floats
from .curves import CELL, stimulus_longer
from .design import cells
from .history import lag
from .probit import probit

_TRIALS_PER_TERM = 8


def serial_weights(
    trials: pd.DataFrame, curves: pd.DataFrame, x: Floats, standard: Floats, earlier: Mapping[str, Floats]
) -> pd.DataFrame:
    """For each of the `curves`, the weight of each of the `earlier` values on the trial before, under its name.

    A weight is a probit coefficient over that of the present stimulus `x`, so that it does not grow with precision:
    0.1 says that the earlier value counts a tenth as much. The present `standard` is held constant.
    """
    scored = np.flatnonzero(trials["scored"])
    yes = stimulus_longer(trials, trials["y"].to_numpy())
    predictors = np.column_stack([*(lag(trials, values) for values in earlier.values()), x, standard])
    weights = np.full((len(curves), len(earlier)), np.nan)
    for number, (_, own) in enumerate(cells(trials.iloc[scored], ["participant", *CELL])):
        rows = scored[own][np.isfinite(predictors[scored[own]]).all(axis=1)]
        if not curves["flag"].iloc[number] and len(rows) >= _TRIALS_PER_TERM * (len(earlier) + 2):
            coefficients = _coefficients(predictors[rows], yes[rows])
            if (of_stimulus := coefficients[len(earlier)]) > 0:
                weights[number] = coefficients[: len(earlier)] / of_stimulus
    kept = curves[["participant", "task", *CELL, "sigma_doubt"]]
    return kept.assign(**dict(zip(earlier, weights.T, strict=True)))


def _coefficients(predictors: Floats, yes: Floats) -> Floats:
    """NaN for a predictor that hardly varies, or that the ones after it explain, as in a fixed order of trials."""
    centred = predictors - predictors.mean(axis=0)
    unexplained = np.abs(np.diag(np.linalg.qr(centred[:, ::-1], mode="r")))[::-1]
    used = unexplained / np.sqrt(len(yes)) > 0.005
    spread = centred[:, used].std(axis=0)
    design = np.column_stack([np.ones(len(yes)), centred[:, used] / spread])
    coefficients = np.full(predictors.shape[1], np.nan)
    coefficients[used] = probit(design, yes[None])[0, 1:] / spread
    return coefficients

"""Each participant's constant error, regression index and slope on the previous sample."""

import numpy as np
import pandas as pd
import scipy

from ....models.data import Floats, Integers
from ...design import STRATUM, cell_numbers, cells
from ...history import lag
from .partition import centred_sessions, partition

CELL = [*STRATUM, "range"]
_BIAS_FLOOR = 0.025  # of CV / √n, the NBIAS that scatter alone can mimic
_FEW_TRIALS = 10  # which leave even the CV unsure


class _Groups:
    """Means within groups of rows, along the last axis."""

    def __init__(self, group: Integers, count: int | None = None) -> None:
        self.group, self.sizes = group, np.bincount(group, minlength=count or 0)
        shape = len(self.sizes), len(group)
        self._weights = scipy.sparse.csr_array((1 / self.sizes[group], (group, np.arange(len(group)))), shape=shape)

    def mean(self, values: Floats) -> Floats:
        return np.asarray(self._weights @ values.T).T

    def centre(self, values: Floats) -> Floats:
        return values - self.mean(values)[..., self.group]


def measure(trials: pd.DataFrame, y: Floats) -> tuple[pd.DataFrame, dict[str, Floats]]:
    """Each participant's cells, and the measures as sets × cells, for reproductions given as sets × rows."""
    used = (trials["scored"] & ~trials["slip"]).to_numpy()
    previous, by = lag(trials, trials["sample_s"])[used], ["participant", "group", *CELL]
    table, held = trials.loc[used, [*by, "session", "level_s", "sample_s"]], y[:, used]
    sample, cell = table["sample_s"].to_numpy(), _Groups(cell_numbers(table, by))
    keys = table[by].iloc[np.unique(cell.group, return_index=True)[1]].reset_index(drop=True)

    varied = table["level_s"].groupby(cell.group).nunique().to_numpy() > 1
    x = cell.centre(sample)
    slope = cell.mean(x * held) / np.where(varied, cell.mean(x * x), np.nan)

    # The previous sample's slope with this one's held constant, from what this one leaves unexplained.
    known = np.isfinite(previous)
    lagged = _Groups(cell.group[known], len(keys))
    now, before = lagged.centre(sample[known]), lagged.centre(previous[known])
    before -= now * (lagged.mean(now * before) / np.maximum(lagged.mean(now * now), 1e-12))[lagged.group]
    left = lagged.mean(before * before)
    carried = lagged.mean(before * held[:, known]) / np.where(
        varied & (left > 1e-10) & (lagged.sizes > 3), left, np.nan
    )

    error, level = held - sample, table["level_s"].to_numpy()
    session = centred_sessions(table, by)
    parts = np.empty((3, len(y), len(keys)))
    for number, (_, rows) in enumerate(cells(table, by)):
        parts[..., number] = partition(error[:, rows], level[rows], session[rows])
    nbias, cv, nrmse = parts / cell.mean(sample)
    measures = {"constant_error_s": cell.mean(error), "regression_index": 1 - slope, "previous_trial": carried}
    measures |= {"nbias": nbias, "cv": cv, "nrmse": nrmse}
    return keys.assign(n_trials=cell.sizes, mean_sample_s=cell.mean(sample)), measures


def estimate(trials: pd.DataFrame) -> pd.DataFrame:
    keys, measures = measure(trials, trials["y"].to_numpy()[None])
    slips = trials.groupby(["participant", *CELL], as_index=False).agg(n_slips=("slip", "sum"))
    table = keys.assign(**{name: values[0] for name, values in measures.items()}).merge(slips, how="left")
    floor = table["cv"] / np.sqrt(table["n_trials"])
    lost = (table["n_trials"] < _FEW_TRIALS) | ((floor > _BIAS_FLOOR) & (table["nbias"] < 2 * floor))
    return table.assign(nbias_doubt=np.where(lost, "there are too few trials to tell bias from scatter", ""))

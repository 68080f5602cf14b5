"""Split a participant's errors into bias and scatter, as in Eq. 2–5 of Cicchini et al. (2012).

As printed, those equations count sampling noise as bias, and lose scatter to every mean that they take out. With
degrees of freedom they give the same answer for many trials, and the right one for few.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ....models.data import Floats, Integers
from ...design import cell_numbers

_REPEATS = 10  # of the average sample, from which each has a mean of its own
_MOST_MEANS = 30
_TRIALS_PER_POWER = 10
_LEAST_DF = 2


def sd_shortfall(df: Floats | float) -> Floats:
    """The share of the true SD that a sample's SD comes to on average (c4): 0.80 for two trials, 0.99 for thirty."""
    return np.sqrt(2 / df) * np.exp(gammaln((df + 1) / 2) - gammaln(df / 2))


def centred_sessions(trials: pd.DataFrame, cell: Sequence[str]) -> Integers:
    """A number for each set of trials to centre: a session, or 0 throughout a protocol whose sessions are too short.

    Centring a session with one sample would take out the very error to be measured. The choice holds for a whole
    protocol, so that its conditions stay comparable.
    """
    samples = trials.groupby([*cell, "session"])["level_s"].nunique()
    design = [column for column in cell if column != "participant"]
    varied = samples.groupby(design).mean() >= 1.5
    centred = trials["protocol"].map(varied.groupby("protocol").all()).to_numpy(bool)
    return np.where(centred, cell_numbers(trials, ["session"]), 0)


def partition(errors: Floats, level_s: Floats, session: Integers) -> tuple[Floats, Floats, Floats]:
    """The bias, scatter and total error in seconds, of errors given as sets × trials. NaN where there are too few."""
    n, unknown = len(level_s), np.full(len(errors), np.nan)
    session = np.unique(session, return_inverse=True)[1]
    curve = _curve_terms(level_s)
    errors = _centre(errors.T, session)

    # Least squares, with the terms that centring has left independent.
    basis, lengths, rotation = np.linalg.svd(_centre(curve, session), full_matrices=False)
    kept = lengths > 1e-8
    terms, df = kept.sum(), n - (session.max() + 1) - kept.sum()
    if df < _LEAST_DF:
        return unknown, unknown, unknown
    projections = basis[:, kept].T @ errors
    variance = ((errors - basis[:, kept] @ projections) ** 2).sum(axis=0) / df
    scatter = np.sqrt(variance) / sd_shortfall(df)
    if terms == 0:
        return unknown, scatter, scatter

    # The fitted curve's mean square about its mean, and the part of it that scatter alone would give.
    to_curve = (curve - curve.mean(axis=0)) @ rotation[kept].T / lengths[kept]
    fitted, chance = ((to_curve @ projections) ** 2).mean(axis=0), variance * (to_curve**2).sum() / n
    # Taking a root costs about one term's worth of that part, so one is left in.
    bias = np.sqrt(np.where(fitted > chance, fitted - chance * (terms - 1) / terms, 0))
    total = np.sqrt(np.maximum(fitted - chance + variance, 0)) / sd_shortfall(df + terms)
    return bias, scatter, total


def _curve_terms(level_s: Floats) -> Floats:
    """Trials × terms: a mean for each sample if they repeat enough, and otherwise a line or a curve up to a cubic."""
    levels, index = np.unique(level_s, return_inverse=True)
    if len(levels) <= min(len(level_s) / _REPEATS, _MOST_MEANS) or len(levels) == 1:
        return np.eye(len(levels))[index]
    degree = int(np.clip(len(level_s) // _TRIALS_PER_POWER, 1, 3))
    scaled = (level_s - level_s.mean()) / level_s.std()
    return scaled[:, None] ** np.arange(1, degree + 1)


def _centre(values: Floats, session: Integers) -> Floats:
    """Trials × columns, less each session's mean."""
    sums = np.zeros((session.max() + 1, values.shape[1]))
    np.add.at(sums, session, values)
    return values - (sums / np.bincount(session)[:, None])[session]

"""Means, contrasts and correlations over participants, with 95% intervals."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from ..models.fitting import Z
from .design import cells, label, varying


class Mean(NamedTuple):
    n: int
    mean: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    p: float = np.nan  # two-sided, against 0
    t: float = np.nan
    df: float = np.nan


def _t(n: int, mean: float, variance: float, df: float) -> Mean:
    se = np.sqrt(variance)
    reach, t = stdtrit(df, 0.975) * se, mean / se if se > 0 else np.nan
    return Mean(n, mean, mean - reach, mean + reach, float(2 * stdtr(df, -abs(t))), t, float(df))


def mean_of(values: ArrayLike) -> Mean:
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    if (n := len(values)) < 2:
        return Mean(n, values[0] if n else np.nan)
    return _t(n, values.mean(), values.var(ddof=1) / n, n - 1)


def welch(first: pd.Series, second: pd.Series) -> Mean:
    n, difference = len(first) + len(second), first.mean() - second.mean()
    if min(len(first), len(second)) < 2:
        return Mean(n, difference)
    parts = np.array([np.var(sample, ddof=1) / len(sample) for sample in (first, second)])
    df = parts.sum() ** 2 / (parts**2 / (np.array([len(first), len(second)]) - 1)).sum() if parts.any() else 1
    return _t(n, difference, parts.sum(), df)


def group_means(estimates: pd.DataFrame, measures: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """Each participant counts once in each cell, however many rows they have there."""
    each = estimates.groupby([*by, "participant"], as_index=False)[list(measures)].mean()
    parts = [(key, each.iloc[rows]) for key, rows in cells(each, by)]
    return pd.DataFrame(
        {**key, "measure": measure, **mean_of(own[measure])._asdict(), "sd": own[measure].std()}
        for measure in measures
        for key, own in parts
    ).drop(columns=["p", "t", "df"])


def contrasts(
    estimates: pd.DataFrame, measures: Sequence[str], by: Sequence[str], factors: Sequence[str]
) -> pd.DataFrame:
    """Each pair of a factor's levels, within each cell of the other columns of `by`.

    The test is paired where people did both, and Welch's otherwise. Holm's correction runs within a measure.
    """
    by, found = varying(estimates, by), []
    each = estimates.groupby([*by, "participant"], as_index=False)[list(measures)].mean()
    for factor in (column for column in by if column in factors):
        others = [column for column in by if column != factor]
        for key, rows in cells(each, others):
            cell = each.iloc[rows].set_index("participant")
            sides = [(level[factor], cell.iloc[own]) for level, own in cells(cell, [factor])]
            for measure in measures:
                for (name, side), (other_name, other) in combinations(sides, 2):
                    first, second = side[measure].dropna(), other[measure].dropna()
                    both = first.index.intersection(second.index)
                    result = mean_of(first[both] - second[both]) if len(both) else welch(first, second)
                    what = {"measure": measure, "factor": factor, "contrast": f"{name} − {other_name}"}
                    how = {"within": label(key, others), "test": "paired t" if len(both) else "Welch t"}
                    found.append(what | how | result._asdict())
    table = pd.DataFrame(found).rename(columns={"mean": "difference"})
    return table.assign(p_holm=table.groupby("measure")["p"].transform(_holm)) if found else table


def _holm(p: pd.Series) -> pd.Series:
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def spearman(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """ρ along the last axis of two arrays of sets × participants."""
    a, b = (pd.DataFrame(values).rank(axis=1).to_numpy() - (values.shape[1] + 1) / 2 for values in (x, y))
    spread = np.sqrt((a * a).sum(1) * (b * b).sum(1))
    return (a * b).sum(1) / np.where(spread > 0, spread, np.nan)


def fisher_interval(rho: float, n: int) -> tuple[float, float]:
    low, high = np.tanh(np.arctanh(np.clip(rho, -0.999999, 0.999999)) + np.array([-Z, Z]) / np.sqrt(n - 3))
    return low, high


def wilson(hits: int, n: int) -> tuple[float, float]:
    """The score interval of a proportion."""
    if n == 0:
        return np.nan, np.nan
    centre, reach = hits + Z**2 / 2, Z * np.sqrt(hits * (n - hits) / n + Z**2 / 4)
    return max((centre - reach) / (n + Z**2), 0), min((centre + reach) / (n + Z**2), 1)

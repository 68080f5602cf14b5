"""Means, contrasts and correlations over participants, with 95% intervals."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from ..models.fitting import Z
from .design import cells, determines, label, level_name, varying

_PAIRED_SHARE = 2 / 3  # of the people, who must have done both levels for the others to be left out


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
    """Welch's test, with the correction of Derrick, Toher & White (2017) for people who are in both samples."""
    both = first.index.intersection(second.index)
    n, difference = len(first) + len(second) - len(both), first.mean() - second.mean()
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2:
        return Mean(n, difference)
    parts = np.array([first.var(), second.var()]) / sizes
    if not parts.any():
        return Mean(n, difference)
    df, variance = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum(), parts.sum()
    if len(both):
        pairs, singles = len(both), n - len(both)
        df = pairs - 1 + (df - pairs + 1) * singles / sizes.sum()
        # Two pairs always correlate perfectly, which says nothing.
        if pairs > 2 and first[both].std() > 0 and second[both].std() > 0:
            variance -= 2 * first[both].corr(second[both]) * first.std() * second.std() * pairs / sizes.prod()
    return _t(n, difference, variance, df)


def compare(first: pd.Series, second: pd.Series) -> tuple[str, Mean]:
    """The test that suits two samples indexed by participant, and its result for the first minus the second."""
    both, everyone = first.index.intersection(second.index), first.index.union(second.index)
    if len(both) == 0:
        return "Welch t", welch(first, second)
    if len(both) >= _PAIRED_SHARE * len(everyone):
        return "paired t", mean_of(first[both] - second[both])
    return "partly paired t", welch(first, second)


def group_means(estimates: pd.DataFrame, measures: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """Each participant counts once in each cell, however many rows they have there.

    `n_left_out` counts those in the cell who have no estimate.
    """
    each = estimates.groupby([*by, "participant"], as_index=False)[list(measures)].mean()
    parts = [(key, each.iloc[rows]) for key, rows in cells(each, by)]
    return pd.DataFrame(
        {**key, "measure": measure, **mean_of(own[measure])._asdict(), "sd": own[measure].std()}
        | {"n_left_out": own[measure].isna().sum()}
        for measure in measures
        for key, own in parts
    ).drop(columns=["p", "t", "df"])


def contrasts(
    estimates: pd.DataFrame, measures: Sequence[str], by: Sequence[str], factors: Sequence[str]
) -> pd.DataFrame:
    """Each pair of a factor's levels, within each cell of the other columns of `by`.

    `n_left_out` counts the people in either level whom the test does not use. Holm's correction runs within a measure.
    """
    by, found = varying(estimates, by), []
    each = estimates.groupby([*by, "participant"], as_index=False)[list(measures)].mean()
    for factor, name, held in _factors(each, by, factors):
        for key, rows in cells(each, held):
            cell = each.iloc[rows]
            sides = {
                level_name(factor, level[factor]): cell.iloc[own].groupby("participant")[list(measures)].mean()
                for level, own in cells(cell, [factor])
            }
            for measure, (one, other) in product(measures, combinations(sides, 2)):
                first, second = sides[one][measure], sides[other][measure]
                test, result = compare(first.dropna(), second.dropna())
                what = {"measure": measure, "factor": name, "contrast": f"{one} − {other}", "within": label(key, held)}
                left_out = len(first.index.union(second.index)) - result.n
                found.append(what | {"test": test} | result._asdict() | {"n_left_out": left_out})
    table = pd.DataFrame(found).rename(columns={"mean": "difference"})
    return table.assign(p_holm=table.groupby("measure")["p"].transform(_holm)) if found else table


def _factors(table: pd.DataFrame, by: Sequence[str], wanted: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each factor to test, its name, and the columns to hold constant meanwhile.

    A column that fixes the factor's level cannot be held constant. Two that always go together are tested once.
    """
    tested: list[str] = []
    for factor in by:
        if factor not in wanted or factor in tested:
            continue
        fixing = [column for column in by if determines(table, [column], factor)]
        together = [column for column in fixing if determines(table, [factor], column)]
        tested += together
        yield factor, " and ".join(together), [column for column in by if column not in fixing]


def _holm(p: pd.Series) -> pd.Series:
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def spearman(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """ρ along the last axis of two arrays of sets × participants, without the pairs that have a NaN."""
    known = np.isfinite(x) & np.isfinite(y)
    middle = (known.sum(axis=1, keepdims=True) + 1) / 2
    a, b = (np.nan_to_num(pd.DataFrame(values).where(known).rank(axis=1).to_numpy() - middle) for values in (x, y))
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

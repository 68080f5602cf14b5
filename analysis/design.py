"""The design that a table of trials has: its cells, and the levels of its durations."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Trials that differ in any of these are never pooled into one estimate.
STRATUM = ["protocol", "modality", "condition"]
_ORDERS = {1: "standard first", 2: "standard second"}
_LEVEL_S, _LEVEL_SHARE = 0.020, 0.04


def cells(table: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], NDArray[np.int64]]]:
    """Each combination of these columns, in order, with the positions of its rows."""
    if not by:
        yield {}, np.arange(len(table))
        return
    number = cell_numbers(table, by)
    order = np.argsort(number, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(number[order])) + 1) if len(table) else []
    keys = table[list(by)].iloc[[rows[0] for rows in parts]].to_dict("records")
    yield from zip(keys, parts, strict=True)  # pyright: ignore[reportReturnType]


def cell_numbers(table: pd.DataFrame, by: Sequence[str]) -> NDArray[np.int64]:
    return np.asarray(table.groupby(list(by), dropna=False).ngroup(), np.int64)


def determines(table: pd.DataFrame, columns: Sequence[str], other: str) -> bool:
    """Whether each combination of these columns goes with only one value of the other."""
    return bool(columns) and table.groupby(list(columns))[other].nunique().max() == 1


def varying(table: pd.DataFrame, among: Sequence[str]) -> list[str]:
    """The columns that tell cells apart.

    A protocol, range or modality counts only where the others leave it open: if each condition has a modality of
    its own, the two are one factor.
    """
    found = [column for column in among if column in table and table[column].nunique() > 1]
    distinct = table[found].drop_duplicates() if len(found) > 1 else table
    for column in ("protocol", "range", "modality"):
        others = [other for other in found if other not in (column, "group")]
        if column in found and determines(distinct, others, column):
            found.remove(column)
    return found


def level_name(column: str, value: Any) -> str:
    """A level that is named by a number gets its column's name too, or it would read as a value."""
    if column == "standard_position":
        return _ORDERS[value]
    if str(value).replace(".", "").lstrip("-").isdecimal():
        return f"{column} {value}"
    return str(value) or f"no {column}"


def label(key: Mapping[Any, Any], columns: Sequence[str]) -> str:
    return ", ".join(level_name(column, key[column]) for column in columns)


def levels(trials: pd.DataFrame, durations_s: pd.Series) -> NDArray[np.float64]:
    """Each row's level, as the planned duration where `level` names one and else the median shown.

    Without `level`, the commonest duration founds a level and takes in those within 20 ms and 4% of it.
    """
    durations = durations_s.to_numpy()
    distinct, inverse, counts = np.unique(durations.round(3), return_inverse=True, return_counts=True)
    founder = np.full(len(distinct), -1)
    for index in np.argsort(-counts, kind="stable"):
        if founder[index] < 0:
            reach = min(_LEVEL_S, _LEVEL_SHARE * distinct[index]) + 1e-9
            near = founder[slice(*np.searchsorted(distinct, [distinct[index] - reach, distinct[index] + reach]))]
            near[near < 0] = index
    named = trials["level"]
    group = np.where(named == "", founder[inverse], -1 - named.cat.codes.to_numpy(np.int64))
    shown = pd.Series(durations).groupby(group).transform("median").to_numpy()
    planned = pd.to_numeric(pd.Series(named.cat.categories), errors="coerce").to_numpy(float)[named.cat.codes]
    return np.where(np.abs(planned / shown - 1) < 0.25, planned, shown).round(4)


def geometric_mean(trials: pd.DataFrame, level_s: NDArray[np.float64], by: Sequence[str]) -> NDArray[np.float64]:
    """For each row, that of the distinct levels in its cell."""
    result = np.empty(len(trials))
    scored = trials["scored"].to_numpy()
    for _, rows in cells(trials, by):
        result[rows] = np.exp(np.log(np.unique(level_s[rows[scored[rows]] if scored[rows].any() else rows])).mean())
    return result

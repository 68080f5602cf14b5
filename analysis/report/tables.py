"""A table as its file holds it, and as the page shows it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import wording
from .section import Table

_MOST_ROWS = 60
_LONG = 24  # rows, above which a table may run over a page, and one of participants is folded away
_FORMATS = {
    "p": wording.p_value,
    "p_holm": wording.p_value,
    "bf01": wording.bayes_factor,
    "df": lambda df: f"{round(df, 1):g}",
}
_FORMULA = re.compile(r"^(?=[=+\-@\t\r])(?![+-]?\d+(\.\d+)?$)")


class Column(NamedTuple):
    heading: str
    texts: list[str]
    numeric: bool


class Shown(NamedTuple):
    columns: list[Column]
    rows: int
    more: int  # rows that only the file has
    long: bool
    folded: bool


def as_file(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = {
        column: frame[column]
        .astype(object)
        .map(lambda cell: _FORMULA.sub("'", cell) if isinstance(cell, str) else cell)
        for column in frame.select_dtypes(exclude=["number", "bool"]).columns
    }
    return frame.assign(**texts).to_csv(index=False, float_format="%.10g", lineterminator="\n").encode()


def as_shown(table: Table) -> Shown:
    """A column of text that is empty throughout is left off."""
    whole = table.frame if table.page is None else table.page
    frame, columns = whole.head(_MOST_ROWS), []
    for key, heading in table.shown.items() if len(frame) else ():
        values = frame[key.split("|")]
        if any(texts := _texts(key, values)):
            columns.append(Column(heading, texts, values.dtypes.iloc[0].kind in "fi"))
    long = len(frame) > _LONG
    return Shown(columns, len(frame), len(whole) - len(frame), long, long and "participant" in table.shown)


def _texts(key: str, values: pd.DataFrame) -> list[str]:
    first = values.iloc[:, 0]
    if first.dtype.kind != "f":
        return ["" if pd.isna(value) else f"{value:,}" if isinstance(value, int) else str(value) for value in first]
    if key in _FORMATS:
        return ["—" if np.isnan(value) else _FORMATS[key](value) for value in first]
    # A column has one number of decimals, except where that would hide how an interval's ends differ.
    digits = wording.decimals(first.abs().median())
    if "|" not in key:
        return [wording.number(value, digits) for value in first]
    return [
        wording.interval(estimate, low, high, None if high - low < 5 * 10**-digits else digits)
        for estimate, low, high in values.to_numpy(float)
    ]

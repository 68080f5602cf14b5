"""Turn cells into numbers and labels, or say exactly which cell cannot be."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...config import UserError
from ...config.columns import COLUMNS
from ...experiment.tables.values import NO_NAME, NO_VALUE, list_items, number, tidy

UNITS = {"s": 1.0, "ms": 0.001}

SEVERAL = (
    "is a list of several items, and any of them could be meant. Keep one in the cell: "
    "PsychoPy Builder can store the first or the last key alone."
)
THOUSANDS = "ms could have a thousands mark or a decimal one. Save it without."

# Names the file, row and column of the first cell where a mask holds.
Locate = Callable[[NDArray[np.bool_], str], str]


def natural(text: str) -> list[tuple[int, str]]:
    """A key that sorts 2 before 10."""
    return [(int(part), part) if part.isdecimal() else (-1, part) for part in re.split(r"(\d{1,18})", text)]


def refuse_cells(faulty: NDArray[np.bool_], cells: NDArray, column: str, locate: Locate, cause: str) -> None:
    if faulty.any():
        text = tidy(cells[faulty.argmax()])
        raise UserError(f"{locate(faulty, column)}: {text!r} {SEVERAL if list_items(text) else cause}")


def parse(column: str, cells: NDArray, scale: NDArray[np.float64], locate: Locate) -> "NDArray | pd.Categorical[str]":
    """`scale` gives the seconds in each cell's unit."""

    def refuse(faulty: NDArray[np.bool_], cause: str) -> None:
        refuse_cells(faulty, cells, column, locate, cause)

    kind, labels, default = COLUMNS[column].kind, COLUMNS[column].labels, COLUMNS[column].default
    if kind in ("text", "label"):
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        texts = _texts(column, ["" if pd.isna(cell) else tidy(cell) for cell in distinct])
        categories = sorted(set(texts), key=natural)
        parsed = pd.Categorical.from_codes(
            pd.Index(categories).get_indexer(pd.Index(texts))[codes], pd.Index(categories)
        )
        if column == "response":  # its labels depend on the task
            refuse(parsed.isin([text for text in categories if list_items(text)]), SEVERAL)
        elif labels:
            refuse(~parsed.isin(labels), f"should be one of {', '.join(labels)}.")
        return parsed

    numbers, grouped = parse_numbers(column, cells, locate)
    if column.endswith("_s"):
        if column != "rt_s":
            refuse(grouped & (scale < 1), THOUSANDS)
        return numbers * scale
    if kind == "count":
        numbers = numbers if default is None else np.nan_to_num(numbers, nan=int(default))
        refuse(numbers % 1 > 0, "should be a whole number.")
        if labels:
            refuse(~np.isin(numbers, np.array(labels, int)), f"should be {' or '.join(labels)}.")
            return numbers.astype(np.int8)
    return numbers


def parse_numbers(column: str, cells: NDArray, locate: Locate) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The values, with NaN for none, and which cells look like 1,200."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    numbers = np.array(pd.to_numeric(pd.Series(distinct), errors="coerce"), float)
    faulty, grouped = np.zeros((2, len(distinct)), bool)
    for index in np.flatnonzero(np.isnan(numbers)):
        try:
            value = number(distinct[index])
            numbers[index] = np.nan if value is None else value
        except ValueError:
            faulty[index] = True
    refuse_cells(faulty[codes], cells, column, locate, "is not a number.")
    for index in np.flatnonzero((numbers >= 1) & (numbers < 10)):
        grouped[index] = isinstance(distinct[index], str) and len(tidy(distinct[index])) == 5
    return np.where(np.isfinite(numbers), numbers, np.nan)[codes], grouped[codes]


def _texts(column: str, texts: list[str]) -> list[str]:
    """As a condition, a group or the like, None is a name: no load, no cue, no drug."""
    default = str(COLUMNS[column].default or "")
    if column == "participant":  # NA can be someone's initials
        return ["" if text in ("nan", "<NA>", "None") else text for text in texts]
    if column in ("task", "response", "source", "modality"):
        return [default if text.casefold() in NO_VALUE else text.casefold() for text in texts]
    no_name = NO_NAME | {"None"} if column == "level" else NO_NAME  # a level stands for a duration
    spelling: dict[str, str] = {}
    texts = [default if text in no_name else text for text in texts]
    if column in ("session", "segment", "level"):  # a spreadsheet turns 01 into 1, and 0.3 into 0,30
        texts = [
            f"{float(text.replace(',', '.')):.15g}" if re.fullmatch(r"\d+([.,]\d+)?", text) else text for text in texts
        ]
    return [spelling.setdefault(text.casefold(), text) for text in texts]

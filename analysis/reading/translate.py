"""Apply a mapping: from their columns and codes to ours."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...config import UserError
from ...experiment.tables.header import plain
from ...experiment.tables.sheets import Cells, Sheet
from ...experiment.tables.values import list_items, tidy
from .cells import SEVERAL, THOUSANDS, parse_numbers, refuse_cells
from .mapping import Mapping
from .order import outer_columns

_NEVER_MISSING = ("participant", "trial", "session")  # 99 can be a code for no value, and someone's ID


def kept_rows(sheet: Sheet, mapping: Mapping, file_name: str) -> Sheet:
    """The rows to keep, with each part of the file's name as one more column of theirs."""
    for part, pattern in mapping.file_name.items():
        match = re.search(pattern, file_name)
        if not match or match[1] is None:
            raise UserError(f"{sheet.name}: its name does not match file_name.{part}, {pattern!r}.")
        if plain(part) in sheet.cells and plain(part) in map(plain, mapping.named):
            raise UserError(
                f"{sheet.name} has a column {part!r}, and [file_name] has a part of that name. Rename the part."
            )
        sheet.cells[plain(part)] = _filled(sheet, match[1])
    return sheet.take(_meets(sheet, mapping.keep)) if mapping.keep else sheet


def translate(sheet: Sheet, mapping: Mapping) -> Sheet:
    """The sheet with our columns and values."""
    ours = {column: _recode(sheet.cells[column], column, mapping) for column in mapping.unmapped(sheet.cells)}
    for column, names in mapping.columns.items():
        parts = [sheet.cells[plain(name)] for name in names]
        if column == "trial":
            for name, part in zip([*outer_columns(mapping), "trial"], parts, strict=True):
                ours[name] = _recode(part, column, mapping)
        else:
            ours[column] = _recode(_join(parts, column), column, mapping)
    for column in mapping.our_parts:
        labels = mapping.values.get(column, {})
        ours[column] = _each(sheet.cells[column], lambda part, labels=labels: labels.get(part, part))
    for column in mapping.compute:
        ours[column] = _relabel(_compute(sheet, column, mapping), mapping.values.get(column, {}))
    for column, value in mapping.constants.items():
        ours[column] = _filled(sheet, value)
    if mapping.task:
        ours["task"] = _filled(sheet, mapping.task)
    if mapping.valid:
        ours["valid"] = np.where(_meets(sheet, mapping.valid), ours.get("valid", "1"), "0").astype(object)
    return Sheet(sheet.name, sheet.rows, ours)


def read_counts(sheet: Sheet, mapping: Mapping) -> NDArray[np.float64]:
    """Their counts, as rows × the two responses."""

    def refuse(faulty: NDArray[np.bool_], name: str, cause: str) -> None:
        refuse_cells(faulty, sheet.cells[plain(name)], name, sheet.locate, cause)

    counts = {key: _their_numbers(sheet, name, mapping) for key, name in mapping.counts.items()}
    unused = np.isnan(list(counts.values())).all(axis=0)  # a level that this person was not shown
    for key, name in mapping.counts.items():
        counts[key][unused] = 0
        refuse(~((counts[key] >= 0) & (counts[key] % 1 == 0)), name, "should be a count: a whole number, 0 or more.")
    if "total" in counts:
        total = counts.pop("total")
        (given,) = counts
        (other,) = set(mapping.counted) - {given}
        refuse(counts[given] > total, mapping.counts[given], f"is more than the total in {mapping.counts['total']}.")
        counts[other] = total - counts[given]
    return np.column_stack([counts[response] for response in mapping.counted])


def expand_counts(sheet: Sheet, counts: NDArray[np.float64], responses: tuple[str, ...]) -> Sheet:
    """One row for each counted trial."""
    repeats = counts.astype(np.int64)
    trials = sheet.take(np.repeat(np.arange(len(repeats)), repeats.sum(axis=1)))
    trials.cells["response"] = np.repeat(np.tile(np.array(responses, object), len(repeats)), repeats.ravel())
    return trials


def _their_numbers(sheet: Sheet, name: str, mapping: Mapping, in_ms: bool = False) -> NDArray[np.float64]:
    cells = _relabel(sheet.cells[plain(name)], dict.fromkeys(mapping.missing, ""))
    numbers, grouped = parse_numbers(name, cells, sheet.locate)
    if in_ms and (numbers >= 100).any():  # beside 800, 1.200 may be 1200; beside 0.875, it is a ratio
        refuse_cells(grouped, cells, name, sheet.locate, THOUSANDS)
    return numbers


def _compute(sheet: Sheet, column: str, mapping: Mapping) -> Cells:
    formula, in_ms = mapping.formulas[column], column.endswith("_s") and mapping.stated_unit(column) == "ms"
    inputs = {name: _their_numbers(sheet, name, mapping, in_ms) for name in formula.columns}
    result = formula.evaluate(inputs)
    failed = np.isnan(result) & np.isfinite(list(inputs.values())).all(axis=0)
    if failed.any():
        raise UserError(
            f"{sheet.locate(failed, ' and '.join(inputs))}: {column} = {mapping.compute[column]!r} has no result. "
            "It divides by 0, takes a root of a negative number, or is too large."
        )
    # Without rounding, 450 * 1.1 is not quite 495, and equal durations would differ.
    return _each(result, lambda number: float(f"{number:.12g}"))


def _recode(cells: Cells, column: str, mapping: Mapping) -> Cells:
    missing = [] if column in _NEVER_MISSING else mapping.missing
    return _relabel(cells, dict.fromkeys(missing, "") | mapping.values.get(column, {}))


def _relabel(cells: Cells, labels: dict[str, str]) -> Cells:
    if not labels:
        return cells
    by_key = {_key(theirs): ours for theirs, ours in labels.items()}
    return _each(cells, lambda cell: by_key.get(_key(cell), cell))


def _key(cell: str) -> str:
    """1, 1.0 and 1,0 are one code, and so are Left, left and ['left']."""
    text = tidy(cell).casefold()
    try:
        return repr(float(text.replace(",", ".")))
    except ValueError:
        return text


def _each(cells: NDArray, change: Callable[[str], object]) -> Cells:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return np.array([change(cell) for cell in distinct], object)[codes]


def _filled(sheet: Sheet, value: str) -> Cells:
    return np.full(len(sheet.rows), value, object)


def _join(parts: list[Cells], column: str) -> Cells:
    if len(parts) == 1:
        return parts[0]
    parts = [_each(part, tidy) for part in parts]
    joined = np.array([" / ".join(cells) for cells in zip(*parts, strict=True)], object)
    if column == "participant":  # half an ID would pass for one more person
        for part in parts:
            joined[part == ""] = ""
    return joined


def _meets(sheet: Sheet, rules: dict[str, list[str]]) -> NDArray[np.bool_]:
    meets, unclear = np.ones(len(sheet.rows), bool), {}
    for name, allowed in rules.items():
        cells, keys = sheet.cells[plain(name)], {_key(value) for value in allowed}
        matches = _each(cells, lambda cell, keys=keys: _key(cell) in keys).astype(bool)
        in_a_list = _each(cells, lambda cell, keys=keys: any(_key(item) in keys for item in list_items(tidy(cell))))
        unclear[name] = in_a_list.astype(bool) & ~matches
        meets &= matches | unclear[name]
    for name, rows in unclear.items():
        refuse_cells(rows & meets, sheet.cells[plain(name)], name, sheet.locate, SEVERAL)
    return meets

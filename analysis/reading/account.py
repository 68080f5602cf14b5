"""Join the tables that were read, and account for every file and row."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ...config import UserError
from ...experiment.crosscheck import OtherTable
from ...experiment.pairing import Session
from ...experiment.record import Record
from ...experiment.tables.sheets import Sheet
from ...experiment.tables.sources import Source
from ...experiment.tables.values import READ, tidy
from .mapping import Mapping
from .order import outer_columns
from .table import build


@dataclass(frozen=True)
class Reading:
    """`trials` has the column `origin`: the row of `files` that it came from, and its key in `records`.

    `order_assumed` names the files that have no trial column, so that their rows' order was taken for the trials'.
    `warnings` has whole sentences, on skipped files that may hold trials and on names that were read as no value.
    """

    trials: pd.DataFrame
    files: pd.DataFrame
    records: dict[int, Record] = field(default_factory=dict)
    order_assumed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Entry:
    """What became of one file, or of one tab of a workbook."""

    name: str
    path: Path = field(default_factory=Path)
    session: Session | None = None  # if it is one's own trial file
    other: OtherTable | None = None  # if it has been compared with the sessions
    source: Source | None = None
    mapped: bool = False
    note: str = ""  # why it is skipped, for the table of files
    cause: str = ""  # the same as a message, if it was opened
    sheet: Sheet | None = None
    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    unnumbered: bool = False  # it has no trial column

    @property
    def record(self) -> Record | None:
        return self.session.record if self.session else None

    @property
    def reasons(self) -> str:
        return self.note or "; ".join(f"{count} {why}" for why, count in self.left_out.items() if count)


def assemble(entries: list[Entry], mapping: Mapping, warnings: list[str]) -> Reading:
    sheets = {number: entry.sheet for number, entry in enumerate(entries) if entry.sheet and len(entry.sheet.rows)}
    if not sheets:
        first = next((entry for entry in entries if entry.sheet), entries[0])
        raise UserError(f"There are no trials to analyse: {first.name} ({first.reasons or 'no rows'}).")
    origin = np.repeat(list(sheets), [len(sheet.rows) for sheet in sheets.values()])
    rows = np.concatenate([sheet.rows for sheet in sheets.values()])
    cells = {}
    for column in (*READ, *outer_columns(mapping)):
        if any(column in sheet.cells for sheet in sheets.values()):
            cells[column] = np.concatenate([_pop(sheet, column) for sheet in sheets.values()])

    def locate(mask: np.ndarray, column: str) -> str:
        entry = entries[origin[mask.argmax()]]
        name = _their_name(column, mapping) if entry.mapped else column
        return f"{entry.name}, row {rows[mask.argmax()]}, column {name}"

    mapped = np.array([entry.mapped for entry in entries])[origin]
    unnumbered = np.array([entry.unnumbered for entry in entries])[origin]
    trials, left_out = build(cells, origin, mapping, mapped, unnumbered, locate)
    for why, origins in left_out.items():
        for number, count in zip(*np.unique(origins, return_counts=True), strict=True):
            entries[number].left_out[why] += count
    if not trials["scored"].any():
        raise UserError("There are no trials to analyse: every row is practice, invalid or without a response.")
    used = np.bincount(trials["origin"], minlength=len(entries))
    files = pd.DataFrame(
        {
            "file": [entry.name for entry in entries],
            "rows": [entry.rows for entry in entries],
            "trials": used,
            "left_out": [entry.reasons for entry in entries],
        }
    )
    records = {number: entry.record for number, entry in enumerate(entries) if entry.record}
    order_assumed = []
    if not mapping.counts:  # counted trials have no order to assume
        order_assumed = [entry.name for number, entry in enumerate(entries) if entry.unnumbered and used[number]]
    return Reading(trials, files, records, order_assumed, [*warnings, *_lost_names(trials, cells)])


def _lost_names(trials: pd.DataFrame, cells: dict[str, np.ndarray]) -> list[str]:
    """NA is R's word for no value, but beside other names it may be one: negative affect, or North America."""
    warnings = []
    for column in ("group", "condition", "range", "protocol"):
        names = set(trials[column][trials["scored"]].unique())
        if "" not in names or len(names) == 1:
            continue
        for text in sorted({tidy(cell) for cell in pd.unique(cells[column])} & {"NA", "null", "NULL"}):
            warnings.append(
                f"{text!r} was read as no {column}. If it is a name, change it, as a --columns file can under "
                f"[values.{column}]."
            )
    return warnings


def _pop(sheet: Sheet, column: str) -> np.ndarray:
    """The sheet lets go of its cells, so that they are not held in memory twice."""
    return sheet.cells.pop(column) if column in sheet.cells else np.full(len(sheet.rows), "", object)


def _their_name(column: str, mapping: Mapping) -> str:
    if column in mapping.compute:
        return f"{column} = {mapping.compute[column]}"
    if column == "response" and mapping.counts:
        return " and ".join(mapping.counts.values())
    return " and ".join(mapping.columns.get(column, [column]))

"""Read files, folders or a DataFrame into one checked table of trials."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ...config import UserError
from ...experiment.record import Record
from ..progress import progress
from .account import Entry, Reading, assemble
from .advice import way_out
from .cells import READ, tidy
from .files import find_files, require_rows, require_size
from .header import plain
from .mapping import Columns, Mapping, Unit, load_mapping
from .required import ALWAYS, REQUIRED, lacking
from .sheets import Sheet, read_sheet
from .skipped import skip_warnings, why_nothing
from .sources import Source
from .survey import survey
from .translate import expand_counts, kept_rows, read_counts, translate


def read_files(paths: str | Path | Iterable[str | Path], columns: Columns = None) -> Reading:
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    mapping = load_mapping(columns)
    tables, others = find_files(paths)
    names = _short_names([*tables, *others])
    entries = [entry for path, asked in tables.items() for entry in survey(path, names[path], asked, mapping)]
    entries += [Entry(names[path], path, note=why) for path, why in others.items()]
    to_read = [(entry, entry.source) for entry in entries if entry.source and not entry.note]
    if not to_read and not any(entry.record for entry in entries):
        nothing = f"There is no CSV, TSV or Excel file of trials in {', '.join(map(str, paths))}."
        raise UserError(why_nothing(entries, mapping) or nothing)
    require_size({entry.path for entry, _ in to_read})
    rows_so_far = 0
    for entry, source in progress(to_read, "Reading"):
        if mapping and entry.mapped:
            entry.sheet = _read_mapped(entry, source, mapping, rows_so_far)
        else:
            entry.sheet = _read_rows(entry, source, READ)
        _require_columns(entry.sheet, source.header.written, mapping)
        rows_so_far += len(entry.sheet.rows)
    return assemble(entries, mapping or Mapping(), skip_warnings(entries, mapping))


def prepare(table: pd.DataFrame, unit: Unit | None = None) -> pd.DataFrame:
    """Check a table that has our columns, as reading does, and add `scored` and `earlier`.

    `unit` is that of its durations, "s" or "ms". Without it they are seconds, and one over 60 is taken for a mistake.
    """
    return from_table(table, unit).trials


def from_table(table: pd.DataFrame, unit: Unit | None = None) -> Reading:
    checked_before = "scored" in table and "earlier" in table and table["earlier"].notna().all()
    if unit is None and checked_before:
        unit = "s"
    mapping = load_mapping({"unit": unit}) or Mapping()
    cells = {plain(str(name)): _cells(table[name]) for name in table if plain(str(name)) in READ}
    sheet = Sheet("The table", np.arange(1, len(table) + 1), cells)
    _require_columns(sheet, [str(name) for name in table], mapping)
    return assemble([Entry(sheet.name, mapped=True, sheet=sheet, rows=len(table))], mapping, [])


def _cells(column: pd.Series) -> np.ndarray:
    if column.dtype == object:  # a list in a cell is read as its text is
        return np.array([str(cell) if isinstance(cell, list) else cell for cell in column], object)
    return column.to_numpy()


def _short_names(paths: list[Path]) -> dict[Path, str]:
    """Names leave out the folders that all share, so that a report gives away no local path."""
    if len({path.anchor for path in paths}) != 1:
        return {path: path.name for path in paths}
    root = os.path.commonpath([path.parent for path in paths])
    return {path: path.relative_to(root).as_posix() for path in paths}


def _read_rows(entry: Entry, source: Source, wanted: Collection[str]) -> Sheet:
    sheet = read_sheet(source, wanted)
    entry.rows = len(sheet.rows) + sheet.blank
    entry.left_out["empty"] = sheet.blank
    return _mend(sheet, entry, entry.record) if entry.record else sheet


def _read_mapped(entry: Entry, source: Source, mapping: Mapping, rows_so_far: int) -> Sheet:
    whole = _read_rows(entry, source, {*READ, *map(plain, mapping.named)})
    theirs = kept_rows(whole, mapping, entry.path.name)
    entry.left_out["not kept by the mapping"] = len(whole.rows) - len(theirs.rows)
    ours = translate(theirs, mapping)
    if mapping.counts:
        counts = read_counts(theirs, mapping)
        require_rows(rows_so_far + counts.sum(), "counted trials")
        ours = expand_counts(ours, counts, mapping.counted)
        entry.left_out["with no counts"] = int(np.count_nonzero(counts.sum(axis=1) == 0))
        # A row of counts stands for as many rows as it has trials, so that rows are still trials plus those left out.
        entry.rows = len(ours.rows) + entry.left_out.total()
    if "trial" not in ours.cells:
        ours.cells["trial"] = np.arange(1, len(ours.rows) + 1).astype(object)
        entry.unnumbered = True
    return ours


def _require_columns(sheet: Sheet, header: list[str], mapping: Mapping | None) -> None:
    tasks = {tidy(task).casefold() for task in pd.unique(sheet.cells.get("task", np.array([])))}
    absent = [column for column in ALWAYS if column not in sheet.cells]
    for task in sorted(tasks & set(REQUIRED)):
        absent += lacking(sheet.cells, task)
    if absent:
        raise UserError(f"{sheet.name} lacks the column {', '.join(dict.fromkeys(absent))}. {way_out(header, mapping)}")


def _mend(sheet: Sheet, entry: Entry, record: Record) -> Sheet:
    """Undo what a crash or a spreadsheet does to a file of ours."""
    if not record.finished and len(sheet.rows) and not entry.path.read_bytes().endswith(b"\n"):
        entry.left_out["half written"] = 1
        sheet = sheet.take(slice(-1))
    if re.fullmatch(r"0\d+", record.participant) and "participant" in sheet.cells:
        ids = sheet.cells["participant"]
        ids[ids == str(int(record.participant))] = record.participant
    return sheet

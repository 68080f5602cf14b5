"""Read files, folders or a DataFrame into one checked table of trials."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from ...config import UserError
from ...config.columns import COLUMNS
from ...experiment.crosscheck import Inventory, cross_check
from ...experiment.pairing import Session
from ...experiment.saved_trials import half_written
from ...experiment.tables.finding import files_in
from ...experiment.tables.header import plain
from ...experiment.tables.sheets import Sheet, read_sheet
from ...experiment.tables.sources import Source
from ...experiment.tables.values import READ, meaning, tidy
from ..progress import progress
from .account import Entry, Reading, assemble
from .advice import way_out
from .files import EARLIER_RESULT, find_files, is_sidecar, require_rows, require_size
from .mapping import Columns, Mapping, Unit, load_mapping
from .required import ALWAYS, REQUIRED, lacking
from .skipped import skip_warnings, why_nothing
from .survey import survey
from .translate import expand_counts, kept_rows, read_counts, translate

_MOST_PROBLEMS = 5


def read_files(paths: str | Path | Iterable[str | Path], columns: Columns = None) -> Reading:
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    mapping = load_mapping(columns)
    tables, others = find_files(paths)
    names = _short_names([*tables, *others])
    checked = {path: name for path, name in names.items() if others.get(path) != EARLIER_RESULT}
    inventory = _cross_check(checked, [path for path, asked in tables.items() if asked], mapping)
    sessions = {session.path: session for session in inventory.sessions}
    entries = []
    for path, asked in tables.items():
        entries += survey(path, names[path], asked, mapping, sessions.get(path), inventory)
    entries += [Entry(names[path], path, note=why) for path, why in others.items() if not is_sidecar(path)]
    to_read = [(entry, entry.source) for entry in entries if entry.source and not entry.note]
    if not to_read and not any(entry.path in inventory.left_out for entry in entries):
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


def _cross_check(names: dict[Path, str], asked: list[Path], mapping: Mapping | None) -> Inventory:
    """A file that was asked for by name is still void, or a copy, if the files around it say so."""
    beside = [path for folder in {path.parent for path in asked} for path in files_in(folder, nested=False)]
    if mapping and {"participant", "session"} & set(mapping.given) and not mapping.absent(COLUMNS):
        # The mapping relabels tables in our own layout, so only one with a record or a void mark is a session.
        ours = {path.with_suffix("") for path in (*names, *beside) if is_sidecar(path)}
        beside = [path for path in beside if path.with_suffix("") in ours]
        names = {path: name for path, name in names.items() if path.with_suffix("") in ours}
    inventory = cross_check(names, beside)
    if inventory.problems:
        messages = [problem.message for problem in inventory.problems]
        if len(messages) > _MOST_PROBLEMS:
            messages[_MOST_PROBLEMS:] = [f"That is {_MOST_PROBLEMS} of {len(messages)}. `timeprior status` lists all."]
        raise UserError("\n\n".join(messages))
    return inventory


def _short_names(paths: list[Path]) -> dict[Path, str]:
    """Names leave out the folders that all share, so that a report gives away no local path."""
    if len({path.anchor for path in paths}) != 1:
        return {path: path.name for path in paths}
    root = os.path.commonpath([path.parent for path in paths])
    return {path: path.relative_to(root).as_posix() for path in paths}


def _read_rows(entry: Entry, source: Source, wanted: Collection[str]) -> Sheet:
    read_before = entry.other.sheet if entry.other and not entry.mapped else None
    sheet = read_before or read_sheet(source, wanted)
    entry.rows = len(sheet.rows) + sheet.blank
    entry.left_out["empty"] = sheet.blank
    if entry.other and entry.other.left_out:
        copied = entry.other.left_out
        entry.left_out.update({f"in a {why}": len(rows) for why, rows in copied.items()})
        sheet = sheet.take(~np.isin(sheet.rows, np.concatenate(list(copied.values()))))
    return _mend(sheet, entry, entry.session) if entry.session else sheet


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


def _mend(sheet: Sheet, entry: Entry, session: Session) -> Sheet:
    """Undo what a crash or a spreadsheet does to a file of ours."""
    if "trial" in sheet.cells and (cut := half_written(sheet)).any():
        entry.left_out["half written"] = int(cut.sum())
        sheet = sheet.take(~cut)
    if "participant" in sheet.cells:
        ids, participant = sheet.cells["participant"], session.name.participant
        for saved in set(ids) - {participant}:
            if saved and meaning(saved) == meaning(participant):
                ids[ids == saved] = participant
    return sheet

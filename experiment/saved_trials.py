"""Read a session's trials back, from the file as we wrote it or as a spreadsheet saved it."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config import UserError
from ..config.columns import COLUMNS
from .record import Record
from .schedule import is_scored
from .session_name import SessionName
from .tables.header import find_header
from .tables.sheets import Sheet, read_sheet
from .tables.sources import Source, content_of, open_sources
from .tables.values import NO_NAME, READ, Meaning, meaning, number, tidy
from .tasks import TASKS
from .trial import Row

_FEWEST_COLUMNS = 5  # of ours, in any table of trials
_LAST_COLUMN = "missed_refreshes"  # we never leave it empty
_LEADING = "participant,group,task,protocol,session,"
_TIMED = ("trial", "rt_s", "reproduced_s")


class Glance(NamedTuple):
    """Enough of a trial file to check it against its record."""

    participants: set[str]
    sessions: set[Meaning]
    trials: Sequence[Meaning]  # their numbers, in order
    last: tuple[Meaning, ...] = ()  # the last trial's `timing`


def open_tables(path: Path, name: str) -> list[Source]:
    def readable(names: Collection[str]) -> bool:
        return sum(name in COLUMNS for name in names) >= _FEWEST_COLUMNS

    header_of = partial(find_header, readable=readable)
    return open_sources(path, name, None, header_of, may_be_cut=SessionName.in_file(path) is not None)


def lacking(source: Source) -> list[str]:
    """The columns without which nobody can tell whose trials a table holds."""
    return [column for column in ("participant", "task", "trial") if column not in source.header.names]


def open_trials(path: Path) -> Source:
    sources = open_tables(path, str(path))
    source = min(sources, key=lambda each: len(lacking(each)))
    if not source.header.written:
        raise UserError(f"{path} is empty.")
    if absent := lacking(source):
        raise UserError(f"{path} lacks the column {', '.join(absent)}.")
    return source


def _numbers(sheet: Sheet) -> NDArray[np.float64]:
    """Each row's trial number, with NaN for a row of notes."""
    return np.array([value if isinstance(value, float) else np.nan for value in map(meaning, sheet.cells["trial"])])


def half_written(sheet: Sheet) -> NDArray[np.bool_]:
    """The row that a crash cut short, if any. Its empty last cell tells, where a missing line end does not."""
    none = np.zeros(len(sheet.rows), bool)
    if _LAST_COLUMN not in sheet.cells or not len(sheet.rows):
        return none
    numbers = _numbers(sheet)
    unended = np.array([meaning(cell) is None for cell in sheet.cells[_LAST_COLUMN]])
    if np.count_nonzero(unended & ~np.isnan(numbers)) > 1:  # the column has been cleared
        return none
    at_the_end = sheet.rows == sheet.rows[-1]
    latest = numbers == np.nanmax(numbers, initial=0)  # the rows may have been sorted since
    return unended & (at_the_end | latest)


def only_trials(sheet: Sheet) -> Sheet:
    """Without a half-written row, and without rows of notes."""
    return sheet.take(~half_written(sheet) & ~np.isnan(_numbers(sheet)))


def trials_in(path: Path, columns: Collection[str] = READ) -> Sheet:
    """In the order in which they were run."""
    sheet = only_trials(read_sheet(open_trials(path), {*columns, "trial", _LAST_COLUMN}))
    return sheet.take(np.argsort(_numbers(sheet), kind="stable"))


def meanings(sheet: Sheet, columns: Sequence[str]) -> list[tuple[Meaning, ...]]:
    """Each row's cells in these columns. An absent column is an empty one."""
    empty = [""] * len(sheet.rows)
    return list(zip(*(map(meaning, sheet.cells.get(column, empty)) for column in columns), strict=True))


def timing(sheet: Sheet) -> list[tuple[Meaning, ...]]:
    """Each trial's number, and its times to the microsecond, which no two people share."""
    return meanings(sheet, _TIMED)


def glance(path: Path) -> Glance:
    if quick := _glance_at_untouched(content_of(path).decode(errors="replace")):
        return quick
    sheet = trials_in(path, ("participant", "session", *_TIMED))
    return Glance(
        {tidy(cell) for cell in set(sheet.cells["participant"])} - {""},
        {meaning(cell) for cell in set(sheet.cells.get("session", []))} - {None},
        [meaning(cell) for cell in sheet.cells["trial"]],
        timing(sheet)[-1] if len(sheet.rows) else (),
    )


def _glance_at_untouched(text: str) -> Glance | None:
    """Most files are as we wrote them, which shows without parsing. That keeps a large study quick."""
    if not (text.startswith(_LEADING) and text.endswith("\n")) or "\r" in text or '"' in text:
        return None
    header, cells = text[: text.index("\n")].split(","), text[text.rfind("\n", 0, -1) + 1 : -1].split(",")
    last, count = dict(zip(header, cells, strict=False)), text.count("\n") - 1
    labels = ",".join(cells[: _LEADING.count(",")])
    if last.get("trial") != str(count) or not last.get(_LAST_COLUMN) or text.count(f"\n{labels},") != count:
        return None
    times = tuple(meaning(last.get(column, "")) for column in _TIMED)
    return Glance({tidy(last["participant"])}, {meaning(last["session"])}, range(1, count + 1), times)


def is_false_start(path: Path) -> bool:
    """Whether the file has at most our header, as when the booth died before it could write the record."""
    lines = path.read_bytes().splitlines()
    return not lines or (len(lines) == 1 and lines[0].startswith(_LEADING.encode()[: len(lines[0])]))


def rows_to_resume(path: Path, record: Record, columns: Sequence[str]) -> list[Row]:
    """Every column of the trials so far, as it was written."""
    sheet = trials_in(path, columns)
    labels = {column: value for column, value in record.labels().items() if value and column != "segment"}
    if absent := [column for column in columns if column not in sheet.cells]:
        raise UserError(
            f"{path} lacks the column {', '.join(absent)}, so the session cannot go on. Restore the file from a "
            "backup, or set the session aside with `timeprior void`."
        )
    return [row | labels for row in _rows(sheet, record, columns)]


def rows_to_recall(path: Path, record: Record) -> list[Row]:
    """The trials of an earlier session. No more is asked of its file than the analysis asks."""
    return _rows(trials_in(path), record, READ)


def _rows(sheet: Sheet, record: Record, columns: Sequence[str]) -> list[Row]:
    own = TASKS[record.protocol["task"]].columns
    durations = [column for column in own if column in READ and COLUMNS[column].kind == "duration"]
    names = {meaning(name): name for name in _names(record.protocol)}
    rows = []
    for index, place in enumerate(sheet.rows):
        row = {}
        for column in columns:
            cell = sheet.cells[column][index] if column in sheet.cells else ""
            try:
                row[column] = _value(column, cell, names)
            except ValueError as error:
                raise UserError(f"{sheet.name}, row {place}, column {column}: {cell!r} is not a number.") from error
        if is_scored(row) and (empty := [column for column in durations if row[column] is None]):
            raise UserError(f"{sheet.name}, row {place}: the trial has a response, but no {empty[0]}. Restore it.")
        rows.append(row)
    return rows


def _names(protocol: dict) -> list[str]:
    """Those of the conditions and ranges."""
    conditions = protocol.get("conditions", {})
    ranges = [each for block in (protocol, *conditions.values()) for each in block.get("ranges", [])]
    return [*conditions, *(each["name"] for each in ranges)]


def _value(column: str, cell: str, names: dict[Meaning, str]) -> object:
    kind, default = COLUMNS[column].kind, COLUMNS[column].default
    if kind in ("count", "duration", "number"):
        value = number(cell)
        if value is None:
            return default
        return int(value) if kind == "count" else value
    text = tidy(cell)
    if column in ("condition", "range", "group"):
        if text in names.values():
            return text
        return "" if text in NO_NAME else names.get(meaning(cell), text)
    if meaning(cell) is None:
        return default or ""
    return f"{number(cell):g}" if isinstance(meaning(cell), float) else text.casefold()

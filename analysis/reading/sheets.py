"""A file's cells as text, under the header wherever that stands."""

import csv
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook

from ...config import UserError
from .files import WORKBOOKS

_DELIMITERS = ",;\t| "
_TITLE_ROWS = 50
_SURELY_HEADER = 5  # names of ours in one row
_CHUNK = 20_000

Cells = NDArray[np.object_]


@dataclass
class Sheet:
    name: str
    header: list[str]
    rows: NDArray[np.int64]  # as a spreadsheet numbers them
    cells: dict[str, Cells]  # of the wanted columns only, under their plain names
    blank: int = 0  # empty rows and repeated headers
    fault: str = ""  # which matters only if this turns out to be a table of trials


class NotText(UserError):
    pass


def plain(name: str) -> str:
    """A column's name as it is compared: case, spaces and stray marks do not count."""
    return re.sub(r"\s+", "_", name.strip(' \t\u00a0\ufeff"').casefold())


def read_sheets(path: Path, name: str, wanted: Collection[str], encoding: str, header: Sequence[str]) -> list[Sheet]:
    """`header` names the columns of a file that has no header row."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            with CalamineWorkbook.from_path(path) as book:
                grids = {
                    tab: book.get_sheet_by_name(tab, load_merged_cells=False).to_python(skip_empty_area=False)
                    for tab in book.sheet_names
                }
            return [
                _sheet(f"{name} [{tab}]" if len(grids) > 1 else name, map(_as_text, grid), wanted, header)
                for tab, grid in grids.items()
            ]
        with path.open(encoding=encoding, newline="") as file:
            top = list(islice(file, _TITLE_ROWS))
            present = [each for each in _DELIMITERS if each in "".join(top)]
            delimiter = max(present or ",", key=lambda each: _find_header(_rows(top, each), wanted)[0])
            return [_sheet(name, _rows(chain(top, file), delimiter), wanted, header)]
    except UnicodeError as error:
        raise NotText(
            f'{name} is not UTF-8 text. Save it as "CSV UTF-8", or name its encoding in a --columns file, '
            'such as encoding = "cp1252" or "utf-16".'
        ) from error
    except (csv.Error, CalamineError) as error:
        raise UserError(f"{name} cannot be read as a table: {error}.") from error


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _as_text(row: Sequence[object]) -> list[str]:
    return [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]


def _find_header(rows: Iterable[list[str]], wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """The first row with the most names that we want or, failing any, the most cells; and its score."""
    best = (0, 0), 0
    for index, row in enumerate(rows):
        names = len({cell.strip().casefold().replace(" ", "_") for cell in row}.intersection(wanted))
        if (score := (names, sum(map(bool, row)))) > best[0]:
            best = score, index
        if names >= _SURELY_HEADER:
            break
    return best


def _sheet(name: str, rows: Iterator[list[str]], wanted: Collection[str], given: Sequence[str]) -> Sheet:
    top = list(islice(rows, _TITLE_ROWS))
    start = 0 if given or not top else _find_header(top, wanted)[1] + 1
    header, body = list(given or (top[start - 1] if top else [])), top[start:]
    if not given and _has_row_names([row for row in body if row], len(header)):
        header.insert(0, "")
    names = [plain(cell) for cell in header]
    places = {column: names.index(column) for column in wanted if column in names}
    twice = [column for column in places if names.count(column) > 1]
    fault = f"{name}, row {start}: two columns are called {twice[0]}. Rename one." if twice else ""

    width, blank = len(header), 0
    numbers: list[NDArray[np.int64]] = [np.empty(0, np.int64)]
    parts: dict[str, list[Cells]] = {column: [np.empty(0, object)] for column in places}
    numbered = enumerate(chain(body, rows), start=start + 1)
    while places and (chunk := list(islice(numbered, _CHUNK))):
        kept = [(number, row) for number, row in chunk if "".join(row).strip() and row != header]
        blank += len(chunk) - len(kept)
        for number, row in kept:
            if len(row) != width or row[-1].endswith(("\n", "\r")):
                fault = fault or _misfit(row, width, f"{name}, row {number}")
                row += [""] * (width - len(row))
        numbers.append(np.array([number for number, _ in kept], np.int64))
        for column, place in places.items():
            parts[column].append(np.array([sys.intern(row[place]) for _, row in kept], object))
    cells = {column: np.concatenate(part) for column, part in parts.items()}
    return Sheet(name, [cell.strip() for cell in header if cell.strip()], np.concatenate(numbers), cells, blank, fault)


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R's write.table numbers its rows in a first column that has no heading."""
    numbered = all(len(row) == width + 1 and row[0].isdigit() and row[-1] for row in rows)
    return numbered and 1 < len({row[0] for row in rows}) == len(rows)


def _misfit(row: list[str], width: int, where: str) -> str:
    """Empty cells at a row's end may be missing or left over. Anything else would shift or swallow data."""
    if "".join(row[width:]).strip():
        return (
            f"{where} has {len(row)} cells, but the header has {width}. "
            "A comma inside a number or a text needs quotes around it."
        )
    if len(row[-1].splitlines()) > 1:
        return f"{where}: a quotation mark is opened and not closed."
    return ""

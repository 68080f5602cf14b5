"""A table's cells as text, column by column."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...config import UserError
from .header import plain
from .sources import Source

_CHUNK = 250  # rows at a time; many more would fall out of the processor's cache, and keep the collector busy

Cells = NDArray[np.object_]


@dataclass
class Sheet:
    name: str
    rows: NDArray[np.int64]  # as a spreadsheet numbers them
    cells: dict[str, Cells]  # of the wanted columns only, under their plain names
    blank: int = 0  # empty rows and repeated headers

    def take(self, which: NDArray | slice) -> Self:
        return replace(self, rows=self.rows[which], cells={name: cells[which] for name, cells in self.cells.items()})

    def locate(self, mask: NDArray[np.bool_], column: str) -> str:
        return f"{self.name}, row {self.rows[mask.argmax()]}, column {column}"


def read_sheet(source: Source, wanted: Collection[str]) -> Sheet:
    name, header, start = source.name, source.header.cells, source.header.start
    names = [plain(cell) for cell in header]
    places = {column: names.index(column) for column in wanted if column in names}
    if twice := [column for column in places if names.count(column) > 1]:
        raise UserError(f"{name}, row {start}: two columns are called {twice[0]}. Rename one.")

    width, blank = len(header), 0
    numbers: list[NDArray[np.int64]] = [np.empty(0, np.int64)]
    parts: dict[str, list[Cells]] = {column: [np.empty(0, object)] for column in places}
    numbered = enumerate(source.body(), start=start + 1)
    while chunk := list(islice(numbered, _CHUNK)):
        kept = [(number, row) for number, row in chunk if "".join(row).strip() and row != header]
        blank += len(chunk) - len(kept)
        for number, row in kept:
            if len(row) != width or row[-1].endswith(("\n", "\r")):
                _refuse_misfit(row, width, f"{name}, row {number}")
                row += [""] * (width - len(row))
        numbers.append(np.array([number for number, _ in kept], np.int64))
        for column, place in places.items():
            parts[column].append(np.array([sys.intern(row[place]) for _, row in kept], object))
    cells = {column: np.concatenate(part) for column, part in parts.items()}
    return Sheet(name, np.concatenate(numbers), cells, blank)


def _refuse_misfit(row: list[str], width: int, where: str) -> None:
    """Empty cells at a row's end may be missing or left over. Anything else would shift or swallow data."""
    if "".join(row[width:]).strip():
        raise UserError(
            f"{where} has {len(row)} cells, but the header has {width}. "
            "A comma inside a number or a text needs quotes around it."
        )
    if len(row[-1].splitlines()) > 1:
        raise UserError(f"{where}: a quotation mark is opened and not closed.")

"""Find a table's header and delimiter in its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

TITLE_ROWS = 50
_SAMPLE_ROWS = 15  # enough to tell what the rows of data are like
_NUMBER = re.compile(r"\s*[-+]?\d*[.,]?\d+(e[-+]?\d+)?\s*", re.IGNORECASE)

Rows = list[list[str]]


@dataclass(frozen=True)
class Header:
    cells: list[str]  # one for each column, with or without a name
    start: int  # the rows above the data, the header among them
    delimiter: str
    width: int  # the usual number of cells in a row of data
    has_numbers: bool  # in most rows of data

    @property
    def written(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @cached_property
    def names(self) -> set[str]:
        return {plain(cell) for cell in self.written}


def plain(name: str) -> str:
    """A column's name as it is compared: case, spaces and stray marks do not count."""
    return re.sub(r"\s+", "_", name.strip(' \t\u00a0\ufeff"').casefold())


def is_number(cell: str) -> bool:
    return len(cell) < 50 and _NUMBER.fullmatch(cell) is not None


def find_header(tops: dict[str, Rows], readable: Callable[[Collection[str]], bool]) -> Header:
    """`tops` has the first rows as each delimiter splits them, the likeliest delimiter first.

    The header is the first row with names that we can read. Failing that, the table's shape has to tell.
    """
    for delimiter, rows in tops.items():
        for index, row in enumerate(rows[: TITLE_ROWS + 1]):
            if readable({plain(cell) for cell in row}):
                return _header_at(index, rows, delimiter)
    delimiter = max(tops, key=lambda each: _evenness(tops[each]))
    rows = tops[delimiter]
    if not rows:
        return _header([], 0, rows, delimiter)
    width = _usual_width(rows)
    index = max(range(min(len(rows), TITLE_ROWS + 1)), key=lambda each: _likeness(rows[each], width))
    return _header_at(index, rows, delimiter)


def given_header(tops: dict[str, Rows], names: Sequence[str]) -> Header:
    """For a file without a header row."""
    delimiter = max(tops, key=lambda each: (_usual_width(tops[each]) == len(names), _evenness(tops[each])))
    return _header(list(names), 0, tops[delimiter], delimiter)


def _header_at(index: int, rows: Rows, delimiter: str) -> Header:
    cells = rows[index]
    if _has_row_names([row for row in rows[index + 1 :] if row], len(cells)):
        cells = ["", *cells]
    return _header(cells, index + 1, rows, delimiter)


def _header(cells: list[str], start: int, rows: Rows, delimiter: str) -> Header:
    body = [row for row in rows[start:] if any(row)][-_SAMPLE_ROWS:]
    with_numbers = [row for row in body if any(map(is_number, row))]
    return Header(cells, start, delimiter, _usual_width(body), len(with_numbers) > len(body) / 2)


def _usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _evenness(rows: Rows) -> int:
    """The right delimiter splits the most rows into the same number of cells."""
    width = _usual_width(rows)
    if width < 2:
        return 0
    return len([row for row in rows if len(row) == width])


def _likeness(row: list[str], width: int) -> tuple[bool, int]:
    """A header is as wide as the data, or one less in R's files, and has many words and no number."""
    filled = {cell for cell in row if cell.strip()}
    words = {cell for cell in filled if not is_number(cell)}
    return len(row) in (width - 1, width) and words == filled and len(words) > width / 2, len(words)


def _has_row_names(rows: Rows, width: int) -> bool:
    """R's write.table numbers its rows in a first column that has no heading."""
    numbered = all(len(row) == width + 1 and row[0].isdigit() and row[-1] for row in rows)
    return numbered and 1 < len({row[0] for row in rows}) == len(rows)

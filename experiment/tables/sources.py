"""Open a text file or a workbook, and give the rows of its tables."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ...config import UserError
from ..held import when_free
from .finding import MAX_BYTES, WORKBOOKS
from .header import TITLE_ROWS, Header, Rows

_DELIMITERS = "\t;,| "  # a comma may be a decimal one, and a space is in any text
# What spreadsheets save. A few accents cannot tell code pages apart, so only the Western one is on offer.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_TOP_ROWS = TITLE_ROWS + 20
_LONGEST_LINE = 1 << 18  # a file that is not text may have no line ends

FindHeader = Callable[[dict[str, Rows]], Header]


@dataclass(frozen=True)
class Source:
    """A table of which only the top has been read, since it may not hold trials."""

    path: Path
    name: str
    header: Header
    encoding: str = ""  # of a text file
    errors: str = "strict"  # in decoding it
    tab: CalamineSheet | None = None  # of a workbook; kept, since opening it again would take as long again

    def body(self) -> Iterator[list[str]]:
        """The rows below the header."""
        with _explaining(self.name):
            if self.tab is not None:
                yield from islice(_tab_rows(self.tab), self.header.start, None)
            else:
                with self.path.open(encoding=self.encoding, errors=self.errors, newline="") as file:
                    yield from islice(_split(file, self.header.delimiter), self.header.start, None)


def content_of(path: Path) -> bytes:
    with _explaining(str(path)):
        return when_free(path, path.read_bytes)


def open_sources(
    path: Path, name: str, encoding: str | None, find_header: FindHeader, may_be_cut: bool = False
) -> list[Source]:
    """A file that a crash `may_be_cut` can end in half a character, which would look like another encoding."""
    with _explaining(name):
        if path.suffix.lower() in WORKBOOKS:
            return _open_workbook(path, name, find_header)
        errors = "strict"
        if may_be_cut and _ends_in_half_a_character(path):
            encoding, errors = "utf-8-sig", "replace"
        encoding = encoding or _find_encoding(path)
        with path.open(encoding=encoding, errors=errors, newline="") as file:
            lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _TOP_ROWS))
        text = "".join(lines)
        delimiters = [each for each in _DELIMITERS if each in text] or [","]
        header = find_header({each: _top(lines, each) for each in delimiters})
        if "\0" in "".join(header.cells):
            raise UnicodeError("not text")
        return [Source(path, name, header, encoding, errors)]


def _open_workbook(path: Path, name: str, find_header: FindHeader) -> list[Source]:
    sources = []
    with CalamineWorkbook.from_path(path) as book:
        for title in book.sheet_names:
            tab = book.get_sheet_by_name(title, load_merged_cells=False)
            header = find_header({"": list(_tab_rows(tab, _TOP_ROWS))})
            sources.append(Source(path, f"{name} [{title}]" if len(book.sheet_names) > 1 else name, header, tab=tab))
    return sources


def _ends_in_half_a_character(path: Path) -> bool:
    try:
        path.read_bytes().decode()
    except UnicodeDecodeError as error:
        return error.reason == "unexpected end of data"
    return False


def _find_encoding(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:  # too large to load; if it holds trials, it is refused for its size
        return "utf-8-sig"
    return encoding_of(path.read_bytes())


def encoding_of(content: bytes) -> str:
    # The library expects prose, and by their looks it would take some UTF-8 tables for cp1252.
    # So it is shown next to nothing of the text, and goes by whether the whole file is valid in an encoding.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError("not text")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise UserError(
            f'{name} is not text, or not in the encoding expected. If it is a table, save it as "CSV UTF-8", '
            'or name its encoding in a --columns file, such as encoding = "shift_jis".'
        ) from error
    except (csv.Error, CalamineError) as error:
        raise UserError(f"{name} cannot be read as a table: {error}.") from error
    except OSError as error:
        raise UserError(f"{name} cannot be opened: {error.strerror or error}.") from error


def _split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _top(lines: list[str], delimiter: str) -> Rows:
    rows: Rows = []
    with suppress(csv.Error):  # this may be the wrong delimiter; with the right one, `body` reports it
        for row in _split(lines, delimiter):
            rows.append(row)
    return rows


def _tab_rows(tab: CalamineSheet, most: int | None = None) -> Iterator[list[str]]:
    return map(_as_text, tab.to_python(skip_empty_area=False, nrows=most))


def _as_text(row: Sequence[object]) -> list[str]:
    return [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]

"""A session's CSV file: written a trial at a time, and read back to resume."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..config import UserError
from ..config.columns import COLUMNS
from .held import when_free
from .trial import Row

_PARSERS = {"count": int, "duration": float, "number": float}


def as_csv(lines: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode()


def split_cut_line(content: bytes) -> tuple[bytes, bytes]:
    """The whole lines, and what a crash left of another: we end every line that we finish."""
    end = content.rfind(b"\n") + 1
    return content[:end], content[end:]


def read_rows(path: Path) -> list[Row]:
    """The finished trials of a file that we wrote. A session that died at its start has no file."""
    if not path.exists():
        return []
    try:
        text = split_cut_line(path.read_bytes())[0].decode("utf-8-sig")
        lines = csv.DictReader(io.StringIO(text), restval="")
        return [{name: _parse(name, cell) for name, cell in line.items()} for line in lines]
    except (ValueError, KeyError, csv.Error) as error:
        raise UserError(f"{path} has been changed since it was written ({error}). Restore it.") from error


def _parse(name: str, cell: str) -> object:
    parser = _PARSERS.get(COLUMNS[name].kind)
    if parser is None:
        return cell
    return parser(cell) if cell else None


class TrialWriter:
    """Appends to a file. A row is on the disk when `write` returns."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns = path, columns
        self._file = when_free(path, lambda: path.open("ab", buffering=0))
        whole = split_cut_line(path.read_bytes())[0]
        self._file.truncate(len(whole))
        if not whole:
            self._append(columns)

    def write(self, row: Row) -> None:
        self._append([row[column] for column in self._columns])

    def close(self) -> None:
        self._file.close()

    def _append(self, cells: Iterable[object]) -> None:
        rest = line = as_csv([cells])
        try:
            while rest:  # a filling disk takes part of a line before it refuses
                rest = rest[self._file.write(rest) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            raise UserError(
                f"Could not write to {self._path}: {error.strerror}. All earlier trials are saved. Put that right "
                f"and go on with --resume, which presents this trial again:\n{line.decode().strip()}"
            ) from error

"""A session's CSV file: written a trial at a time."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..config import UserError
from .held import when_free
from .trial import Row


def as_csv(lines: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue().encode()


def as_trial_file(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    return as_csv([columns, *([row[column] for column in columns] for row in rows)])


def split_cut_line(content: bytes) -> tuple[bytes, bytes]:
    """The whole lines, and what a crash left of another: we end every line that we finish."""
    end = content.rfind(b"\n") + 1
    return content[:end], content[end:]


def require_free(path: Path) -> None:
    """If Excel has the file open, say so before anything is changed."""
    when_free(path, lambda: path.open("ab").close())


def write_whole(path: Path, content: bytes, draft: Path | None = None, durable: bool = True) -> None:
    """Replace a file in one step, so that a crash leaves the old one or the new."""
    beside = draft or path.with_name(f"{path.name}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    with when_free(beside, lambda: beside.open("wb")) as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    when_free(path, lambda: beside.replace(path))


class TrialWriter:
    """Appends to a new file, or to one that has these columns and ends in a whole line.

    A row is on the disk when `write` returns.
    """

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns = path, columns
        self._file = when_free(path, lambda: path.open("ab", buffering=0))
        if not path.stat().st_size:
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

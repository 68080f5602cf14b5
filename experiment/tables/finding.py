"""Which files in a folder count, and which of them may be tables."""

import os
from pathlib import Path

MAX_BYTES = 2_000_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOKS)
_HIDDEN = (".", "~$", "__")  # the system's files, Excel's locks, and what macOS adds to a zip file


def files_in(folder: Path, nested: bool = True) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if nested and not name.startswith(_HIDDEN)]
        found += [Path(parent, name) for name in names if not name.startswith(_HIDDEN)]
    return sorted(path for path in found if path.is_file())


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES

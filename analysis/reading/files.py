"""Find the files to read."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ...config import UserError
from ...experiment.pairing import VOID_MARK
from ...experiment.tables.finding import MAX_BYTES, WORKBOOKS, files_in, is_table
from ..report.manifest import is_result
from .formats import find_format

MAX_TRIALS = 10_000_000
EARLIER_RESULT = "an earlier result"


def find_files(paths: Iterable[str | Path]) -> tuple[dict[Path, bool], dict[Path, str]]:
    """The tables, each with whether it was asked for by name, and the other files with why they are passed over."""
    tables: dict[Path, bool] = {}
    others: dict[Path, str] = {}
    for path in (Path(given).resolve() for given in paths):
        if path.is_file():
            if kind := find_format(path):
                raise UserError(kind.refusal(path.name))
            tables[path] = True
        elif path.is_dir():
            for found in files_in(path):
                if _is_result(found):
                    others[found] = EARLIER_RESULT
                elif is_table(found):
                    tables.setdefault(found, False)
                else:
                    others[found] = "not a table"
        else:
            raise UserError(f"{path}: no such file or folder.")
    return tables, {path: why for path, why in others.items() if path not in tables}


def is_sidecar(path: Path) -> bool:
    """A record or a void mark is accounted for with its trial file."""
    return path.suffix in (".json", VOID_MARK) and path.with_suffix(".csv").exists()


def require_size(tables: Collection[Path]) -> None:
    """Counting lines takes a moment, where reading them would take minutes."""
    if (size := sum(path.stat().st_size for path in tables)) > MAX_BYTES:
        raise UserError(
            f"The input has {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g}. Analyse it in parts."
        )
    lines = 0
    for path in tables:
        if path.suffix.lower() not in WORKBOOKS:
            with path.open("rb") as file:
                lines += sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b"")) - 1
        require_rows(lines)


def require_rows(rows: float, what: str = "rows") -> None:
    if rows > MAX_TRIALS:
        raise UserError(f"The input has more than {MAX_TRIALS:,} {what}, which is the limit. Analyse it in parts.")


def _is_result(path: Path) -> bool:
    try:
        return is_result(path)
    except UserError:  # the list of results is damaged, but their folders still tell them
        return path.parent.name in ("figures", "tables")

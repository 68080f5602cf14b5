"""A results folder lists the files that we wrote, so that we replace only those and never read them as data."""

import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...config import UserError
from .draft import require_closed, swap

log = logging.getLogger(__name__)
NAME = "timeprior-results.json"
PAGE = "report.html"
_FOLDERS = ("figures", "tables")


def written(folder: Path) -> set[Path]:
    if not (folder / NAME).is_file():
        return set()
    try:
        names = json.loads((folder / NAME).read_bytes())["files"]
        paths = {folder / name for name in names}
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder / NAME} is damaged. Delete it, with the results beside it.") from error
    # The list is only ever of these folders, whatever has been written into it since.
    return {path for path in paths if path.parent in (folder, *(folder / name for name in _FOLDERS))} | {folder / NAME}


def is_result(path: Path) -> bool:
    return path in written(path.parent.parent if path.parent.name in _FOLDERS else path.parent)


def require_free(folder: Path) -> None:
    """Find out before the work whether its results could be saved."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Choose a folder for --out.")
    _require_ours(folder, [PAGE])
    require_closed(sorted(written(folder)))


def write(folder: Path, contents: dict[str, bytes], settings: object) -> None:
    """Write results and their list into a folder that has none."""
    for name in _FOLDERS:
        (folder / name).mkdir()
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    listing = json.dumps({"settings": settings, "files": list(contents)}, indent=2, ensure_ascii=False)
    (folder / NAME).write_text(listing + "\n", encoding="utf-8")


def publish(draft: Path, folder: Path, old_data: Sequence[Path] = (), new_data: Sequence[Path] = ()) -> None:
    """Put the draft's results in the place of the folder's, and likewise any simulated data behind them."""
    _require_ours(folder, [path.relative_to(draft) for path in written(draft)])
    swap(folder, [*old_data, *_in_order(folder)], draft, [*new_data, *_in_order(draft)])
    log.info(f"The report is {folder / PAGE}")


def _in_order(folder: Path) -> list[Path]:
    """The list first and the page last. So even after a crash every result is listed, and a page has all its files."""
    return sorted(written(folder), key=lambda path: (path.name != NAME, path.name == PAGE, path))


def _require_ours(folder: Path, names: Iterable[str | Path]) -> None:
    ours = written(folder)
    if taken := [folder / name for name in names if (folder / name).exists() and folder / name not in ours]:
        raise UserError(f"{min(taken)} is not a result of timeprior's, and would be replaced. Choose another --out.")

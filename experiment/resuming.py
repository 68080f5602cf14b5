"""Get an unfinished session's file ready for more trials."""

import csv
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from .held import when_free
from .originals import new_shelf, shelved
from .trial import Row
from .trial_file import as_csv, as_trial_file, require_free, split_cut_line, write_whole

log = logging.getLogger(__name__)


def make_appendable(saved: Path, path: Path, columns: Sequence[str], rows: Sequence[Row]) -> str:
    """Leave at `path` a CSV of just these rows, which are those in `saved`. Gives any half-written line taken out.

    A file that is not as we wrote it is written anew, and kept as it was among the originals.
    """
    if not saved.exists():
        return ""
    require_free(saved)
    content, header = saved.read_bytes(), as_csv([columns])
    whole, cut = split_cut_line(content)
    if saved == path and whole.startswith(header) and _has_just(whole, columns, len(rows)):
        when_free(path, lambda: os.truncate(path, len(whole)))
        return cut.decode(errors="replace")
    kept = shelved(new_shelf(path.parent), saved)
    write_whole(kept, content)
    write_whole(path, as_trial_file(columns, rows))
    if saved != path:
        when_free(saved, saved.unlink)
    log.info(f"{saved.name} was not in the booth's layout, and was written anew. It is kept as {kept}")
    return ""


def _has_just(whole: bytes, columns: Sequence[str], count: int) -> bool:
    """Whether the lines below the header are that many trials in turn, in plain UTF-8 with our line ends."""
    text = whole.decode(errors="replace")
    if "\r" in text or "\N{REPLACEMENT CHARACTER}" in text:
        return False
    lines = list(csv.reader(text.split("\n")[1:-1]))
    if any(len(cells) != len(columns) for cells in lines):
        return False
    return [cells[columns.index("trial")] for cells in lines] == [str(trial) for trial in range(1, count + 1)]

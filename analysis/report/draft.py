"""Replace a folder's results all at once, or not at all.

The new files are written in a hidden folder, which is never read as data. Then the old ones move out and the new ones
move in. If one move fails, all are undone.
"""

import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ...experiment.held import FileHeldError, locked, when_free

_HIDDEN = ".timeprior-draft"
Move = tuple[Path, Path]


def require_closed(paths: Iterable[Path]) -> None:
    """Find out before long work whether these files could be moved. Giving one its own name changes nothing."""
    for path in paths:
        if path.exists():
            when_free(path, partial(path.replace, path))


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder in which to write what is to go into `folder`."""
    hidden = folder.resolve() / _HIDDEN  # workers may have started in another working folder
    hidden.mkdir(parents=True, exist_ok=True)
    refusal = f"Another run is writing to {folder}. Wait for it, or choose another --out."
    with ExitStack() as afterwards, locked(hidden / "lock", refusal):
        afterwards.callback(shutil.rmtree, hidden, ignore_errors=True)  # once the lock in it is released
        draft = hidden / secrets.token_hex(3)  # apart from whatever a crash has left
        draft.mkdir()
        yield draft


def swap(folder: Path, old: Sequence[Path], draft: Path, new: Sequence[Path]) -> None:
    """Move the `old` files out of `folder` in reverse order, and then the `new` ones in from `draft` in order."""
    aside = draft.with_suffix(".old")
    moves = [(path, aside / path.relative_to(folder)) for path in reversed(old) if path.exists()]
    moves += [(path, folder / path.relative_to(draft)) for path in new]
    for parent in {target.parent for _, target in moves}:
        parent.mkdir(parents=True, exist_ok=True)
    while True:
        try:
            return _move_all(moves)
        except FileHeldError as error:
            if not _told_to_retry(error):
                raise FileHeldError(f"{error} Then run the command again. The earlier results are intact.") from error


def _move_all(moves: Sequence[Move]) -> None:
    begun: list[Move] = []
    try:
        for source, target in moves:
            begun.append((source, target))
            when_free(source, partial(source.replace, target))
    except BaseException:  # Ctrl-C too
        for source, target in reversed(begun):
            if target.exists() and not source.exists():
                when_free(target, partial(target.replace, source))
        raise


def _told_to_retry(error: FileHeldError) -> bool:
    """At a terminal, finished work waits for the user."""
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
        return False
    try:
        input(f"{error} Then press Return to save the new results. ")
    except EOFError:
        return False
    return True

"""Wait for a file that another program holds open, and keep our own runs apart.

On Windows such a file cannot be replaced, deleted or written to. A virus scanner or a sync client lets go in a
moment, and Excel only when the file is closed.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from ..config import UserError

T = TypeVar("T")
PATIENCE_S = 5.0
_PAUSE_S = 0.1


class FileHeldError(UserError):
    """The file stayed out of reach."""


def when_free(path: Path, action: Callable[[], T]) -> T:
    """Do something to the file at `path`, trying again for some seconds while that is refused."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            return action()
        except PermissionError as error:
            if time.monotonic() > deadline:
                raise FileHeldError(
                    f"{path} is open in another program, or is read-only. Close it in Excel or your editor, "
                    "or pause the sync client."
                ) from error
        time.sleep(_PAUSE_S)


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold a lock file, or refuse at once if another run does. The lock dies with the process."""
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError(refusal) from error
    try:
        yield
    finally:
        lock.release()

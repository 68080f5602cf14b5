"""Wait for a file that another program holds open.

On Windows such a file cannot be replaced, deleted or written to. A virus scanner or a sync client lets go in a
moment, and Excel only when the file is closed.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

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

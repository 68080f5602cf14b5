"""Tasks, the session loop and the rigs that it runs on."""

from .booth_check import flash_loop
from .booth_run import run
from .protocols import load_protocol
from .renaming import rename
from .roster import status, void
from .study import init

__all__ = ["flash_loop", "init", "load_protocol", "rename", "run", "status", "void"]

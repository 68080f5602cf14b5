"""From files as people have them to one checked table of trials."""

from .account import Reading
from .read import prepare, read_files

__all__ = ["Reading", "prepare", "read_files"]

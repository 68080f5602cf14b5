"""Where a file is kept when timeprior has to write it anew."""

from datetime import UTC, datetime
from pathlib import Path


def new_shelf(data: Path) -> Path:
    """A folder for the originals of one occasion."""
    return data / "originals" / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}"


def shelved(shelf: Path, file: Path) -> Path:
    """With this ending no program takes it for data, wherever it is copied to."""
    return shelf / f"{file.name}.original"

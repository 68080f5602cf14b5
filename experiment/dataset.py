"""The description that makes a study folder a Psych-DS dataset."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from ..config import UserError
from ..config.columns import COLUMNS
from .held import FileHeldError
from .saved_trials import open_tables
from .tables.finding import files_in
from .trial_file import write_whole

log = logging.getLogger(__name__)


def describe(study: Path, simulated: bool = False) -> None:
    """Bring dataset_description.json up to date, keeping what the lab has written there.

    Psych-DS wants every column of the data listed, and no other.
    """
    path = study / "dataset_description.json"
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": "A simulated study of time perception" if simulated else "A study of time perception",
        "description": f"Trials {'simulated' if simulated else 'collected'} with timeprior, one file for each session.",
        "variableMeasured": [],
    }
    try:
        description |= json.loads(path.read_bytes()) if path.exists() else {}
        listed = {each if isinstance(each, str) else each["name"]: each for each in description["variableMeasured"]}
    except (ValueError, KeyError, TypeError) as error:
        log.warning(f"{path} is not valid, and was left as it is: {error}.")
        return
    used = _columns_used(study / "data")
    ours = {
        name: listed.get(name) or {"@type": "PropertyValue", "name": name, "description": column.description}
        for name, column in COLUMNS.items()
        if name in used
    }
    description["variableMeasured"] = [*ours.values(), *(each for name, each in listed.items() if name not in COLUMNS)]
    content = f"{json.dumps(description, indent=2, ensure_ascii=False)}\n".encode()
    if not path.exists() or path.read_bytes() != content:
        try:
            write_whole(path, content)
        except FileHeldError as error:
            log.warning(f"The description of the data was not brought up to date. {error}")


def _columns_used(folder: Path) -> set[str]:
    """Files that begin with the same line have the same header, so that few need be opened as tables."""
    by_first_line: dict[bytes, set[str]] = {}
    for path in files_in(folder):
        if path.name.endswith("_data.csv"):
            with suppress(OSError, UserError), path.open("rb") as file:  # `status` tells of a file that is unreadable
                if (line := file.readline()) not in by_first_line:
                    by_first_line[line] = open_tables(path, path.name)[0].header.names
    return set().union(*by_first_line.values())

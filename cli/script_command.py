"""Lend timeprior's own Python to a script."""

import runpy
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from .options import reported

app = Typer()


@app.command(context_settings={"allow_interspersed_args": False})
@reported
def script(
    file: Annotated[Path, Argument(help="A Python script, such as a study's run_discrimination.py.")],
    arguments: Annotated[list[str] | None, Argument(help="The script's own arguments.")] = None,
) -> None:
    """Run a script with the Python that has timeprior."""
    sys.argv = [str(file), *(arguments or ())]
    sys.path.insert(0, str(file.resolve().parent))
    runpy.run_path(str(file.resolve()), run_name="__main__")

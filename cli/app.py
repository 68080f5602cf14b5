"""The commands. Each command imports its one function only when it runs, so that help is quick."""

import typer

from . import analysis_commands, booth_commands, script_command

app = typer.Typer(
    help="Run, pilot and analyse experiments on time perception.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(booth_commands.app)
app.add_typer(analysis_commands.app)
app.add_typer(script_command.app)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"timeprior {version('timeprior')}")
        raise typer.Exit


@app.callback()
def _options(version: bool = typer.Option(False, "--version", callback=_version, help="Show the version.")) -> None:
    pass

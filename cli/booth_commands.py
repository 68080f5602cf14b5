"""Commands for collecting data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from .options import Booth, Data, Overrides, Protocol, reported

app = Typer()
Participant = Annotated[str, Option(help="The participant's ID, in letters and digits.")]


@app.command()
@reported
def init(folder: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Start a study folder with protocols, settings and scripts."""
    from ..experiment import init

    print(*init(folder), sep="\n")
    print(f"\nNext: put your booth's measurements in {folder / 'booth.toml'}, and run `timeprior check` there.")


@app.command()
@reported
def check(
    booth: Booth = None,
    out: Annotated[Path | None, Option(help="The folder for the report. Default: under the study's checks.")] = None,
    yes: Annotated[bool, Option("--yes", help="Skip the ruler and key test.")] = False,
    loop: Annotated[bool, Option("--loop", help="Instead, flash with a tone until Escape, for a photodiode.")] = False,
) -> None:
    """Test the booth's display, sound and keyboard."""
    if loop:
        from ..experiment import flash_loop

        return flash_loop(booth)
    from ..analysis import check

    report = check(booth, out, ask=not yes)
    print(*report.findings, sep="\n")
    if "FAIL" in set(report.tables["booth_check"]["result"]):
        raise Exit(1)


@app.command()
@reported
def run(
    protocol: Protocol,
    participant: Participant,
    group: Annotated[str | None, Option(help="The participant's group. Once is enough.")] = None,
    data: Data = None,
    booth: Booth = None,
    overrides: Overrides = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an unfinished session.")] = False,
    windowed: Annotated[bool, Option("--windowed", help="Rehearse in a window, at any refresh rate.")] = False,
    yes: Annotated[bool, Option("--yes", help="Run one session without the experimenter's screens.")] = False,
) -> None:
    """Run a participant's next session."""
    from ..experiment import run

    run(
        protocol,
        participant,
        group=group,
        data=data,
        booth=booth,
        overrides=overrides or (),
        resume=resume,
        windowed=windowed,
        confirm=not yes,
    )


@app.command()
@reported
def status(data: Data = None) -> None:
    """List who has done which sessions, and any problem with their files."""
    from rich.console import Console
    from rich.table import Table

    from ..experiment import status

    table = Table("Participant", "Group", "Protocol", "Finished", "Unfinished", "Void", box=None)
    found = status(data)
    for line in found:
        protocol = line.protocol if line.source == "booth" else f"{line.protocol} ({line.source})"
        others = (", ".join(map(str, sessions)) for sessions in (line.unfinished, line.void))
        finished = f"{len(line.finished)} of {line.planned or '?'}"
        table.add_row(line.participant, line.group, protocol, finished, *others)
    Console(markup=False, emoji=False, width=200).print(table if table.rows else "No sessions yet.")
    for note in found.notes:
        print(f"\n{note}")
    for problem in found.problems:
        print(f"\nPROBLEM: {problem}")


@app.command()
@reported
def void(
    protocol: Protocol,
    participant: Participant,
    session: Annotated[int, Option(help="The session's number.")],
    note: Annotated[str, Option(help="Why it is void.")],
    data: Data = None,
) -> None:
    """Set a session aside, to be run again. Its file is kept."""
    from ..experiment import void

    print(f"Void, and kept: {void(protocol, participant, session, note, data)}")


@app.command()
@reported
def rename(
    old: Annotated[str, Argument(help="The ID that is wrong.")],
    new: Annotated[str, Argument(help="The right ID.")],
    protocol: Annotated[str | None, Option(help="Only the sessions of this protocol.")] = None,
    session: Annotated[int | None, Option(help="Only this session.")] = None,
    as_session: Annotated[int | None, Option(help="The number that this session should have.")] = None,
    data: Annotated[Path | None, Option(help="Only the sessions in this folder. Default: the study's data.")] = None,
) -> None:
    """Change an ID in file names, rows and records. The originals are kept."""
    from ..experiment import rename

    for path in rename(old, new, protocol=protocol, session=session, as_session=as_session, data=data):
        print(f"Written: {path}")
    print("The files as they were are in the data folder, under originals.")

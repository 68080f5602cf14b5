"""Who has done which sessions, as the files in a data folder tell it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..config import UserError
from .crosscheck import Inventory, check_folder
from .held import locked
from .pairing import VOID_MARK, find_sessions
from .record import file_key
from .study import Study
from .tables.finding import files_in
from .trial_file import write_whole

_MOST_NAMES = 3


@contextmanager
def reserved(folder: Path, participant: str) -> Iterator[None]:
    """Keep any other run away from this participant's files."""
    if not re.fullmatch("[A-Za-z0-9]{1,40}", participant):
        raise UserError(f"The participant's ID cannot be {participant!r}: use 1 to 40 letters (A to Z) and digits.")
    folder.mkdir(parents=True, exist_ok=True)
    refusal = f"Participant {participant} is in a session that is running now."
    with locked(folder / f".{participant.lower()}.lock", refusal):
        yield


def data_folders(data: str | Path | None) -> tuple[Path, Path]:
    """The folder that is meant, and the study's whole data folder if it is only a part of that."""
    folder = Path(data or Study.around().data).resolve()
    if not folder.is_dir():
        raise UserError(f"There is no data folder at {folder}. Start in a study folder, or give --data.")
    whole = Study.around(folder, Path.cwd()).data
    return folder, whole if folder.is_relative_to(whole) else folder


def protocol_name(protocol: str | Path) -> str:
    """The name in a protocol's file. Sessions can also be named by a protocol whose file is not at hand."""
    study = Study.of(protocol)
    if isinstance(protocol, str) and not Path(protocol).is_file() and not study.file(f"protocols/{protocol}.toml"):
        return protocol
    return study.protocol(protocol).name


def void(protocol: str | Path, participant: str, session: int, note: str, data: str | Path | None = None) -> Path:
    """Set a session aside, so that it is run again and not analysed. Its file stays."""
    if not note.strip():
        raise UserError("Say in the note why the session is void.")
    folder, name = Path(data or Study.of(protocol).data), protocol_name(protocol)
    with reserved(folder, participant):
        found = [
            each
            for each in find_sessions(files_in(folder))
            if (each.name.participant, each.name.session, each.void) == (participant, session, None)
            and file_key(each.name.protocol) == file_key(name)
        ]
        found = [each for each in found if each.source == "booth"] or found
        if not found:
            raise UserError(f"{folder} has no standing session {session} of {name} by participant {participant}.")
        if len(found) > 1 and found[0].source == found[1].source:
            raise UserError(
                f"That could be {found[0].path} or {found[1].path}. Give --data and a subfolder that holds only one."
            )
        path, record = found[0].path, found[0].record
        if record:
            record.void = note.strip()
            record.save(path)
        write_whole(path.with_suffix(VOID_MARK), f"{note.strip()}\n".encode())
    return path


class Progress(NamedTuple):
    participant: str
    group: str
    protocol: str
    source: str
    planned: int  # 0 where no record says
    finished: list[int]
    unfinished: list[int]
    void: list[int]


class Status(list[Progress]):
    """`problems` stop the analysis, and each names its way out. `notes` need nothing done."""

    def __init__(self, lines: Iterable[Progress], problems: list[str], notes: list[str]) -> None:
        super().__init__(lines)
        self.problems, self.notes = problems, notes


def status(data: str | Path | None = None) -> Status:
    """The sessions of each participant and protocol. One that has a problem is not counted."""
    inventory = check_folder(data_folders(data)[0])
    records = [session.record for session in inventory.sessions if session.record]
    groups = {(each.participant, each.source): each.group for each in records if each.group and not each.void}
    protocols = {file_key(record.name): record for record in records}
    table: dict[tuple[str, str, str], Progress] = {}
    for session in inventory.sessions:
        participant, key, source = session.name.participant, file_key(session.name.protocol), session.source
        like = session.record or protocols.get(key)
        name, planned = (like.name, like.protocol["sessions"]) if like else (session.name.protocol, 0)
        group = groups.get((participant, source), session.record.group if session.record else "")
        empty = Progress(participant, group, name, source, planned, [], [], [])
        line = table.setdefault((participant, key, source), empty)
        if session.void:
            line.void.append(session.name.session)
        elif session not in inventory.at_fault:
            (line.unfinished if session.unfinished else line.finished).append(session.name.session)
    return Status(table.values(), [problem.message for problem in inventory.problems], _notes(inventory))


def _notes(inventory: Inventory) -> list[str]:
    unrecorded = [each for each in inventory.sessions if not (each.record or each.void or each in inventory.at_fault)]
    own = {session.path for session in inventory.sessions}
    copies = [path for path in inventory.left_out if path not in own]
    copies += [path for path, tables in inventory.others.items() if any(table.left_out for table in tables)]
    found = {
        "Copies of sessions' trials, which are not counted again": copies,
        "Sessions with no record, which are counted as they stand": [session.path for session in unrecorded],
    }
    return [f"{what}: {_some(paths)}." for what, paths in found.items() if paths]


def _some(paths: list[Path]) -> str:
    more = f" and {len(paths) - _MOST_NAMES} more" if len(paths) > _MOST_NAMES else ""
    return ", ".join(path.name for path in paths[:_MOST_NAMES]) + more

"""Who has done which sessions, as the records in a data folder tell it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ..config import UserError
from .record import Record, file_key
from .study import Study


class Saved(NamedTuple):
    path: Path
    record: Record


def saved_sessions(folder: Path) -> list[Saved]:
    paths = sorted(path.with_suffix(".csv") for path in folder.rglob("subject-*_data.json"))
    return [Saved(path, record) for path in paths if (record := Record.beside(path))]


@contextmanager
def reserved(folder: Path, participant: str) -> Iterator[None]:
    """Keep any other run away from this participant's files. The lock dies with the process."""
    if not re.fullmatch("[A-Za-z0-9]{1,40}", participant):
        raise UserError(f"The participant's ID cannot be {participant!r}: use 1 to 40 letters (A to Z) and digits.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f".{participant.lower()}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError(f"Participant {participant} is in a session that is running now.") from error
    try:
        yield
    finally:
        lock.release()


def void(protocol: str | Path, participant: str, session: int, note: str, data: str | Path | None = None) -> Path:
    """Set a session aside, so that it is run again and not analysed. Its file stays."""
    if not note.strip():
        raise UserError("Say in the note why the session is void.")
    study = Study.of(protocol)
    folder, name = Path(data or study.data), study.protocol(protocol).name
    with reserved(folder, participant):
        found = [
            saved
            for saved in saved_sessions(folder)
            if (saved.record.participant, saved.record.session, saved.record.void) == (participant, session, None)
            and file_key(saved.record.name) == file_key(name)
        ]
        if not found:
            raise UserError(f"{folder} has no standing session {session} of {name} by participant {participant}.")
        path, record = min(found, key=lambda saved: saved.record.source != "booth")
        record.void = note.strip()
        record.save(path)
    return path


class Progress(NamedTuple):
    participant: str
    group: str
    protocol: str
    source: str
    planned: int
    finished: list[int]
    unfinished: list[int]
    void: list[int]


def status(data: str | Path | None = None) -> list[Progress]:
    """The sessions of each participant and protocol."""
    folder = Path(data or Study.around().data)
    if not folder.is_dir():
        raise UserError(f"There is no data folder at {folder}. Start in a study folder, or give --data.")
    table: dict[tuple[str, str, str], Progress] = {}
    records = [record for _, record in saved_sessions(folder)]
    groups = {(each.participant, each.source): each.group for each in records if each.group and not each.void}
    for record in records:
        group = groups.get((record.participant, record.source), record.group)
        empty = Progress(record.participant, group, record.name, record.source, record.protocol["sessions"], [], [], [])
        line = table.setdefault((record.participant, record.name, record.source), empty)
        (line.void if record.void else line.finished if record.finished else line.unfinished).append(record.session)
    return list(table.values())

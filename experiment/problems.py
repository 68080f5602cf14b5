"""What can be wrong with a session's files, each with its way out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..config import UserError
from .copies import Rival
from .held import FileHeldError
from .pairing import Session
from .record import Record
from .tables.finding import is_table
from .tables.values import Meaning


class Problem(NamedTuple):
    message: str
    sessions: Sequence[Session] = ()  # those that are in doubt until it is put right
    participants: Sequence[str] = ()  # those of whose sessions nothing is certain


def _protocol(session: Session) -> str:
    name = session.record.name if session.record else session.name.protocol
    return f'"{name}"' if " " in name else name


def _set_aside(session: Session) -> str:
    if session.source != "booth":  # `void` would take a real session of that number first
        return f"delete the files of this {session.source} session"
    options = f"--participant {session.name.participant} --session {session.name.session}"
    return f'set the session aside with `timeprior void {_protocol(session)} {options} --note "WHY"`'


def _rename(session: Session, new: str, more: str = "") -> str:
    name = session.name
    return f"`timeprior rename {name.participant} {new} --protocol {_protocol(session)} --session {name.session}{more}`"


def _a_copy(session: Session, files: Iterable[Path]) -> str:
    copies = [path for path in files if path not in (session.path, session.path.with_suffix(".json"))]
    return f" There is a copy: {copies[0]}." if copies else ""


def without_record(session: Session) -> str:
    """The ways out where a record is lost for good."""
    return (
        f"Failing that, {_set_aside(session)}. Or, if you know that it was finished and never voided, move its "
        f"trial file into a new subfolder, where it counts as it stands.{_a_copy(session, session.record_files)}"
    )


def fault(session: Session, recorded: Collection[Path]) -> str | None:
    """What is wrong with a session that is not void. `recorded` has the folders in which there are records."""
    path, record = session.path, session.record
    if not record and session.damage:
        return f"{session.damage} {without_record(session)}"
    if not record and path.parent in recorded:
        return (
            f"{path} has no record, though other sessions there do, so it may be void. Put "
            f"{path.with_suffix('.json').name} back beside it. {without_record(session)}"
        )
    copy = _a_copy(session, filter(is_table, session.files))
    restore = f"Restore it from a backup, or {_set_aside(session)}.{copy}"
    if not session.has_table:
        return f"{path} is missing, though its record is there. {restore}"
    try:
        seen = session.glance
    except FileHeldError as error:
        return str(error)
    except UserError as error:
        return f"{error} {restore}"
    if len(session.ids) > 1:
        ways = [f"If it is {each}'s, run {_rename(session, each)}." for each in sorted(session.ids) if each.isalnum()]
        ids = ", ".join(sorted(session.ids))
        return f"{path} has more than one ID in its name, rows and record: {ids}. {' '.join(ways[:2])}"
    if record and seen.sessions - {record.session}:
        return (
            f"{path} is session {record.session} by its record, but its session column says otherwise. Restore the "
            f"file, or give it its number with {_rename(session, record.participant, ' --as-session NUMBER')}."
        )
    if len(set(seen.trials)) < len(seen.trials):
        return f"{path} has a trial more than once. {restore}"
    if record and record.finished and (lost := _first_lost(record, seen.trials)):
        return (
            f"{path} has lost rows since the session was finished: trial {lost} is missing. {restore} To analyse "
            'what is left, change "finished" to false in its record. To leave a trial out, set its `valid` to 0.'
        )
    return None


def _first_lost(record: Record, trials: Sequence[Meaning]) -> int | None:
    expected = max(record.rows or _planned_rows(record), len(trials))
    return min(set(range(1, expected + 1)).difference(trials), default=None)


def _planned_rows(record: Record) -> int:
    """The fewest that the session can have had, for a record that does not say how many."""
    blocks = [record.protocol | changes for changes in record.protocol.get("conditions", {}).values()]
    return sum(block["trials"] + block.get("practice_trials", 0) for block in blocks or [record.protocol])


def rivalry(table: str, rivals: Sequence[Rival]) -> Problem:
    session, row = rivals[0]
    return Problem(
        f"{table} seems to hold the session in {session.path}, but differs from it in row {row}. If it is an edited "
        "copy, move it out of the data folder, and make any correction in the session's own file. If it is the sound "
        "one of the two, let them change places. If it is another person's, change the ID in it.",
        [each for each, _ in rivals if each.unfinished],  # the table may have trials that would be run again
    )


def clashes(standing: Sequence[Session]) -> Iterator[Problem]:
    """Two people under one ID, and one person's session run twice."""
    by_id: dict[tuple[str, str], list[Session]] = defaultdict(list)
    for session in standing:
        by_id[session.name.participant, session.source].append(session)
    for own in by_id.values():
        if people := two_people(own):
            yield Problem(_two_people(*people), [session for person in people for session in person])
            continue
        by_slot: dict[tuple, Session] = {}
        for session in own:
            if (first := by_slot.setdefault(session.name.slot, session)) is not session:
                yield Problem(
                    f"One session was run twice: {first.path} and {session.path}. With the two in different folders, "
                    f"{_set_aside(session)} and --data, or give one its right ID or number with `timeprior rename`.",
                    [first, session],
                )


def two_people(own: Sequence[Session]) -> tuple[list[Session], list[Session]] | None:
    """Sessions under one ID that cannot be one person's: those of one of them, and the rest."""
    seeds: dict[str, dict[object, list[Session]]] = defaultdict(lambda: defaultdict(list))
    groups: dict[object, list[Session]] = defaultdict(list)
    for session in own:
        if session.record:
            seeds[session.name.protocol.lower()][session.record.person].append(session)
            if session.record.group:
                groups[session.record.group].append(session)
    for people in (*seeds.values(), groups):
        if len(people) > 1:
            *others, deepest = sorted(people.values(), key=lambda person: min(len(each.path.parts) for each in person))
            return [session for person in others for session in person], deepest
    return None


def _two_people(others: list[Session], person: list[Session]) -> str:
    participant, folder = person[0].name.participant, person[0].path.parent
    if not any(session.path.is_relative_to(folder) for session in others):
        way_out = f'`timeprior rename {participant} NEW --data "{folder}"`'
    elif {each.name.slot for each in others} & {each.name.slot for each in person}:
        way_out = f"`timeprior rename {participant} NEW --data SUBFOLDER`, after moving their files into a subfolder"
    else:
        way_out = " and ".join(_rename(session, "NEW") for session in person)
    return (
        f"Two people have the ID {participant}, as the records of {others[0].path} and {person[0].path} show. "
        f"Keep both, and give the second an ID of their own with {way_out}."
    )

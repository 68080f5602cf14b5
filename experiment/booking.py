"""Which session a participant is due for, and what the experimenter should know of it."""

import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ..config import Booth, Protocol, UserError
from ..config.settings import differences
from .counterbalancing import next_place
from .crosscheck import Inventory, check_folder
from .held import FileHeldError
from .pairing import Session
from .problems import without_record
from .protocols import protocol_changes
from .record import DRAFT, Record, bare_id, file_key, require_distinct_id
from .saved_trials import is_false_start, rows_to_recall
from .trial import Rates, Row


class Booking(NamedTuple):
    """The session that is due. `earlier` has the trials of the sessions before.

    `usual_sound_device` is the one that the study used last, if any.
    """

    path: Path
    record: Record
    resumed: bool
    earlier: list[Row]
    headline: str
    notes: list[str]
    usual_sound_device: str


def book(
    folder: Path,
    protocol: Protocol,
    participant: str,
    booth: Booth,
    group: str | None = None,
    source: Literal["booth", "rehearsal"] = "booth",
    resume: bool | None = False,
) -> Booking:
    """Find the participant's next session. With `resume` None, an unfinished one is taken up unasked."""
    inventory = check_folder(folder)
    everyone = [session for session in inventory.sessions if session.source == source]
    # The first record of a participant gives their seed and place, so it should be one that was run under their ID.
    in_turn = sorted(everyone, key=lambda each: (bool(each.void), bool(each.former_ids)))
    records = [session.record for session in in_turn if session.record]
    standing = [session.record for session in everyone if session.record and not session.void]
    series = [each for each in everyone if file_key(each.name.protocol) == file_key(protocol.name)]
    own = [each for each in series if each.name.participant == participant]
    notes = _problems(folder, inventory, participant, series)
    notes += _similar_ids(participant, {session.name.participant for session in everyone})
    group = _group(participant, group, standing)
    done = {each.name.session: each for each in own if not each.void and not each.unfinished}
    _settle(list(done.values()))

    unfinished = next((each for each in own if not each.void and each.unfinished), None)
    resumed = bool(unfinished and unfinished.seen.trials)
    if unfinished and unfinished.record and resumed:
        path, record = unfinished.path, unfinished.record
        if resume is False:
            raise UserError(
                f"Session {record.session} of participant {participant} stopped after {len(unfinished.seen.trials)} "
                "trials. Go on with --resume, or set it aside with `timeprior void`."
            )
        if changes := protocol_changes(record.protocol, protocol.model_dump()):
            notes.append(f"The session goes on as it began, without these changes: {'; '.join(changes)}.")
    else:
        if resume and not unfinished:
            raise UserError(f"Participant {participant} has no unfinished session of {protocol.name} in {folder}.")
        session = unfinished.name.session if unfinished else min(set(range(1, len(done) + 2)) - set(done))
        if session > protocol.sessions:
            raise UserError(
                f"Participant {participant} has finished {protocol.name}: {len(done)} of {protocol.sessions} sessions."
            )
        voided = [each.name.attempt for each in own if each.name.session == session and each.void]
        seeds = [each.person for each in records if each.participant == participant and each.is_of(protocol.name)]
        # Someone who left before their first trial holds no place in the counterbalancing.
        took_part = [each.record for each in in_turn if each.record and (each.seen.trials or not each.unfinished)]
        record = Record(
            participant=participant,
            group=group,
            protocol=protocol.model_dump(),
            session=session,
            attempt=max(voided, default=0) + 1,
            source=source,
            seed=seeds[0] if seeds else secrets.randbits(32),
            place=next_place(participant, group, protocol.name, took_part),
            placed_within_group=all(each.record.placed_within_group for each in done.values() if each.record),
            booth=booth,
            rates=Rates(booth.refresh_hz),
        )
        path = unfinished.path if unfinished else _unused(record.path(folder))
        if done and not seeds:
            notes.append("The earlier sessions have no records, so the order of ranges and conditions starts afresh.")
    notes += _changes(record, booth, [each for each in standing if each.is_of(protocol.name)], resumed)
    earlier = []
    for number in sorted(number for number in done if number < record.session):
        earlier += rows_to_recall(done[number].path, done[number].record or record)
    known = any(session.name.participant == participant for session in everyone)
    if not known and not group and (groups := sorted({each.group for each in standing} - {""})):
        notes.append(f"{participant} has NO GROUP, though others are in {', '.join(groups)}. Give one with --group.")
    headline = f"{'RESUME' if resumed else 'RETURNING' if known else 'NEW'} participant {participant}"
    headline += f", session {record.session} of {record.protocol['sessions']}"
    return Booking(path, record, resumed, earlier, headline, notes, _last_sound_device(standing))


def _problems(folder: Path, inventory: Inventory, participant: str, series: list[Session]) -> list[str]:
    """Refuse to go on while it is unclear what this participant has done. Anything else is only a note."""
    own = [session for session in series if participant in session.ids]
    for problem in inventory.problems:
        if participant in problem.participants or any(session in own for session in problem.sessions):
            raise UserError(problem.message)
    for session in own:
        if not session.record and not session.void and session.path.parent == folder:
            raise UserError(f"{session.path} is in the way: it has no record. Put that back. {without_record(session)}")
    if not inventory.problems:
        return []
    whose = sorted({session.name.participant for problem in inventory.problems for session in problem.sessions})
    files = f"the files of {', '.join(whose[:5])}" if whose else "files in the data folder"
    return [f"There is a PROBLEM with {files}. This session is not affected. See `timeprior status` afterwards."]


def _settle(done: list[Session]) -> None:
    """Bring up to date a record that was held when its session ended."""
    for session in done:
        if session.record and session.path.with_suffix(DRAFT).exists():
            with suppress(FileHeldError):
                session.record.save(session.path)


def _similar_ids(participant: str, others: set[str]) -> list[str]:
    others = others - {participant}
    require_distinct_id(participant, others)
    return [
        f"{participant} is not the same person as {other}."
        for other in others
        if bare_id(other) == bare_id(participant)
    ]


def _group(participant: str, group: str | None, standing: list[Record]) -> str:
    """A participant's group is given once, and holds in all their sessions."""
    if group and not re.fullmatch(r"\w[\w .-]{0,59}", group):
        raise UserError(f"The group cannot be {group!r}: use up to 60 letters, digits, spaces, dots or dashes.")
    known = next((record.group for record in standing if record.participant == participant and record.group), "")
    if group and known and group != known:
        raise UserError(f"Participant {participant} is in the group {known!r}, not {group!r}.")
    return group or known


def _unused(path: Path) -> Path:
    taken = {other.name.lower(): other for other in path.parent.glob("subject-*")}
    for name in (path.name, path.with_suffix(".json").name):
        other = taken.get(name.lower())
        if other and not (other == path and is_false_start(path)):
            raise UserError(f"{other} is in the way, and is not part of a session on record. Move it elsewhere.")
    return path


def _last_sound_device(records: list[Record]) -> str:
    heard = [segment for record in records for segment in record.segments if segment.sound_device]
    return max(heard, key=lambda segment: segment.started).sound_device if heard else ""


def _changes(record: Record, booth: Booth, peers: list[Record], resumed: bool) -> list[str]:
    """How the protocol and the booth differ from those of the study's latest session."""
    begun = [peer for peer in peers if peer.segments]
    if not begun:
        return []
    latest = record if resumed else max(begun, key=lambda other: other.segments[-1].started)
    found = {
        "protocol": protocol_changes(latest.protocol, record.protocol),
        "booth": differences(latest.booth.model_dump(), booth.model_dump()),
    }
    return [
        f"The {what} has CHANGED since the last session: {'; '.join(keys)}." for what, keys in found.items() if keys
    ]

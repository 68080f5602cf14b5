"""Which session a participant is due for, and what the experimenter should know of it."""

import re
import secrets
from pathlib import Path
from typing import Literal, NamedTuple

from ..config import Booth, Protocol, UserError
from ..config.settings import differences
from .counterbalancing import next_place
from .record import Record, bare_id, file_key
from .roster import Saved, saved_sessions
from .trial import Rates, Row
from .trial_file import read_rows


class Booking(NamedTuple):
    """The session that is due. `rows` are its trials so far, and `earlier` those of the sessions before."""

    path: Path
    record: Record
    rows: list[Row]
    earlier: list[Row]
    headline: str
    notes: list[str]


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
    everyone = [saved for saved in saved_sessions(folder) if saved.record.source == source]
    peers = [saved for saved in everyone if file_key(saved.record.name) == file_key(protocol.name)]
    own = [saved for saved in peers if saved.record.participant == participant]
    standing = {saved.record.session: saved for saved in own if saved.record.void is None}
    done = {number: saved for number, saved in standing.items() if saved.record.finished}
    notes = _similar_ids(participant, {saved.record.participant for saved in everyone})
    group = _group(participant, group, everyone)

    unfinished = next((saved for number, saved in standing.items() if number not in done), None)
    rows = read_rows(unfinished.path) if unfinished else []
    if unfinished and rows:
        if resume is False:
            raise UserError(
                f"Session {unfinished.record.session} of participant {participant} stopped after {len(rows)} trials. "
                "Go on with --resume, or set it aside with `timeprior void`."
            )
        path, record = unfinished
        if changes := differences(record.protocol, protocol.model_dump()):
            notes.append(f"The session goes on as it began, without these changes: {'; '.join(changes)}.")
    else:
        if resume and not unfinished:
            raise UserError(f"Participant {participant} has no unfinished session of {protocol.name} in {folder}.")
        session = min(set(range(1, len(done) + 2)) - set(done))
        if session > protocol.sessions:
            raise UserError(
                f"Participant {participant} has finished {protocol.name}: {len(done)} of {protocol.sessions} sessions."
            )
        voided = [other.attempt for _, other in own if other.session == session and other.void]
        record = Record(
            participant=participant,
            group=group,
            protocol=protocol.model_dump(),
            session=session,
            attempt=max(voided, default=0) + 1,
            source=source,
            seed=own[0].record.seed if own else secrets.randbits(32),
            place=next_place(participant, group, protocol.name, [saved.record for saved in everyone]),
            booth=booth,
            rates=Rates(booth.refresh_hz),
        )
        path = unfinished.path if unfinished else _unused(record.path(folder))
    notes += _changes(record, booth, peers, resumed=bool(rows))
    earlier = [row for number in sorted(done) if number < record.session for row in read_rows(done[number].path)]
    known = any(saved.record.participant == participant for saved in everyone)
    headline = f"{'RESUME' if rows else 'RETURNING' if known else 'NEW'} participant {participant}"
    headline += f", session {record.session} of {record.protocol['sessions']}"
    return Booking(path, record, rows, earlier, headline, notes)


def _similar_ids(participant: str, others: set[str]) -> list[str]:
    others = others - {participant}
    if twins := [other for other in others if other.lower() == participant.lower()]:
        raise UserError(f"The ID {participant} differs only in case from {twins[0]}. Use {twins[0]} or another ID.")
    return [
        f"{participant} is not the same person as {other}."
        for other in others
        if bare_id(other) == bare_id(participant)
    ]


def _group(participant: str, group: str | None, everyone: list[Saved]) -> str:
    """A participant's group is given once, and holds in all their sessions."""
    if group and not re.fullmatch(r"\w[\w .-]{0,59}", group):
        raise UserError(f"The group cannot be {group!r}: use up to 60 letters, digits, spaces, dots or dashes.")
    records = [record for _, record in everyone if record.participant == participant and record.void is None]
    known = next((record.group for record in records if record.group), "")
    if group and known and group != known:
        raise UserError(f"Participant {participant} is in the group {known!r}, not {group!r}.")
    return group or known


def _unused(path: Path) -> Path:
    taken = {other.name.lower(): other for other in path.parent.glob("subject-*")}
    for name in (path.name, path.with_suffix(".json").name):
        if other := taken.get(name.lower()):
            raise UserError(f"{other} is in the way, and is not part of a session on record. Move it elsewhere.")
    return path


def _changes(record: Record, booth: Booth, peers: list[Saved], resumed: bool) -> list[str]:
    """How the protocol and the booth differ from those of the study's latest session."""
    begun = [saved.record for saved in peers if saved.record.segments and saved.record.void is None]
    if not begun:
        return []
    latest = record if resumed else max(begun, key=lambda other: other.segments[-1].started)
    found = {
        "protocol": differences(latest.protocol, record.protocol),
        "booth": differences(latest.booth.model_dump(), booth.model_dump()),
    }
    return [
        f"The {what} has CHANGED since the last session: {'; '.join(keys)}." for what, keys in found.items() if keys
    ]

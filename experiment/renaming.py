"""Give sessions another participant's ID, in their names, rows and records together."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..config import UserError
from .journal import NAME, Journal
from .originals import new_shelf, shelved
from .pairing import VOID_MARK, Session, find_sessions
from .problems import two_people
from .record import DRAFT, Record, file_key, require_distinct_id
from .roster import data_folders, protocol_name, reserved
from .saved_trials import open_trials
from .session_name import SessionName
from .tables.finding import files_in
from .tables.header import plain
from .tables.values import meaning
from .trial_file import as_csv, require_free, write_whole


def rename(
    old: str,
    new: str,
    *,
    protocol: str | Path | None = None,
    session: int | None = None,
    as_session: int | None = None,
    data: str | Path | None = None,
) -> list[Path]:
    """Give a participant's sessions another ID, and give the trial files written. The originals are kept.

    `protocol`, `session` and `data` limit it to some sessions, which may then join those of an ID in use.
    `as_session` gives one session another number.
    """
    if as_session is not None and (session is None or not 1 <= as_session <= 99):
        raise UserError("--as-session takes a number from 1 to 99, and needs --session to say which session gets it.")
    folder, whole = data_folders(data)
    with ExitStack() as locks:
        for participant in {each.lower(): each for each in (old, new)}.values():
            locks.enter_context(reserved(whole, participant))
        if (whole / NAME).exists():
            interrupted = Journal.read(whole / NAME)
            if (interrupted.old, interrupted.new) != (old, new):
                raise UserError(interrupted.advice(whole))
            return interrupted.carry_out(whole)
        sessions = find_sessions(files_in(whole))
        key = None if protocol is None else file_key(protocol_name(protocol))
        chosen = [
            each
            for each in sessions
            if old in each.ids
            and each.path.is_relative_to(folder)
            and key in (None, each.name.protocol.lower())
            and session in (None, each.name.session)
        ]
        if not chosen:
            raise UserError(f"{folder} has no such session of participant {old}. `timeprior status` lists them.")
        chosen = _of_one_person(chosen, old, new)
        if session is not None and len({each.name.protocol.lower() for each in chosen}) > 1:
            raise UserError(f"Participant {old} has a session {session} of several protocols. Give --protocol too.")
        limited = protocol is not None or session is not None
        hosts = _hosts(new, [each for each in sessions if each not in chosen], chosen, limited)
        moves = _prepare(whole, {each: _new_name(each, new, as_session, hosts) for each in chosen}, hosts)
        return Journal(old=old, new=new, moves=moves).carry_out(whole)


def _of_one_person(chosen: list[Session], old: str, new: str) -> list[Session]:
    if not two_people([each for each in chosen if not each.void and each.source != "rehearsal"]):
        return chosen
    begun_by_hand = [each for each in chosen if len(each.ids) > 1 and new in each.ids]
    if not begun_by_hand:
        raise UserError(
            f"Two people have the ID {old}. Say whose sessions are meant: with --data and a subfolder that holds only "
            "theirs, or with --protocol and --session."
        )
    return begun_by_hand


def _hosts(new: str, others: list[Session], chosen: list[Session], limited: bool) -> list[Session]:
    """The sessions that have the new ID already, the standing ones first."""
    hosts = [each for each in others if each.name.participant.lower() == new.lower()]
    require_distinct_id(new, [each.name.participant for each in hosts])
    if hosts and not limited and not all(new in each.ids for each in chosen):
        raise UserError(
            f"The ID {new} is in use, as in {hosts[0].path}. Choose another or, if this is the same person, say which "
            "sessions are to join theirs with --protocol and --session."
        )
    return sorted(hosts, key=lambda each: bool(each.void))


def _new_name(session: Session, new: str, number: int | None, hosts: list[Session]) -> SessionName:
    name = session.name._replace(participant=new, session=number or session.name.session)
    if name.session != session.name.session and session.unfinished and not session.void:
        raise UserError(f"{session.path} is unfinished, and could not go on under another number. Finish it first.")
    there = [host for host in hosts if host.name.slot == name.slot]
    if standing := [host for host in there if not host.void]:
        taken = [host.name.session for host in hosts if host.name.series == name.series and not host.void]
        raise UserError(
            f"Participant {new} has a session {name.session} already: {standing[0].path}. If this one came after "
            f"theirs, add --session {session.name.session} --as-session {max(taken) + 1}. Otherwise void one of them."
        )
    if name.slot == session.name.slot:
        return name
    return name._replace(attempt=name.attempt + max((host.name.attempt for host in there), default=0))


def _prepare(folder: Path, names: dict[Session, SessionName], hosts: list[Session]) -> list[tuple[str, str]]:
    """Draft the new files, and give the moves that put the old ones on a shelf and the new ones in their place."""
    shelf, contents, retired = new_shelf(folder), dict[Path, bytes](), list[Path]()
    for session, name in names.items():
        path = session.path.with_name(f"{name.stem}.csv")
        files = _new_files(session, name, path, hosts)
        retired += _own_files(session, path)
        for file in (*files, path.with_suffix(".json"), path.with_suffix(VOID_MARK)):
            if file in contents or (file.exists() and not any(file.samefile(each) for each in retired)):
                raise UserError(f"{file} is in the way, so nothing was renamed. Move it elsewhere.")
        contents |= files
    for file in retired:
        require_free(file)

    def on_shelf(file: Path) -> Path:
        return shelved(shelf / file.parent.relative_to(folder), file)

    moves = [(file, on_shelf(file)) for file in retired]
    for file, content in contents.items():
        draft = on_shelf(file).with_suffix(".new")
        write_whole(draft, content)
        moves.append((draft, file))
    return [(source.relative_to(folder).as_posix(), target.relative_to(folder).as_posix()) for source, target in moves]


def _own_files(session: Session, new_path: Path) -> list[Path]:
    """Its trial file, and its records and marks. Other copies stay, and are still known for copies."""
    own = [session.path.with_suffix(suffix) for suffix in (session.path.suffix, ".json", DRAFT, VOID_MARK)]
    for path in session.record_files:
        if path.parent == session.path.parent and not path.with_suffix(".csv").exists():
            own.append(path)
    if new_path.with_suffix(".json") in session.record_files:  # it was copied to the new name by hand
        own += [new_path, new_path.with_suffix(".json")]
    return [path for path in dict.fromkeys(own) if path.exists()]


def _new_files(session: Session, name: SessionName, path: Path, hosts: Sequence[Session]) -> dict[Path, bytes]:
    if session.damage and not session.record and not session.void:
        raise UserError(session.damage)
    files, labels = {}, {"participant": name.participant, "session": str(name.session)}
    if session.record:
        record = _new_record(session.record, name, hosts)
        files[path.with_suffix(".json")] = record.as_json()
        if record.group != session.record.group:
            labels["group"] = record.group
    if session.void:
        files[path.with_suffix(VOID_MARK)] = f"{session.void}\n".encode()
    if session.has_table and (session.seen.trials or not session.void):
        files[path] = _relabelled(session.path, labels)
    return files


def _new_record(record: Record, name: SessionName, hosts: Sequence[Session]) -> Record:
    changes = {"participant": name.participant, "session": name.session, "attempt": name.attempt}
    renamed = record.model_copy(update=changes | {"renamed_from": [*record.renamed_from, record.participant]})
    theirs = [host.record for host in hosts if host.record and host.source == record.source]
    renamed.group = next((each.group for each in theirs if each.group and not each.void), record.group)
    if peers := [each for each in theirs if each.is_of(record.name)]:
        renamed.joined_seed = peers[0].person
    return renamed


def _relabelled(path: Path, labels: dict[str, str]) -> bytes:
    """Every other cell stays as it is, notes too."""
    source = open_trials(path)
    header, rows = source.header.cells, list(source.body())
    columns = [plain(cell) for cell in header]
    trial = columns.index("trial")
    for row in rows:
        if len(row) > trial and isinstance(meaning(row[trial]), float):
            row[: len(columns)] = [labels.get(column, cell) for column, cell in zip(columns, row, strict=False)]
    return as_csv([header, *rows])

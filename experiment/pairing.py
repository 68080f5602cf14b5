"""Which sessions a heap of files holds: trial files are paired with their records, and copies put with both."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..config import UserError
from .record import Record
from .saved_trials import Glance, glance, meanings, trials_in
from .session_name import SessionName
from .tables.finding import TABLES, is_table
from .tables.sources import content_of
from .tables.values import meaning

VOID_MARK = ".void"  # the ending of a file that holds the note, so that a void outlasts its record
MEASURED = ("first_s", "second_s", "sample_s", "reproduced_s", "rt_s", "response")


@dataclass(eq=False)
class Session:
    """One run of a session, as far as its files are there."""

    name: SessionName
    path: Path  # the trial file, or where it should be
    has_table: bool
    record: Record | None = None
    damage: str = ""  # why its record cannot be read
    void: str | None = None
    files: list[Path] = field(default_factory=list)  # all that go by its name, copies too
    record_files: list[Path] = field(default_factory=list)  # those of them that are records, sound or not

    @cached_property
    def glance(self) -> Glance:
        """Raises a UserError if the trial file cannot be read."""
        return glance(self.path)

    @cached_property
    def seen(self) -> Glance:
        """The same, with no trials if the file is missing or cannot be read."""
        if self.has_table:
            with suppress(UserError):
                return self.glance
        return Glance(set(), set(), [])

    @property
    def source(self) -> str:
        if self.record:
            return self.record.source
        return "rehearsal" if self.name.rehearsal else "booth"

    @property
    def unfinished(self) -> bool:
        """Without a record, its trials are taken as they stand."""
        return self.record is not None and not self.record.finished

    @property
    def former_ids(self) -> list[str]:
        return self.record.renamed_from if self.record else []

    @property
    def ids(self) -> set[str]:
        """Every ID that its record, its files' names and its rows give. There should be one."""
        named = {name.participant for path in self._own_names if (name := SessionName.in_file(path))}
        known = {self.name.participant, *named}
        as_saved = {meaning(each) for each in known}  # a spreadsheet turns 02 into 2
        return known | {each for each in self.seen.participants if meaning(each) not in as_saved}

    @property
    def _own_names(self) -> list[Path]:
        """A record that is not beside the trial file may have been renamed without it."""
        if not self.record or self.path.with_suffix(".json") in self.record_files:
            return [self.path]
        return [self.path, *self.record_files]


def find_sessions(files: Iterable[Path]) -> list[Session]:
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for path in files:
        if is_table(path) or path.suffix in (".json", VOID_MARK):
            by_stem[str(path).removesuffix(path.suffix)].append(path)
    by_name: dict[tuple, list[Session]] = defaultdict(list)
    for paths in by_stem.values():
        if pair := _pair(paths):
            by_name[pair.name.slot, pair.name.attempt].append(pair)
    sessions = [_join(run) for pairs in by_name.values() for run in _runs(pairs)]
    sessions = _without_former_selves(sessions)
    _void_earlier_attempts(sessions)
    return sorted(sessions, key=lambda session: (session.name.slot, session.name.attempt))


def _pair(paths: list[Path]) -> Session | None:
    """What the files of one name say, if they are a session's."""
    tables = sorted(filter(is_table, paths), key=lambda path: TABLES.index(path.suffix.lower()))
    path = tables[0] if tables else paths[0].with_suffix(".csv")
    name, record, damage = SessionName.in_file(path), None, ""
    if not name and not tables:
        return None
    try:
        record = Record.beside(path)
    except UserError as error:
        damage = str(error)
    if record:
        name = record.session_name
    elif damage and not name:
        name = SessionName(path.stem, "unknown", 1)
    if not name:
        return None
    pair = Session(name, path, bool(tables), record, damage, record.void if record else None, paths)
    for mark in (each for each in paths if each.suffix == VOID_MARK):
        pair.void = pair.void or _note_in(mark)
    if record or damage:
        pair.record_files = [path.with_suffix(".json")]
    if record:
        return pair
    if not (pair.seen.trials or pair.void or damage):  # another lab's layout, or a session that never began
        return None
    if len(pair.seen.participants) == 1:  # with no record, the rows say whose they are
        (inside,) = pair.seen.participants
        if meaning(inside) != meaning(name.participant):
            pair.name = name._replace(participant=inside)
    return pair


def _note_in(mark: Path) -> str:
    with suppress(UserError):
        if note := content_of(mark).decode(errors="replace").strip():
            return note
    return f"see {mark.name}"


def _runs(pairs: list[Session]) -> list[list[Session]]:
    """Files of one name are copies of one run, unless their records tell of several."""
    runs: dict[tuple, list[Session]] = defaultdict(list)
    for pair in pairs:
        if pair.record:
            runs[pair.record.run].append(pair)
    if len(runs) <= 1:
        return [pairs]
    # A session that was stopped before its first trial is begun afresh, and a backup may have the false start.
    begun = [run for run in runs.values() if any(pair.seen.trials or pair.void or not pair.has_table for pair in run)]
    return begun or [max(runs.values(), key=lambda run: max(map(_standing, run)))]


def _standing(pair: Session) -> tuple:
    """Of several copies, the one to go by."""
    finished = pair.record is not None and pair.record.finished
    named_by_us = pair.path.stem == pair.name.stem
    return pair.has_table, finished, pair.record is not None, named_by_us, -len(pair.path.parts)


def _join(pairs: list[Session]) -> Session:
    main = max(pairs, key=_standing)
    if original := next((pair for pair in pairs if _has_lost_its_record(pair, main, pairs)), None):
        main = original
    else:
        near = [pair.record for pair in (main, *pairs) if pair.record and len(pair.path.parts) <= len(main.path.parts)]
        main.record = max(near, key=lambda record: (record.finished, len(record.segments)), default=None)
    main.void = next((pair.void for pair in pairs if pair.void), None)
    main.files = [path for pair in pairs for path in pair.files]
    main.record_files = [path for pair in pairs for path in pair.record_files]
    return main


def _has_lost_its_record(pair: Session, main: Session, pairs: list[Session]) -> bool:
    """The record of a copy may be from before a void, so it does not stand in for the original's."""
    if pair.record or not pair.has_table or pair.path.name != f"{pair.name.stem}.csv":
        return False
    if not main.path.is_relative_to(pair.path.parent):  # this is the copy
        return False
    renamed = any(each.record and not each.has_table and each.path.parent == pair.path.parent for each in pairs)
    return bool(pair.damage) or not renamed


def _without_former_selves(sessions: list[Session]) -> list[Session]:
    """A backup from before a rename is a copy of the renamed session."""
    by_series: dict[tuple, list[Session]] = defaultdict(list)
    for session in sessions:
        by_series[session.name.series].append(session)
    copies = set()
    for session in sorted(sessions, key=lambda each: -len(each.former_ids)):
        for participant in set(session.former_ids):
            for other in by_series[session.name._replace(participant=participant).series]:
                if other not in copies and len(other.former_ids) < len(session.former_ids) and _same(other, session):
                    copies.add(other)
                    session.files += other.files
                    session.record_files += other.record_files
    return [session for session in sessions if session not in copies]


def _same(copy: Session, session: Session) -> bool:
    if copy.record and session.record and session.record.segments:
        return copy.record.run == session.record.run
    if not (copy.seen.trials and session.seen.trials):
        return False
    theirs, ours = (set(meanings(trials_in(each.path), ("trial", *MEASURED))) for each in (copy, session))
    return theirs <= ours


def _void_earlier_attempts(sessions: list[Session]) -> None:
    """A session is run again only after a void, whatever has become of the record that said so."""
    by_slot: dict[tuple, list[Session]] = defaultdict(list)
    for session in sessions:
        by_slot[session.name.slot].append(session)
    for session in sessions:
        for later in by_slot[session.name.slot]:
            if later.name.attempt > session.name.attempt and not session.void and _one_person(session, later):
                session.void = f"it was run again, as attempt {later.name.attempt}"


def _one_person(first: Session, second: Session) -> bool:
    if first.record and second.record:
        return first.record.person == second.record.person
    return first.path.parent.is_relative_to(second.path.parent) or second.path.is_relative_to(first.path.parent)

"""Find sessions' trials in other tables: a spreadsheet's copy, a backup, or one sheet of the whole study."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .pairing import MEASURED, Session
from .record import bare_id, file_key
from .saved_trials import meanings, only_trials, timing, trials_in
from .tables.sheets import Sheet
from .tables.values import READ, Meaning, meaning, tidy

# A copy may have been given other labels. It may not differ in anything else that the analysis reads.
_COMPARED = [column for column in READ if column not in ("participant", "group", "protocol", "session")]

Trial = dict[str, Meaning]


class Rival(NamedTuple):
    """Rows that seem to be a session's, and differ from its file's."""

    session: Session
    row: int  # the first that differs


@dataclass
class Copied:
    rows: dict[Session, list[int]] = field(default_factory=lambda: defaultdict(list))
    rivals: list[Rival] = field(default_factory=list)


class Originals:
    """The sessions, indexed so that the work grows with a table's rows and not with the study."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self._sessions = [session for session in sessions if session.seen.trials]
        self._by_id: dict[Meaning, list[Session]] = defaultdict(list)
        for session in self._sessions:
            for participant in {session.name.participant, *session.former_ids}:
                self._by_id[_id_key(participant)].append(session)

    @cached_property
    def _by_last_trial(self) -> dict[tuple[Meaning, ...], Session]:
        return {each.seen.last: each for each in self._sessions if any(each.seen.last[1:])}

    def find_in(self, sheet: Sheet) -> Copied:
        copied, columns = Copied(), [column for column in _COMPARED if column in sheet.cells]
        if not set(MEASURED) & set(columns):
            return copied
        trials = only_trials(sheet)
        for own in _split(trials, trials.cells["participant"]):
            suspects = list(self._by_id.get(_id_key(tidy(own.cells["participant"][0])), []))
            # The times give a copy away whatever has become of its ID, which a spreadsheet may take for a date.
            suspects += [self._by_last_trial[times] for times in timing(own) if times in self._by_last_trial]
            if suspects:
                originals = {session: _by_number(session, columns) for session in dict.fromkeys(suspects)}
                for part in _split(own, meanings(own, ["task", "protocol", "session", "source"])):
                    _compare(part, columns, originals, copied)
        if copied.rows and sum(map(len, copied.rows.values())) == len(trials.rows):
            rows = next(iter(copied.rows.values()))
            rows += np.setdiff1d(sheet.rows, trials.rows).tolist()  # a copy's notes and totals go with it
        return copied


def _id_key(participant: str) -> Meaning:
    return meaning(bare_id(participant))


def _split(sheet: Sheet, labels: Iterable[Hashable]) -> Iterator[Sheet]:
    """The rows of each label."""
    places: dict[Hashable, list[int]] = defaultdict(list)
    for place, label in enumerate(labels):
        places[label].append(place)
    return (sheet.take(np.array(each)) for each in places.values())


def _trials(sheet: Sheet, columns: Sequence[str]) -> list[Trial]:
    return [dict(zip(columns, values, strict=True)) for values in meanings(sheet, columns)]


def _by_number(session: Session, columns: Sequence[str]) -> dict[Meaning, Trial]:
    sheet = trials_in(session.path)
    return {trial["trial"]: trial for trial in _trials(sheet, [each for each in columns if each in sheet.cells])}


def _compare(part: Sheet, columns: list[str], originals: dict[Session, dict[Meaning, Trial]], copied: Copied) -> None:
    """`part` has the rows of one participant and session, by their labels. They may be of several attempts."""
    trials, rows = _trials(part, columns), part.rows.tolist()
    claimed = [session for session in originals if _is_labelled(part, session) and not session.void]
    suspects = list(dict.fromkeys([*claimed, *originals]))

    def source_of(trial: Trial, matches: Callable[[Trial, Trial], bool]) -> Session | None:
        for session in suspects:
            if (original := originals[session].get(trial["trial"])) and matches(trial, original):
                return session
        return None

    sources = [source_of(trial, _is_same) for trial in trials]
    if None not in sources:
        for row, session in zip(rows, filter(None, sources), strict=True):
            copied.rows[session].append(row)
        return
    votes = Counter(filter(None, (source_of(trial, _is_alike) for trial in trials)))
    alike = [session for session, _ in votes.most_common()] if votes.total() > len(trials) / 2 else []
    if alike and all(session.void for session in alike):
        copied.rows[alike[0]] += rows  # however it was edited, it is a void session's
    elif standing := [session for session in (*alike, *claimed) if not session.void]:
        copied.rivals.append(Rival(standing[0], rows[sources.index(None)]))


def _is_labelled(part: Sheet, session: Session) -> bool:
    """Whether these rows claim to be that session."""
    participant, protocol, number, source = (
        tidy(part.cells[column][0]) if column in part.cells else ""
        for column in ("participant", "protocol", "session", "source")
    )
    claimed = participant, file_key(protocol), meaning(number) or 1, meaning(source) or "booth"
    return claimed == (session.name.participant, session.name.protocol.lower(), session.name.session, session.source)


def _is_same(trial: Trial, original: Trial) -> bool:
    return original.items() <= trial.items()


def _is_alike(trial: Trial, original: Trial) -> bool:
    """Whether what was measured is the same, to the decimals that a spreadsheet may have been told to show."""
    for column in ("task", *MEASURED):
        theirs, ours = trial.get(column), original.get(column)
        if column not in original or theirs == ours:
            continue
        if not (isinstance(theirs, float) and isinstance(ours, float)):
            return False
        decimals = max(1, len(f"{theirs:f}".rstrip("0").partition(".")[2]))
        if abs(theirs - ours) > 0.501 * 10**-decimals:
            return False
    return True

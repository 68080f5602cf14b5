"""Check trial files against records, so that the booth, `status` and the analysis agree on which sessions stand."""

import filecmp
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..config import UserError
from .copies import Originals
from .journal import NAME, Journal
from .pairing import Session, find_sessions
from .problems import Problem, clashes, fault, rivalry
from .saved_trials import lacking, open_tables
from .tables.finding import MAX_BYTES, files_in, is_table
from .tables.sheets import Sheet, read_sheet
from .tables.sources import Source
from .tables.values import READ


class OtherTable(NamedTuple):
    """A table that is no session's own file. It is kept so that it need not be read again."""

    source: Source
    sheet: Sheet | None  # None unless it has our layout
    left_out: dict[str, list[int]]  # for each reason, the rows that are sessions'


@dataclass
class Inventory:
    sessions: list[Session]
    problems: list[Problem] = field(default_factory=list)
    at_fault: set[Session] = field(default_factory=set)  # those whose own files have a problem
    left_out: dict[Path, str] = field(default_factory=dict)  # void sessions and exact copies, with the reason
    others: dict[Path, list[OtherTable]] = field(default_factory=dict)


def check_folder(folder: Path) -> Inventory:
    files = files_in(folder)
    return cross_check({path: path.relative_to(folder).as_posix() for path in files})


def cross_check(names: Mapping[Path, str], beside: Sequence[Path] = ()) -> Inventory:
    """Check the files that `names` has a short name for. Those `beside` them only tell what these are."""
    files = list(dict.fromkeys([*names, *beside]))
    everything = find_sessions(files)
    asked = [each for each in everything if each.path in names or each.path.with_suffix(".json") in names]
    standing = [session for session in asked if not session.void]
    recorded = {path.parent for session in everything for path in session.record_files}

    inventory = Inventory(asked, [_interrupted(path) for path in files if path.name == NAME])
    inventory.problems += [Problem(found, [each]) for each in standing if (found := fault(each, recorded))]
    inventory.problems += clashes(standing)
    inventory.at_fault = {session for problem in inventory.problems for session in problem.sessions}

    # Beside a session that is not asked for, a copy of it is all that there is to analyse.
    reasons = {session: f"copy of {names.get(session.path, session.path.name)}" for session in standing}
    reasons |= {each: f"copy of {each.path.name}, which is void: {each.void}" for each in everything if each.void}
    for session, reason in reasons.items():
        inventory.left_out |= dict.fromkeys(_plain_copies(session), reason)
        if session.void:
            inventory.left_out[session.path] = f"void: {session.void}"
    known = {session.path for session in everything} | set(inventory.left_out)
    if everything and (others := [path for path in names if is_table(path) and path not in known]):
        originals = Originals(everything)
        for path in others:
            _look_into(path, names[path], originals, reasons, inventory)
    return inventory


def _interrupted(path: Path) -> Problem:
    try:
        journal = Journal.read(path)
    except UserError as error:
        return Problem(str(error))
    return Problem(journal.advice(path.parent), participants=(journal.old, journal.new))


def _plain_copies(session: Session) -> list[Path]:
    """Those that need not be read: the same bytes, or a void session's by their record or their place."""
    copies = []
    for path in session.files:
        if is_table(path) and path != session.path:
            its_own = path.parent == session.path.parent or path.with_suffix(".json") in session.record_files
            if (session.void and its_own) or (session.seen.trials and _same_bytes(path, session.path)):
                copies.append(path)
    return copies


def _same_bytes(first: Path, second: Path) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False


def _look_into(path: Path, name: str, originals: Originals, reasons: dict[Session, str], inventory: Inventory) -> None:
    tables = []
    try:
        for source in open_tables(path, name) if path.stat().st_size <= MAX_BYTES else []:
            tables.append(OtherTable(source, None if lacking(source) else read_sheet(source, READ), defaultdict(list)))
    except UserError:  # no trials come from such a file, and the analysis says why
        return
    for table in tables:
        if table.sheet:
            copied = originals.find_in(table.sheet)
            for session, rows in copied.rows.items():
                if session in reasons:
                    table.left_out[reasons[session]] += rows
            # Where a session's own file is at fault, the table that differs from it may be the sound one.
            rivals = [rival for rival in copied.rivals if rival.session in reasons]
            if rivals := [rival for rival in rivals if rival.session not in inventory.at_fault]:
                inventory.problems.append(rivalry(table.source.name, rivals))
    inventory.others[path] = tables

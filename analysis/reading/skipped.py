"""Speak up about skipped files that may hold trials."""

import re
from pathlib import Path

from ...experiment.tables.header import plain
from .account import Entry
from .advice import way_out
from .files import EARLIER_RESULT
from .formats import Format, find_format
from .mapping import Mapping
from .required import TELLING

_ANYTHING = (".txt", ".dat")  # notes, logs and recordings have these endings too
_MOST_NAMES = 5


def skip_warnings(entries: list[Entry], mapping: Mapping | None) -> list[str]:
    suspects = _suspects(entries, mapping)
    warnings = [f"A file that may hold trials was skipped: {entry.cause}" for entry in suspects[:_MOST_NAMES]]
    if len(suspects) > _MOST_NAMES:
        warnings.append(f"In all, {len(suspects)} files that may hold trials were skipped. See the table of files.")
    # Programs save their own format beside the table, under the same name.
    tables = {entry.path.stem for entry in entries if not entry.note or entry.session}
    others = _other_formats([entry for entry in entries if entry.path.stem not in tables])
    for kind, names in others.items():
        listed = ", ".join(names[:_MOST_NAMES])
        if len(names) > _MOST_NAMES:
            listed += f" and {len(names) - _MOST_NAMES} more"
        warnings.append(
            f"timeprior cannot read {kind.what}, and skipped {listed}, which may hold trials. {kind.way_out}"
        )
    return warnings


def why_nothing(entries: list[Entry], mapping: Mapping | None) -> str:
    """The message where no file holds trials, about the one that is likeliest to be meant. Empty if none is."""
    opened = [entry for entry in entries if entry.cause]
    likely = _suspects(entries, mapping)
    likely += [entry for entry in opened if entry.source and entry.source.header.has_numbers]
    if not likely and (others := _other_formats(entries)):
        kind, names = next(iter(others.items()))
        return kind.refusal(names[0])
    if not opened:
        return ""
    entry = next((entry for entry in likely if entry.source), (likely or opened)[0])
    return f"{entry.cause} {way_out(entry.source.header.written, mapping)}".strip() if entry.source else entry.cause


def _other_formats(entries: list[Entry]) -> dict[Format, list[str]]:
    found: dict[Format, list[str]] = {}
    for entry in entries:
        if entry.note != EARLIER_RESULT and (kind := find_format(entry.path)):
            found.setdefault(kind, []).append(entry.name)
    return found


def _suspects(entries: list[Entry], mapping: Mapping | None) -> list[Entry]:
    """The skipped tables that are like those that were read, in their names or their columns."""
    read = [entry.source for entry in entries if entry.source and not entry.note]
    paths = {source.path for source in read}
    patterns = {_name_pattern(path) for path in paths}
    layouts = {frozenset(source.header.names) for source in read}
    if mapping:
        layouts.add(frozenset(map(plain, mapping.theirs)))

    def may_hold_trials(entry: Entry) -> bool:
        if entry.path not in paths and _name_pattern(entry.path) in patterns:  # a workbook's tabs share its name
            return True
        if entry.source is None:  # there is no telling what a file holds that cannot be opened
            return entry.path.suffix.lower() not in _ANYTHING
        header, names = entry.source.header, entry.source.header.names
        if mapping and mapping.header:
            return header.has_numbers
        if any(len(names & columns) > len(columns) / 2 for columns in layouts if len(columns) > 1):
            return True
        return header.has_numbers and (len(names & TELLING) >= 3 or any(name.startswith("trial") for name in names))

    return [entry for entry in entries if entry.cause and may_hold_trials(entry)]


def _name_pattern(path: Path) -> str:
    """What sub-01.csv and sub-02.csv have in common."""
    return re.sub(r"\d+", "#", path.name.casefold())

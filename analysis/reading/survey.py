"""Decide from the top of a file whether it holds trials, before the rest is read."""

from collections.abc import Collection
from pathlib import Path

from ...config import UserError
from ...experiment.crosscheck import Inventory
from ...experiment.pairing import Session
from ...experiment.tables.header import Header, Rows, find_header, given_header
from ...experiment.tables.sources import open_sources
from .account import Entry
from .advice import cause
from .mapping import Mapping
from .required import lacking
from .skipped import why_nothing


def survey(
    path: Path, name: str, asked: bool, mapping: Mapping | None, session: Session | None, inventory: Inventory
) -> list[Entry]:
    """An entry for each of the file's tables. One that was asked for by name, or is a session's, must hold trials."""
    if path in inventory.left_out:
        return [Entry(name, path, session, note=inventory.left_out[path])]
    record = session.record if session else None
    compared = {table.source.name: table for table in inventory.others.get(path, [])}
    if record:
        mapping = None
    encoding = mapping.encoding if mapping else None

    def readable(names: Collection[str]) -> bool:
        return (mapping is not None and mapping.fits(names)) or not lacking(names)

    def header_of(tops: dict[str, Rows]) -> Header:
        return given_header(tops, mapping.header) if mapping and mapping.header else find_header(tops, readable)

    try:
        opened = [table.source for table in compared.values() if mapping is None]
        sources = opened or open_sources(path, name, encoding, header_of, may_be_cut=session is not None)
    except UserError as error:
        if asked or record:
            raise
        return [Entry(name, path, note="cannot be read", cause=str(error))]

    entries = []
    for source in sources:
        entry = Entry(source.name, path, session, compared.get(source.name), source)
        entry.mapped = mapping is not None and mapping.fits(source.header.names)
        holds_trials = readable(source.header.names)
        if mapping and mapping.header and not (asked and len(sources) == 1):
            holds_trials = holds_trials and mapping.fits_rows(source.header)
        if not holds_trials:
            entry.note, entry.cause = "not a table of trials", cause(source, mapping)
        entries.append(entry)
    if (asked or record) and all(entry.note for entry in entries):
        raise UserError(why_nothing(entries, mapping) or f"{name} is empty.")
    return entries

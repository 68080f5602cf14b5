"""Decide from the top of a file whether it holds trials, before the rest is read."""

from collections.abc import Collection
from pathlib import Path

from ...config import UserError
from ...experiment.record import Record
from .account import Entry
from .advice import cause
from .header import Header, Rows, find_header, given_header
from .mapping import Mapping
from .required import lacking
from .skipped import why_nothing
from .sources import open_sources


def survey(path: Path, name: str, asked: bool, mapping: Mapping | None) -> list[Entry]:
    """An entry for each of the file's tables. One that was asked for by name, or is a session's, must hold trials."""
    record = Record.beside(path)
    if record and record.void:
        return [Entry(name, path, record, note=f"void: {record.void}")]
    if record:
        mapping = None
    encoding = mapping.encoding if mapping else None
    if record and not record.finished:  # a crash may have cut a character in two, which looks like another encoding
        encoding = "utf-8-sig"

    def readable(names: Collection[str]) -> bool:
        return (mapping is not None and mapping.fits(names)) or not lacking(names)

    def header_of(tops: dict[str, Rows]) -> Header:
        return given_header(tops, mapping.header) if mapping and mapping.header else find_header(tops, readable)

    try:
        sources = open_sources(path, name, encoding, header_of)
    except UserError as error:
        if asked or record:
            raise
        return [Entry(name, path, note="cannot be read", cause=str(error))]

    entries = []
    for source in sources:
        entry = Entry(source.name, path, record, source)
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

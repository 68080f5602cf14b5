"""The JSON record that lies beside each session's trials."""

import json
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator

from ..config import Booth, UserError
from .migration import FORMAT, migrate
from .session_name import SessionName
from .tables.sources import content_of, encoding_of
from .trial import Rates, Row
from .trial_file import write_whole

DRAFT = ".tmp"  # the ending of a record that is about to replace the old one


@cache
def software(*packages: str) -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("timeprior", "numpy", *packages)}
    return versions | {"python": platform.python_version(), "system": platform.system()}


def letters_and_digits(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", name)


def file_key(protocol_name: str) -> str:
    """Names that would give the same file on Windows are one protocol."""
    return letters_and_digits(protocol_name).lower()


def bare_id(participant: str) -> str:
    """What IDs have in common that are easily taken for each other, such as P07 and p7."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", participant.lower())


def require_distinct_id(participant: str, others: Iterable[str]) -> None:
    """IDs that differ only in case would share their files on Windows."""
    if twins := {other for other in others if other.lower() == participant.lower()} - {participant}:
        raise UserError(f"The ID {participant} differs only in case from {min(twins)}. Use {min(twins)} or another ID.")


class Segment(BaseModel):
    """One sitting. A session has several if it was resumed."""

    started: str
    measured_hz: float
    sound_device: str = ""  # empty where no sound was played
    cut_line: str = ""  # a half-written last line that was taken out of the trial file


class Record(BaseModel):
    timeprior_format: int = FORMAT
    participant: str
    group: str = ""
    protocol: dict[str, Any]
    session: int
    attempt: int = 1  # rises when the session is run again after being voided
    source: Literal["booth", "rehearsal", "simulated"]
    seed: int
    place: int  # in the counterbalancing
    placed_within_group: bool = True  # or among all participants, whatever their group
    booth: Booth
    rates: Rates
    software: dict[str, str] = Field(default_factory=software)
    segments: list[Segment] = Field(default_factory=list)
    observer: dict[str, Any] | None = None
    finished: bool = False
    rows: int | None = None  # in the trial file, when it was finished in the booth
    void: str | None = None
    renamed_from: list[str] = Field(default_factory=list)  # the participant's earlier IDs
    joined_seed: int | None = None  # that of the sessions which this one joined by a rename

    @field_validator("protocol")
    @classmethod
    def _has_outline(cls, protocol: dict[str, Any]) -> dict[str, Any]:
        if not {"name", "task", "sessions", "trials"} <= set(protocol):
            raise ValueError("it is incomplete")
        return protocol

    @property
    def name(self) -> str:
        return self.protocol["name"]

    def is_of(self, protocol_name: str) -> bool:
        return file_key(self.name) == file_key(protocol_name)

    @property
    def session_name(self) -> SessionName:
        protocol = letters_and_digits(self.name)
        return SessionName(self.participant, protocol, self.session, self.attempt, self.source == "rehearsal")

    @property
    def person(self) -> int:
        """A seed is drawn once for each person and protocol, so it tells apart two people with one ID."""
        return self.seed if self.joined_seed is None else self.joined_seed

    @property
    def run(self) -> tuple[int, str]:
        """What stays the same in every copy of this record, however old."""
        return self.seed, self.segments[0].started if self.segments else ""

    def path(self, folder: Path) -> Path:
        """The trial file."""
        return folder / f"{self.session_name.stem}.csv"

    def labels(self) -> Row:
        """The columns that say whose a trial is."""
        return {
            "participant": self.participant,
            "group": self.group,
            "task": self.protocol["task"],
            "protocol": self.name,
            "session": self.session,
            "segment": max(1, len(self.segments)),
            "source": self.source,
        }

    def as_json(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()

    def save(self, trials: Path, durable: bool = True) -> None:
        write_whole(trials.with_suffix(".json"), self.as_json(), trials.with_suffix(DRAFT), durable)

    @classmethod
    def beside(cls, trials: Path) -> Self | None:
        """The record of a trial file, or None where it has none of ours."""
        record = cls._read(trials.with_suffix(".json"))
        if record and not record.finished:
            # If the record was held when the session ended, only its draft says that it is finished.
            with suppress(UserError):
                draft = cls._read(trials.with_suffix(DRAFT))
                if draft and draft.finished and (draft.seed, draft.segments) == (record.seed, record.segments):
                    record.finished, record.rows = True, draft.rows
        return record

    @classmethod
    def _read(cls, path: Path) -> Self | None:
        if not path.is_file():
            return None
        content = content_of(path)
        if not SessionName.in_file(path) and b"timeprior_format" not in content.replace(b"\0", b""):  # as in UTF-16
            return None
        if not content.strip():
            raise UserError(f"{path} is empty. Restore it from a backup.")
        try:
            fields = json.loads(content.decode(encoding_of(content)))
            if "timeprior_format" not in fields:
                return None
            if fields["timeprior_format"] > FORMAT:
                raise UserError(f"{path} was written by a newer timeprior. Upgrade to read it.")
            return cls.model_validate(migrate(fields))
        except (ValueError, TypeError, KeyError) as error:
            cause = f"check {error.errors()[0]['loc'][0]}" if isinstance(error, ValidationError) else error
            raise UserError(f"{path} is damaged ({cause}). Restore it from a backup.") from error

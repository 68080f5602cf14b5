"""The JSON record that lies beside each session's trials."""

import json
import os
import platform
import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from ..config import Booth, UserError
from .held import when_free
from .migration import FORMAT, migrate
from .trial import Rates, Row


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

    @property
    def name(self) -> str:
        return self.protocol["name"]

    def is_of(self, protocol_name: str) -> bool:
        return file_key(self.name) == file_key(protocol_name)

    def path(self, folder: Path) -> Path:
        """The trial file, named as Psych-DS asks."""
        parts = {
            "subject": self.participant,
            "protocol": letters_and_digits(self.name),
            "session": f"{self.session:02}",
            "attempt": self.attempt if self.attempt > 1 else None,
            "source": self.source if self.source == "rehearsal" else None,
        }
        return folder / ("".join(f"{key}-{value}_" for key, value in parts.items() if value) + "data.csv")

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

    def save(self, trials: Path, durable: bool = True) -> None:
        """Replace the record in one step, so that a crash leaves the old one or the new."""
        path, draft = trials.with_suffix(".json"), trials.with_suffix(".tmp")
        with when_free(draft, lambda: draft.open("w", encoding="utf-8", newline="\n")) as file:
            file.write(self.model_dump_json(indent=2) + "\n")
            if durable:
                file.flush()
                os.fsync(file.fileno())
        when_free(path, lambda: draft.replace(path))

    @classmethod
    def beside(cls, trials: Path) -> Self | None:
        """The record of a trial file, or None where it has none of ours."""
        record = cls._read(trials.with_suffix(".json"))
        if record and not record.finished:
            # If the record was held when the session ended, only its draft says that it is finished.
            with suppress(UserError):
                draft = cls._read(trials.with_suffix(".tmp"))
                if draft and draft.finished and (draft.seed, draft.segments) == (record.seed, record.segments):
                    record.finished, record.rows = True, draft.rows
        return record

    @classmethod
    def _read(cls, path: Path) -> Self | None:
        if not path.is_file() or b'"timeprior_format"' not in (content := when_free(path, path.read_bytes)):
            return None
        try:
            fields = json.loads(content)
            if fields["timeprior_format"] > FORMAT:
                raise UserError(f"{path} was written by a newer timeprior. Upgrade to read it.")
            return cls.model_validate(migrate(fields))
        except (ValueError, TypeError, KeyError) as error:
            cause = f"check {error.errors()[0]['loc'][0]}" if isinstance(error, ValidationError) else error
            raise UserError(f"{path} is damaged ({cause}). Restore it from a backup.") from error

"""What a session is called, and how its files are named."""

import re
from pathlib import Path
from typing import NamedTuple, Self

_STEM = re.compile(
    r"subject-([a-z0-9]+)_protocol-([a-z0-9]+)_session-(\d{1,4})(?:_attempt-(\d{1,4}))?(_source-rehearsal)?_data",
    re.IGNORECASE,
)


class SessionName(NamedTuple):
    participant: str
    protocol: str  # its letters and digits
    session: int
    attempt: int = 1
    rehearsal: bool = False

    @classmethod
    def in_file(cls, path: Path) -> Self | None:
        """The name within a file's, to which copying may have added "(1)" or "Copy of"."""
        if not (match := _STEM.search(path.name)):
            return None
        participant, protocol, session, attempt, rehearsal = match.groups()
        return cls(participant, protocol, int(session), int(attempt or 1), bool(rehearsal))

    @property
    def stem(self) -> str:
        """As Psych-DS asks."""
        attempt = f"_attempt-{self.attempt}" if self.attempt > 1 else ""
        source = "_source-rehearsal" if self.rehearsal else ""
        return f"subject-{self.participant}_protocol-{self.protocol}_session-{self.session:02}{attempt}{source}_data"

    @property
    def series(self) -> tuple[str, str, bool]:
        """What one participant's sessions of one protocol share."""
        return self.participant, self.protocol.lower(), self.rehearsal

    @property
    def slot(self) -> tuple[str, str, bool, int]:
        """What all attempts at one session share."""
        return *self.series, self.session

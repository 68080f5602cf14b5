"""What passes between a task and a rig. All of it is plain data."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from ..models.questions import Question

Row = dict[str, Any]


class Rates(NamedTuple):
    refresh_hz: float
    sample_hz: float = 48_000


class Disc(NamedTuple):
    diameter_deg: float
    rgb: tuple[int, ...]
    x_deg: float = 0
    y_deg: float = 0


class Phase(NamedTuple):
    """A still picture, held for a number of refreshes. A judged one must last exactly that long."""

    frames: int
    discs: tuple[Disc, ...]
    judged: bool = False
    lit: bool = False  # whether a stimulus is among the discs, for the photodiode patch


class Tone(NamedTuple):
    """Times are in samples, and `onset` counts from the timeline's first refresh."""

    onset: int
    length: int
    ramp: int
    hz: float
    volume: float


class Timeline(NamedTuple):
    """Phases in turn, with tones laid over them. `after` stays on screen when they have ended."""

    phases: tuple[Phase, ...]
    tones: tuple[Tone, ...]
    after: tuple[Disc, ...]


class Span(NamedTuple):
    """A duration to record. A seen one is measured over its phases; a heard one has none."""

    column: str
    planned_s: float
    phases: tuple[int, ...]


class Trial(NamedTuple):
    """`keys` maps each key to its response. With `hold`, the response is how long the key stays down."""

    timeline: Timeline
    spans: tuple[Span, ...]
    question: Question
    keys: Mapping[str, str]
    hold: bool
    timeout_s: float
    modality: str
    labels: Row


class Outcome(NamedTuple):
    frames: tuple[int, ...]  # how long each phase really lasted
    response: str | float | None
    rt_s: float | None = None
    missed: int = 0
    trusted: bool = True  # False where the sound broke, or it is in doubt when a judged picture appeared
    interrupted: bool = False  # by Escape, or by another window


class Screen(NamedTuple):
    """Text to read until `key` is pressed, above an optional plot of points against the line of equality."""

    text: str
    points: tuple[tuple[float, float], ...] = ()
    axes: tuple[str, ...] = ()
    key: str = "space"


class Rig(Protocol):
    def show(self, screen: Screen) -> bool:
        """Whether the screen was left by its key, and not by Escape."""
        ...

    def present(self, trial: Trial) -> Outcome | None:
        """None where the trial was interrupted before any stimulus."""
        ...

    def play(self, timeline: Timeline) -> object: ...

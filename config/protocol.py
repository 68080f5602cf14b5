"""The settings that every task's protocol has."""

import re
import string
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .settings import Settings

AUTO = "auto"  # in place of a text: the task writes it, to fit the settings
# Names that PsychoPy's keyboard gives on Windows, macOS and Linux alike.
_NAMED_KEYS = ("space", "left", "right", "up", "down", "comma", "period", "slash")
_KEYS = {*string.ascii_lowercase, *string.digits, *(f"num_{digit}" for digit in string.digits), *_NAMED_KEYS}


def _known_key(name: str) -> str:
    if name not in _KEYS:
        raise ValueError(f"it should be a to z, 0 to 9, num_0 to num_9 or one of {', '.join(_NAMED_KEYS)}")
    return name


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 ._-]{0,59}", name):
        raise ValueError("it should be up to 60 letters (A to Z), digits, spaces, dots, dashes or underscores")
    return name


Key = Annotated[str, AfterValidator(_known_key)]
Name = Annotated[str, AfterValidator(_plain_name)]
# The upper limit also catches a duration typed in milliseconds.
Seconds = Annotated[float, Field(gt=0, le=60)]
Degrees = Annotated[float, Field(gt=0, le=60)]
Colour = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(min_length=3, max_length=3)]
Pitch = Annotated[float, Field(ge=20, le=20_000)]
Volume = Annotated[float, Field(gt=0, le=1)]
Ramp = Annotated[float, Field(ge=0, le=1)]
# One number, or the shortest and the longest of a random wait.
Wait = Annotated[
    list[Seconds],
    Field(min_length=2, max_length=2),
    BeforeValidator(lambda wait: wait if isinstance(wait, list) else [wait, wait]),
]


class Stimulus(Settings):
    """What carries a duration."""

    modality: Literal["visual", "auditory"]
    filled: bool
    diameter_deg: Degrees
    marker_s: Seconds
    marker_offset_deg: Annotated[float, Field(ge=0, le=60)]
    fixation_y_deg: Annotated[float, Field(ge=-60, le=60)]
    tone_hz: Pitch
    ramp_s: Ramp
    volume: Volume


class Display(Settings):
    background_rgb: Colour
    stimulus_rgb: Colour
    fixation_rgb: Colour
    fixation_deg: Degrees
    text_rgb: Colour
    font: str
    language_style: Literal["LTR", "RTL", "Arabic"]

    @property
    def shows_dot(self) -> bool:
        return self.fixation_rgb != self.background_rgb


class Feedback(Settings):
    correct_hz: Pitch
    incorrect_hz: Pitch
    duration_s: Seconds
    ramp_s: Ramp
    volume: Volume


class Texts(Settings):
    after_practice: str
    rest: str
    paused: str
    unfocused: str
    finished: str
    plot_sample: str
    plot_reproduction: str
    key_names: dict[Key, str]


class Keys(Settings):
    """The key for each response, under the response's name."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        keys = list(self.model_dump().values())
        if len(set(keys)) < len(keys):
            raise ValueError("each response needs a key of its own")
        return self


class Protocol(Settings):
    """The design of an experiment. Each task adds its own settings, and its preset holds the defaults."""

    task: str
    name: Name
    sessions: Annotated[int, Field(ge=1, le=99)]
    trials: Annotated[int, Field(ge=1, le=10_000)]
    practice_trials: Annotated[int, Field(ge=0, le=1000)]
    max_repeats: Annotated[int, Field(ge=0, le=10)]
    rest_every: Annotated[int, Field(ge=0, le=10_000)]
    timeout_s: Annotated[float, Field(ge=0, le=60)]
    fixation_s: Wait
    feedback: bool
    counterbalance_keys: bool = False
    instructions: str
    stimulus: Stimulus
    display: Display
    feedback_tones: Feedback
    text: Texts
    conditions: dict[Name, dict[str, Any]] = Field(default_factory=dict, max_length=24)

    @property
    def gives_feedback(self) -> bool:
        """Whether any trial has it."""
        return self.feedback

"""A protocol's stimuli at a booth's rates."""

import math
from typing import NamedTuple, Self

from ..config import Protocol, UserError
from .trial import Disc, Phase, Rates, Timeline, Tone

_FEEDBACK_LEAD_S = 0.05  # time for the sound card to start the tone whole


def whole(count: float) -> int:
    """Round halves up, also where floating point has left them a hair short."""
    return math.floor(count + 0.5 + 1e-7)


class Stimuli(NamedTuple):
    """A tick is a refresh if they are seen, and a sample if they are heard."""

    rates: Rates
    tick_hz: float
    dot: Disc
    discs: tuple[Disc, ...]  # one that fills a duration, or three markers from left to right; none if heard
    tone: Tone | None  # with its onset and length still to be set
    marker: int  # its ticks, or 0 where durations are filled

    @classmethod
    def of(cls, protocol: Protocol, rates: Rates) -> Self:
        stimulus, display = protocol.stimulus, protocol.display
        heard = stimulus.modality == "auditory"
        tick_hz = rates.sample_hz if heard else rates.refresh_hz
        marker = 0 if stimulus.filled else max(1, whole(stimulus.marker_s * tick_hz))
        tone = Tone(0, 0, whole(stimulus.ramp_s * rates.sample_hz), stimulus.tone_hz, stimulus.volume)
        if heard and marker and 2 * tone.ramp > marker:
            raise UserError("stimulus.ramp_s should be at most half of stimulus.marker_s.")
        discs = tuple(
            Disc(stimulus.diameter_deg, tuple(display.stimulus_rgb), side * stimulus.marker_offset_deg)
            for side in ((-1, 0, 1) if marker else (0,))
        )
        dot = Disc(display.fixation_deg, tuple(display.fixation_rgb), y_deg=stimulus.fixation_y_deg)
        return cls(rates, tick_hz, dot, () if heard else discs, tone if heard else None, marker)

    @property
    def shortest(self) -> int:
        """The fewest ticks that a duration can have."""
        if self.marker:
            return self.marker + 1
        return max(1, 2 * self.tone.ramp) if self.tone else 1

    def ticks(self, seconds: float) -> int:
        return whole(seconds * self.tick_hz)

    def seconds(self, ticks: int) -> float:
        return ticks / self.tick_hz

    def require(self, key: str, seconds: float, spare: int = 0) -> None:
        """Refuse a duration that cannot be presented with `spare` ticks to spare."""
        if self.ticks(seconds) < self.shortest + spare:
            raise UserError(
                f"{key} cannot be {seconds:g} s: at {self.tick_hz:g} Hz these stimuli need at least "
                f"{self.seconds(self.shortest + spare):.4g} s."
            )


def feedback(protocol: Protocol, stimuli: Stimuli) -> list[Timeline]:
    """What follows a wrong answer, and a right one."""
    tones, (refresh_hz, sample_hz) = protocol.feedback_tones, stimuli.rates
    if 2 * tones.ramp_s > tones.duration_s:
        raise UserError("feedback_tones.ramp_s should be at most half of feedback_tones.duration_s.")
    onset, length, ramp = (whole(seconds * sample_hz) for seconds in (_FEEDBACK_LEAD_S, tones.duration_s, tones.ramp_s))
    wait = Phase(math.ceil((_FEEDBACK_LEAD_S + tones.duration_s) * refresh_hz), (stimuli.dot,))
    return [
        Timeline((wait,), (Tone(onset, length, ramp, hz, tones.volume),), (stimuli.dot,))
        for hz in (tones.incorrect_hz, tones.correct_hz)
    ]

"""Measure a booth under real stimuli."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..config import Booth, UserError
from .attended_checks import Check, check_keys, check_size
from .booth_run import open_rig
from .layout import lay_out
from .protocols import PRESETS, load_protocol
from .response_keys import response_keys
from .stimuli import Stimuli
from .study import Study
from .trial import Phase, Timeline, Tone

if TYPE_CHECKING:
    from .psychopy_rig import PsychoPyRig

_MAX_MISSED, _MAX_JITTER, _MAX_LATE_S = 0.005, 0.25, 0.005
_BUSY = "Close other programs, turn off power saving and notifications, and update the graphics driver."


def study_keys(study: Study) -> list[str]:
    """The keys that the study's protocols need, or without any the presets, and those that leave the screens."""
    protocols = sorted(study.folder.glob("protocols/*.toml")) or PRESETS
    keys = [key for protocol in protocols for key in response_keys(load_protocol(protocol))]
    return list(dict.fromkeys([*keys, "space", "return"]))


def measure_booth(booth: Booth, keys: Sequence[str], ask: bool = True) -> tuple[list[Check], list[float]]:
    """The checks, and the seconds between flips under the stimuli. With `ask`, a person does the last ones."""
    with open_rig(booth, load_protocol("discrimination")) as rig:
        refresh = rig.window.measure(300)
        faults = rig.window.faults(refresh)
        locked, (width, height) = refresh.locked, rig.window.size_px
        intervals, missed = _flips(rig)
        checks = [
            Check("retrace", locked, "flips wait for it" if locked else "none", faults.get("retrace", "")),
            Check("refresh rate", locked and "rate" not in faults, f"{refresh.hz:.2f} Hz", faults.get("rate", "")),
            Check("screen size", "size" not in faults, f"{width} × {height} pixels", faults.get("size", "")),
            *_timing(np.array(intervals) * (refresh.hz if locked else booth.refresh_hz), missed, booth),
            _sound(rig),
            check_keys(rig, keys, ask),
        ]
        return checks + (check_size(rig, booth) if ask else []), intervals


def _flips(rig: "PsychoPyRig") -> tuple[list[float], int]:
    """The intervals, and the missed refreshes as a session counts them: a late stamp is not one."""
    intervals, missed = [], 0
    for preset in ("discrimination", "reproduction-visual") * 3:
        stimuli = Stimuli.of(load_protocol(preset), rig.rates)
        timeline, _ = lay_out(stimuli, stimuli.ticks(0.3), (("sample_s", stimuli.ticks(1.2)),))
        rig.window.trace = []
        shown = rig.play(timeline)
        missed += shown.missed if shown else 0
        intervals += np.diff(rig.window.trace).tolist()
    rig.window.trace = None
    return intervals, missed


def _timing(frames: np.ndarray, missed: int, booth: Booth) -> list[Check]:
    jitter = float(np.quantile(np.abs(frames - np.maximum(frames.round(), 1)), 0.99))
    return [
        Check("flip jitter", jitter < _MAX_JITTER, f"99% within {1000 * jitter / booth.refresh_hz:.2f} ms", _BUSY),
        Check("missed refreshes", missed <= _MAX_MISSED * len(frames), f"{missed} in {len(frames)} flips", _BUSY),
    ]


def _sound(rig: "PsychoPyRig") -> Check:
    remedy = "Use a wired device, turn its effects off, or name another as audio_device in the booth file."
    try:
        speaker = rig.open_speaker()
    except UserError as error:
        return Check("sound", False, str(error), remedy)
    late, whole = [], []
    for _ in range(5):
        rig.play(_flash_with_tone(rig, 0.4))
        late.append(abs(speaker.lateness_s()))
        whole.append(speaker.played_whole())
    measured = (
        f"{speaker.name} at {speaker.sample_hz:g} Hz; {sum(whole)} of 5 tones whole, "
        f"within {1000 * min(max(late), 1):.2f} ms by the driver's clock"
    )
    return Check("sound", all(whole) and max(late) < _MAX_LATE_S, measured, remedy)


def _flash_with_tone(rig: "PsychoPyRig", seconds: float) -> Timeline:
    """Both start together after the first half, and last about 50 ms."""
    stimuli, (refresh_hz, sample_hz) = Stimuli.of(load_protocol("discrimination"), rig.rates), rig.rates
    half, flash = stimuli.ticks(seconds / 2), stimuli.ticks(0.05)
    tone = Tone(round(half * sample_hz / refresh_hz), round(flash * sample_hz / refresh_hz), 0, 1000, 0.5)
    return Timeline(
        (Phase(half, ()), Phase(flash, (stimuli.discs[0],), lit=True), Phase(half - flash, ())), (tone,), ()
    )


def flash_loop(booth: str | Path | Booth | None = None) -> None:
    """A flash with a tone each second until Escape, for a photodiode and a microphone."""
    patched = Study.around().booth(booth).model_copy(update={"photodiode_patch": True})
    with open_rig(patched, load_protocol("discrimination")) as rig:
        rig.ready(tones=True, heard=True)
        # It goes on without the focus, which the oscilloscope's own program may need.
        while not any(event.down and event.key == "escape" for event in rig.keyboard.poll()):
            rig.play(_flash_with_tone(rig, 1))

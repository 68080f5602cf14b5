"""Tones, played by Psychtoolbox at a time set beforehand.

PsychoPy's own Sound opens every channel of a card and adds a ramp of its own, so the stream is opened here.
"""

import sys
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from psychtoolbox import GetSecs, audio

from ...config import UserError
from ..tones import waveform
from ..trial import Tone

_PLAYBACK, _MASTER = 1, 8
_SHARED = 1  # the latency class that every device takes; a higher one must have the device to itself
_WASAPI = 13  # the only Windows sound system with usable timing
_LATE_S = 0.05
_WAVER_S = 0.013  # Windows takes sound 10 ms at a time, and its clock wavers by that much without any dropout
_POLL_S = 0.002


class Speaker:
    def __init__(self, device: str | None) -> None:
        audio.verbosity(1)
        own_choice: Any = []
        outputs = _outputs()
        index = _named(device, outputs)["DeviceIndex"] if device else own_choice
        try:
            self._stream: Any = audio.Stream(index, _PLAYBACK + _MASTER, _SHARED, own_choice, channels=2)
            self._stream.start(repetitions=0, wait_for_start=1)
        except Exception as error:  # Psychtoolbox raises nothing narrower
            raise UserError(f"The sound device would not open: {error}. Close other programs that use it.") from error
        # Asked of the stream, because Psychtoolbox passes over a default device that seems to be a monitor's.
        names = {found["DeviceIndex"]: found["DeviceName"] for found in audio.get_devices()}
        self.name: str = names[self._stream.status["OutDeviceIndex"]]
        self.sample_hz = float(self._stream.status["SampleRate"])
        # Two in turn, so that loading a trial never cuts short the feedback before it.
        self._voices: list[Any] = [audio.Slave(self._stream.handle, _PLAYBACK) for _ in range(2)]
        self._watcher = ThreadPoolExecutor(max_workers=1)
        self._steady: Future[bool] | None = None
        self._due = self._length_s = 0.0
        self._dropouts = 0

    def close(self) -> None:
        self.stop()
        self._watcher.shutdown()
        for stream in (*self._voices, self._stream):
            stream.close()

    def load(self, tones: Sequence[Tone]) -> None:
        """All of a trial's tones go into one buffer, so that their intervals are exact to the sample."""
        self._voices.reverse()
        self.stop()
        samples = waveform(tones, self.sample_hz)
        self._length_s = len(samples) / self.sample_hz
        self._voices[0].fill_buffer(np.repeat(samples[:, None], 2, axis=1))

    def start(self, when: float) -> None:
        self._due, self._dropouts = when, self._stream.status["XRuns"]
        self._voices[0].start(when=when)  # which also clears the times of the sound before
        self._steady = self._watcher.submit(self._keeps_pace, self._voices[0], when, self._length_s)

    def stop(self) -> None:
        self._voices[0].stop(block_until_stopped=0)

    def lateness_s(self) -> float:
        """How long after its time the sound began, by the driver's estimate."""
        return self._voices[0].status["StartTime"] - self._due

    def played_whole(self) -> bool:
        """Whether the sound began on time and had no dropout. Waits for its end, at most 50 ms past the time due."""
        steady = self._steady is not None and self._steady.result()
        return steady and abs(self.lateness_s()) < _LATE_S and self._stream.status["XRuns"] == self._dropouts

    def _keeps_pace(self, voice: Any, due: float, length_s: float) -> bool:
        """Whether the samples played keep pace with the driver's clock, from the sound's start to its end.

        Windows counts no dropouts (XRuns), but each puts the samples behind the clock. This is followed all the
        way, because at the end alone the clock's waver can hide a dropout of 20 ms.
        """
        behind_s = [0.0]
        while (status := voice.status)["State"]:  # waiting to start, or playing
            if GetSecs() > due + length_s + _LATE_S:
                return False
            if played_s := status["ElapsedOutSamples"] / self.sample_hz:
                behind_s.append(status["CurrentStreamTime"] - status["StartTime"] - played_s)
            time.sleep(_POLL_S)
        behind_s.append(status["EstimatedStopTime"] - status["StartTime"] - length_s)
        return max(behind_s) - min(behind_s) < _WAVER_S


def _outputs() -> list[dict[str, Any]]:
    try:
        devices = audio.get_devices(_WASAPI if sys.platform == "win32" else None)
    except Exception:  # Psychtoolbox's way of saying that there are none
        devices = []
    outputs = [found for found in devices if found["NrOutputChannels"]]
    if not outputs:
        raise UserError("There is no sound device. Plug one in.")
    return outputs


def _named(name: str, outputs: list[dict[str, Any]]) -> dict[str, Any]:
    """The one device that has this name, or else the one whose name contains it."""
    exact = [found for found in outputs if name.lower() == found["DeviceName"].lower()]
    matches = exact or [found for found in outputs if name.lower() in found["DeviceName"].lower()]
    if len(matches) == 1:
        return matches[0]
    names = ", ".join(f'"{found["DeviceName"]}"' for found in matches or outputs)
    if matches:
        raise UserError(
            f"Several sound devices match {name!r}: {names}. "
            "Set audio_device in the booth file to the whole name of one, or unplug the others."
        )
    raise UserError(
        f"There is no sound device named {name!r}. Found: {names}. Plug it in, or set audio_device in the booth file."
    )

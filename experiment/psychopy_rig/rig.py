"""Present timelines refresh by refresh, and collect the response."""

import gc
import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from psychopy import core

from ...config import Booth, UserError
from ...config.protocol import Display
from ..refreshes import RefreshCounter
from ..trial import Outcome, Rates, Screen, Timeline, Trial
from .display import Picture, Window
from .keyboard import Keyboard

if TYPE_CHECKING:
    from .speaker import Speaker

log = logging.getLogger(__name__)
_PACED_HZ = 60


class Shown(NamedTuple):
    frames: tuple[int, ...]
    missed: int
    end: float  # when the last stimulus ended


@contextmanager
def opened(booth: Booth, look: Display, windowed: bool) -> Iterator["PsychoPyRig"]:
    with ExitStack() as stack:
        window = stack.enter_context(closing(Window(booth, look, windowed)))  # first: the keyboard needs a display
        keyboard = stack.enter_context(closing(Keyboard()))
        core.rush(True)
        stack.callback(core.rush, False)
        yield stack.enter_context(closing(PsychoPyRig(window, keyboard, booth, windowed)))


class PsychoPyRig:
    def __init__(self, window: Window, keyboard: Keyboard, booth: Booth, rehearsal: bool) -> None:
        self.window, self.keyboard = window, keyboard
        self.speaker: Speaker | None = None
        self.rates = Rates(booth.refresh_hz)
        self.measured_hz = math.nan
        self._booth, self._rehearsal = booth, rehearsal

    def close(self) -> None:
        if self.speaker:
            self.speaker.close()

    def ready(self, tones: bool, heard: bool) -> Rates:
        """Test the display and open the speaker, refusing whatever would spoil real data."""
        if tones or heard:
            try:
                self.open_speaker()
            except UserError as error:
                if heard or not self._rehearsal:
                    raise
                log.warning(f"{error} The rehearsal goes on without feedback tones.")
        self.window.pace_s = 0
        refresh = self.window.measure()
        if self._rehearsal:
            self.window.pace_s = 0 if refresh.locked else 1 / _PACED_HZ
            self.rates = self.rates._replace(refresh_hz=round(refresh.hz) if refresh.locked else _PACED_HZ)
        elif self.window.faults(refresh):
            refresh = self.window.measure(360)  # a busy moment should not send a participant home
            if faults := self.window.faults(refresh):
                raise UserError("\n".join([*faults.values(), "To try a protocol anywhere, use --windowed."]))
        self.measured_hz = refresh.hz
        return self.rates

    def open_speaker(self) -> "Speaker":
        from .speaker import Speaker  # only now is psychtoolbox known to load

        self.speaker = self.speaker or Speaker(self._booth.audio_device)
        self.rates = self.rates._replace(sample_hz=self.speaker.sample_hz)
        return self.speaker

    def show(self, screen: Screen) -> bool:
        if screen.points:
            picture = [self.window.text(screen.text, y=0.3, room=0.35), *self.window.plot(screen.points, screen.axes)]
        else:
            picture = [self.window.text(screen.text)]
        return self.wait_for(screen.key, picture)

    def wait_for(self, key: str, picture: Picture, timeout_s: float = math.inf) -> bool:
        """Show a picture until the key is pressed. A press from before it appeared does not count."""
        now = shown = self.window.flip(picture)
        while now - shown < timeout_s:
            for event in self.keyboard.poll():
                if event.down and event.time >= shown and event.key in (key, "escape"):
                    return event.key == key
            now = self.window.flip(picture)
        return False

    def ask(self, prompt: str) -> str:
        """A line of letters and digits, or nothing after Escape."""
        typed: list[str] = []

        def on_text(text: str) -> None:
            if text.isascii() and text.isalnum():
                typed.append(text)

        self.window.listen(on_text=on_text)
        try:
            drawn, picture = None, []
            while True:
                if drawn != (text := "".join(typed)):
                    drawn, picture = text, [self.window.text(f"{prompt}\n\n{text}_")]
                pressed = [event.key for event in self.keyboard.poll() if event.down]
                self.window.flip(picture)  # which also delivers the text typed before those keys
                del typed[max(len(typed) - pressed.count("backspace"), 0) :]
                if "escape" in pressed:
                    return ""
                if "return" in pressed and typed:
                    return "".join(typed)
        finally:
            self.window.stop_listening()

    def present(self, trial: Trial) -> Outcome | None:
        shown = self._run(trial.timeline, escapable=True)
        if shown is None:
            return None
        sound_ok = not (trial.timeline.tones and self.speaker) or self.speaker.played_whole()
        return self._respond(trial, shown.end)._replace(frames=shown.frames, missed=shown.missed, trusted=sound_ok)

    def play(self, timeline: Timeline) -> Shown | None:
        return self._run(timeline, escapable=False)

    def _run(self, timeline: Timeline, escapable: bool) -> Shown | None:
        """Each phase ends at the refresh due after its own onset, however many flips were lost on the way."""
        flip, speaker = self.window.flip, self.speaker if timeline.tones else None
        pictures = [self.window.picture(phase.discs, phase.lit) for phase in timeline.phases]
        pictures.append(self.window.picture(timeline.after))
        onsets = [0] * len(pictures)
        if speaker:
            speaker.load(timeline.tones)
        gc.disable()
        try:
            start = flip(pictures[0])
            refresh = RefreshCounter(self.rates.refresh_hz, start)
            if speaker:
                speaker.start(start + timeline.tones[0].onset / speaker.sample_hz)
            for index, phase in enumerate(timeline.phases):
                due = onsets[index] + phase.frames
                while refresh.count + 1 < due:
                    # Once a stimulus has begun the trial runs out, so that its row is whole.
                    if escapable and index == 0 and self.escaped():
                        if speaker:
                            speaker.stop()
                        return None
                    refresh.flipped(flip(pictures[index]))
                refresh.flipped(flip(pictures[index + 1]))
                onsets[index + 1] = refresh.count
        finally:
            gc.enable()
        last = timeline.tones[-1] if speaker else None
        end = start + (last.onset + last.length) / self.rates.sample_hz if last else refresh.time
        return Shown(tuple(later - onset for onset, later in pairwise(onsets)), refresh.missed, end)

    def escaped(self) -> bool:
        return any(event.down and event.key == "escape" for event in self.keyboard.poll())

    def _respond(self, trial: Trial, end: float) -> Outcome:
        """Only a press that begins after the stimuli counts: early, stray and still-held keys do not."""
        picture = self.window.picture(trial.timeline.after)
        deadline = end + (trial.timeout_s or math.inf)
        now, pressed = end, None
        while True:
            for event in self.keyboard.poll():
                if event.down and event.key == "escape":
                    return Outcome((), None, interrupted=True)
                if event.down and event.key in trial.keys and end <= event.time <= deadline:
                    if not trial.hold:
                        return Outcome((), trial.keys[event.key], event.time - end)
                    pressed = event.time
                elif pressed is not None and event.key in trial.keys:
                    return Outcome((), event.time - pressed, pressed - end)
            if pressed is None and now > deadline:
                return Outcome((), None)
            now = self.window.flip(picture)

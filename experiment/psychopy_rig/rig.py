"""Present timelines refresh by refresh, and collect the response."""

import gc
import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from psychopy import core

from ...config import Booth, Protocol, UserError
from ..refreshes import RefreshCounter
from ..response_keys import response_keys
from ..trial import Outcome, Rates, Screen, Timeline, Trial
from .display import Picture, Window
from .keyboard import Keyboard, KeyEvent

if TYPE_CHECKING:
    from .speaker import Speaker

log = logging.getLogger(__name__)
_PACED_HZ = 60


class Shown(NamedTuple):
    frames: tuple[int, ...]
    missed: int
    end: float  # when the last stimulus ended
    sure: bool  # of the refreshes at which each judged picture came and went


@contextmanager
def opened(booth: Booth, protocol: Protocol, windowed: bool) -> Iterator["PsychoPyRig"]:
    with ExitStack() as stack:
        window = stack.enter_context(
            closing(Window(booth, protocol.display, windowed))
        )  # first: the keyboard needs a display
        keyboard = stack.enter_context(closing(Keyboard()))
        keyboard.require(response_keys(protocol))
        core.rush(True)
        stack.callback(core.rush, False)
        yield stack.enter_context(closing(PsychoPyRig(window, keyboard, booth, windowed, protocol.text.unfocused)))


class PsychoPyRig:
    def __init__(self, window: Window, keyboard: Keyboard, booth: Booth, rehearsal: bool, unfocused_text: str) -> None:
        self.window, self.keyboard = window, keyboard
        self.speaker: Speaker | None = None
        self.rates = Rates(booth.refresh_hz)
        self.measured_hz = math.nan
        self._booth, self._rehearsal, self._unfocused_text = booth, rehearsal, unfocused_text

    def close(self) -> None:
        if self.speaker:
            self.speaker.close()

    @property
    def sound_device(self) -> str:
        return self.speaker.name if self.speaker else ""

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
        shown = self.window.flip(picture)
        while True:
            for event in self.keys_during(picture):
                # A press from before the screen appeared does not count.
                if event.down and event.time >= shown and event.key in (screen.key, "escape"):
                    return event.key == screen.key

    def keys_during(self, picture: Picture) -> list[KeyEvent]:
        """Show a picture for one more refresh, and give the keys. While another program has them, say so and wait."""
        self.window.flip(picture)
        events = self._own_keys()
        if events is None:
            notice = [self.window.text(self._unfocused_text)]
            self.window.show_pointer(True)
            while self._own_keys() is None:
                self.window.flip(notice)
            self.window.show_pointer(False)
        return events or []

    def ask(self, prompt: str) -> str:
        """A line of letters and digits, or nothing after Escape."""
        typed: list[str] = []
        self.window.listen(typed)
        try:
            drawn, picture = None, []
            while True:
                if drawn != (text := "".join(typed)):
                    drawn, picture = text, [self.window.text(f"{prompt}\n\n{text}_")]
                # This also delivers the text typed before those keys.
                pressed = [event.key for event in self.keys_during(picture) if event.down]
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
        outcome = self._respond(trial, shown.end)
        return outcome._replace(frames=shown.frames, missed=shown.missed, trusted=shown.sure and sound_ok)

    def play(self, timeline: Timeline) -> Shown | None:
        return self._run(timeline, escapable=False)

    def _run(self, timeline: Timeline, escapable: bool) -> Shown | None:
        """Each phase ends at the refresh due after its own onset, however many flips were lost on the way."""
        flip, speaker = self.window.flip, self.speaker if timeline.tones else None
        pictures = [self.window.picture(phase.discs, phase.lit) for phase in timeline.phases]
        pictures.append(self.window.picture(timeline.after))
        onsets, sure = [0] * len(pictures), True
        judged = [phase.judged for phase in timeline.phases] + [False]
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
                    if escapable and index == 0 and self.interrupted():
                        if speaker:
                            speaker.stop()
                        return None
                    refresh.flipped(flip(pictures[index]))
                refresh.flipped(flip(pictures[index + 1]))
                onsets[index + 1] = refresh.count
                if (judged[index] or judged[index + 1]) and not refresh.sure:
                    sure = False
        finally:
            gc.enable()
        last = timeline.tones[-1] if speaker else None
        end = start + (last.onset + last.length) / self.rates.sample_hz if last else refresh.time
        return Shown(tuple(later - onset for onset, later in pairwise(onsets)), refresh.missed, end, sure)

    def interrupted(self) -> bool:
        return _interrupts(self._own_keys())

    def _own_keys(self) -> list[KeyEvent] | None:
        """The keys since this was last asked, or None if any of them may have been meant for another program."""
        events = self.keyboard.poll()
        return events if self.window.focus.kept() else None

    def _respond(self, trial: Trial, end: float) -> Outcome:
        """Only a press that begins after the stimuli counts: early, stray and still-held keys do not."""
        picture = self.window.picture(trial.timeline.after)
        deadline = end + (trial.timeout_s or math.inf)
        now, pressed = end, None
        while True:
            events = self._own_keys()
            if _interrupts(events):
                return Outcome((), None, interrupted=True)
            for event in events or []:
                if event.down and event.key in trial.keys and end <= event.time <= deadline:
                    if not trial.hold:
                        return Outcome((), trial.keys[event.key], event.time - end)
                    pressed = event.time
                elif pressed is not None and event.key in trial.keys:
                    if event.time > pressed:
                        return Outcome((), event.time - pressed, pressed - end)
                    pressed = None  # a bounce, or a tap too brief to measure
            if pressed is None and now > deadline:
                return Outcome((), None)
            now = self.window.flip(picture)


def _interrupts(events: list[KeyEvent] | None) -> bool:
    return events is None or any(event.down and event.key == "escape" for event in events)

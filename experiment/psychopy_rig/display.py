"""The window, and the pictures shown in it."""

import ctypes
import sys
import time
from collections.abc import Sequence
from typing import Any

from psychopy import logging

from ...config import Booth, UserError
from ...config.protocol import Display
from ..refreshes import Refresh, measure_refresh
from ..trial import Disc
from .focus import Focus

Picture = list[Any]  # PsychoPy stimuli, drawn in order

_REHEARSAL_HEIGHT_PX = 640
_PATCH_PX = 60
_RATE_TOLERANCE = 0.005
_AWARE_OF_EACH_MONITORS_DPI = 2


class Window:
    def __init__(self, booth: Booth, look: Display, windowed: bool) -> None:
        logging.console.setLevel(logging.ERROR)
        if sys.platform == "win32":  # or display scaling would hide the true pixels, and stretch the picture
            ctypes.windll.shcore.SetProcessDpiAwareness(_AWARE_OF_EACH_MONITORS_DPI)
        try:
            from psychopy import visual
            from pyglet.canvas import get_display

            screens = len(get_display().get_screens())
        except Exception as error:  # each platform has its own, for no display or no OpenGL
            raise UserError(f"PsychoPy cannot open a window here: {error}.") from error
        if booth.screen >= screens and not windowed:  # PsychoPy would take the first instead
            raise UserError(f"The booth file asks for screen {booth.screen}, but there are {screens}, counted from 0.")
        self._visual: Any = visual
        self._booth, self._look = booth, look
        shrink = _REHEARSAL_HEIGHT_PX / booth.size_px[1] if windowed else 1
        self._window = self._visual.Window(
            size=[round(side * shrink) for side in booth.size_px],
            screen=0 if windowed else booth.screen,
            fullscr=not windowed,
            allowGUI=windowed,
            units="pix",
            color=look.background_rgb,
            colorSpace="rgb255",
            checkTiming=False,
            autoLog=False,
        )
        self.show_pointer(False)
        self.focus = Focus(self._window.winHandle)
        self.size_px = [int(side) for side in self._window.size]
        # On a Retina screen PsychoPy's unit "pix" is two pixels, although it gives the size in single ones.
        self._size = [side / 2 for side in self.size_px] if self._window.useRetina else self.size_px
        self._scale = self._size[0] / booth.size_px[0]  # units for each of the booth's pixels
        self.pace_s = 0.0  # a rehearsal without a retrace keeps time by the clock
        self.trace: list[float] | None = None  # of flips, while the booth is checked
        self._pictures: dict[tuple[tuple[Disc, ...], bool], Picture] = {}

    def close(self) -> None:
        self._window.close()

    def show_pointer(self, visible: bool) -> None:
        self._window.mouseVisible = visible

    def flip(self, picture: Picture) -> float:
        """Show the picture at the next refresh, and give the time on the keyboard's and speaker's clock."""
        for stimulus in picture:
            stimulus.draw()
        if self.pace_s:
            time.sleep(-time.perf_counter() % self.pace_s)
        stamp = self._window.flip() + logging.defaultClock.getLastResetTime()
        if self.trace is not None:
            self.trace.append(stamp)
        return stamp

    def measure(self, flips: int = 120) -> Refresh:
        delay_s = 0.2 / self._booth.refresh_hz
        stamps = []
        for index in range(-20, flips):  # a new window's first flips are slow
            until = time.perf_counter() + index % 2 * delay_s
            while time.perf_counter() < until:
                pass
            stamps.append(self.flip([]))
        return measure_refresh(stamps[20:], delay_s)

    def faults(self, refresh: Refresh) -> dict[str, str]:
        """What would make durations or sizes wrong, each with its remedy."""
        booth, found = self._booth, {}
        if not refresh.locked:
            found["retrace"] = (
                "The display has no retrace: flips do not wait for a refresh. Turn vertical sync on and adaptive "
                "sync off in the graphics driver, and do not run over a remote desktop."
            )
        elif abs(refresh.hz / booth.refresh_hz - 1) > _RATE_TOLERANCE:
            found["rate"] = (
                f"The display runs at {refresh.hz:.2f} Hz, but the booth's refresh_hz is {booth.refresh_hz:g}. "
                "Set the monitor's rate, unplug any second monitor, or correct the booth file."
            )
        if self.size_px != booth.size_px:
            found["size"] = (
                f"The screen has {self.size_px} pixels, but the booth's size_px is {booth.size_px}. "
                "Set the monitor's resolution, or correct the booth file."
            )
        return found

    def picture(self, discs: tuple[Disc, ...], lit: bool = False) -> Picture:
        if (discs, lit) not in self._pictures:
            picture = [self._disc(disc) for disc in discs]
            if self._booth.photodiode_patch:
                width, height = (side / self._scale for side in self._size)
                corner = (_PATCH_PX - width) / 2, (height - _PATCH_PX) / 2
                picture.append(self.square(_PATCH_PX, [255 * lit] * 3, corner))
            for stimulus in picture:  # a first draw is slow
                stimulus.draw()
            self._window.clearBuffer()
            self._pictures[discs, lit] = picture
        return self._pictures[discs, lit]

    def square(self, side_px: float, rgb: Sequence[int], centre: tuple[float, float] = (0, 0)) -> Any:
        side, x, y = (self._scale * pixels for pixels in (side_px, *centre))
        return self._visual.Rect(self._window, size=(side, side), pos=(x, y), **_filled(rgb))

    def text(self, text: str, y: float = 0, room: float = 0.9) -> Any:
        """Text that fits into `room`, centred at `y`, both as shares of the screen's height."""
        width, height = self._size
        letter_px = height / 32
        while True:
            stimulus = self._visual.TextStim(
                self._window,
                text or " ",
                font=self._look.font,
                languageStyle=self._look.language_style,
                color=self._look.text_rgb,
                colorSpace="rgb255",
                height=letter_px,
                wrapWidth=0.85 * width,
                pos=(0, y * height),
            )
            wide, high = stimulus.boundingBox
            if (wide <= width and high <= room * height) or letter_px < 8:
                return stimulus
            letter_px *= 0.9

    def plot(self, points: Sequence[tuple[float, float]], axes: Sequence[str]) -> Picture:
        """Reproductions against samples, in the lower part of the screen. Slips are drawn at the edge."""
        side = 0.5 * self._size[1]
        limit_s = 1.5 * max(x for x, _ in points)

        def place(x: float, y: float) -> tuple[float, float]:
            return (x / limit_s - 0.5) * side, (min(y / limit_s, 1) - 0.8) * side

        ink = {"lineColor": self._look.text_rgb, "colorSpace": "rgb255", "closeShape": False, "fillColor": None}
        lines = [[(0, limit_s), (0, 0), (limit_s, 0)], [(0, 0), (limit_s, limit_s)]]
        picture = [
            self._visual.ShapeStim(self._window, vertices=[place(*end) for end in line], **ink) for line in lines
        ]
        dot = _filled(self._look.stimulus_rgb)
        picture += [self._visual.Circle(self._window, radius=side / 120, pos=place(*point), **dot) for point in points]
        for label, (x, y), angle in ((axes[0], (0.5, -0.07), 0), (axes[1], (-0.07, 0.5), -90)):
            picture.append(self.text(f"{label}: 0 – {limit_s:.1f} s"))
            picture[-1].pos, picture[-1].ori = place(x * limit_s, y * limit_s), angle
        return picture

    def listen(self, typed: list[str]) -> None:
        """Keep the letters and digits typed in this list. They follow the keyboard's layout, as key codes do not."""
        from pyglet.window.key import MOTION_BACKSPACE

        def on_text(text: str) -> None:
            if text.isascii() and text.isalnum():
                typed.append(text)

        def on_text_motion(motion: int) -> None:
            if motion == MOTION_BACKSPACE and typed:
                typed.pop()

        self._window.winHandle.push_handlers(on_text=on_text, on_text_motion=on_text_motion)

    def stop_listening(self) -> None:
        self._window.winHandle.pop_handlers()

    def _disc(self, disc: Disc) -> Any:
        radius, x, y = (
            self._scale * self._booth.offset_px(deg) for deg in (disc.diameter_deg / 2, disc.x_deg, disc.y_deg)
        )
        return self._visual.Circle(self._window, radius=radius, pos=(x, y), edges=128, **_filled(disc.rgb))


def _filled(rgb: Sequence[int]) -> dict[str, Any]:
    return {"fillColor": list(rgb), "lineColor": None, "colorSpace": "rgb255", "autoLog": False}

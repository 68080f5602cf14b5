"""Presses and releases, time-stamped by Psychtoolbox as they happen."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from psychopy.hardware import keyboard

from ...config import UserError
from .key_names import key_names


class KeyEvent(NamedTuple):
    time: float
    key: str
    down: bool


class _Device(keyboard.KeyboardDevice):
    """Takes the raw events, because PsychoPy can pair a release with the wrong press."""

    messages: list[Any]

    def parseMessage(self, message: Any) -> None:
        self.messages.append(message)


class Keyboard:
    def __init__(self) -> None:
        if not keyboard.havePTB:
            raise UserError(
                "The keyboard cannot report releases, because psychtoolbox did not load. "
                'Run `python -c "import psychtoolbox"` to see why.'
            )
        self._device = _Device(backend="ptb")
        self._device.messages = []
        self._names = key_names()
        self._down: set[int] = set()

    def close(self) -> None:
        self._device.stop()

    def require(self, keys: Iterable[str]) -> None:
        if absent := [key for key in keys if key not in self._names.values()]:
            raise UserError(
                f"This keyboard's layout has no key of its own for {absent[0]}. "
                "Choose another under [keys] in the protocol, or change the layout."
            )

    def poll(self) -> list[KeyEvent]:
        """The changes since the last poll, in order. A key that is down cannot be pressed again."""
        self._device.dispatchMessages()
        # By time alone: under Windows a press and its release can share a stamp, and must stay as they came.
        messages = sorted(self._device.messages, key=lambda message: message["time"])
        self._device.messages = []
        changes = []
        for message in messages:
            code, down = message["keycode"], message["down"]
            if down != (code in self._down):
                self._down ^= {code}
                changes.append(KeyEvent(message["time"], self._names.get(code, ""), down))
        return changes

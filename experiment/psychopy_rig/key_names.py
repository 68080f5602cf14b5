"""Name each key by what it bears, on this keyboard's layout.

PsychoPy names keys by their places on a US keyboard, and under Windows only its letters and digits follow the layout.
"""

import ctypes
import string
import sys
from collections.abc import Iterator
from typing import Any, cast

from psychopy.hardware.keyboard import keyNames

# A key that bears two of these is named after the first.
_MARKS = {each: each for each in string.ascii_lowercase + string.digits} | {",": "comma", ".": "period", "/": "slash"}


def key_names() -> dict[int, str]:
    """The name for each of Psychtoolbox's key codes."""
    codes: dict[str, int] = {}
    for character, code in _characters():
        codes.setdefault(character, code)
    if "a" not in codes:  # Greek, Cyrillic and other keyboards bear the US letters beside their own
        return dict(keyNames)
    marked: dict[int, str] = {}
    for character, name in _MARKS.items():
        if character in codes:
            marked.setdefault(codes[character], name)
    others = {code: name for code, name in keyNames.items() if name not in _MARKS.values()}
    return others | marked


if sys.platform == "win32":

    def _characters() -> Iterator[tuple[str, int]]:
        """What the keys type, with or without Shift, each with its key's code."""
        for character in _MARKS:
            modifiers, code = divmod(ctypes.windll.user32.VkKeyScanW(ord(character)) & 0xFFFF, 256)
            if modifiers in (0, 1):
                yield character, code

elif sys.platform == "darwin":

    def _characters() -> Iterator[tuple[str, int]]:
        """What the keys type, first without Shift and then with it, each with its key's code."""
        import AppKit  # pyright: ignore[reportMissingImports]
        import Quartz  # pyright: ignore[reportMissingImports]
        from pyglet.libs.darwin.quartzkey import keymap
        from pyglet.window.key import symbol_string

        # macOS and Psychtoolbox number the keys differently, and both numbers have a US name.
        codes = {name: code for code, name in keyNames.items() if not name.startswith("num_")}
        for modifiers in (0, AppKit.NSEventModifierFlagShift):
            for number, symbol in keymap.items():
                if code := codes.get(symbol_string(symbol).lstrip("_").lower()):
                    press = AppKit.NSEvent.eventWithCGEvent_(Quartz.CGEventCreateKeyboardEvent(None, number, True))
                    if press.type() == AppKit.NSEventTypeKeyDown:  # and not a modifier, which types nothing
                        yield str(press.charactersByApplyingModifiers_(modifiers)), code

else:

    def _characters() -> Iterator[tuple[str, int]]:
        """What the keys type, first without Shift and then with it, each with its key's code."""
        from pyglet.canvas import get_display
        from pyglet.libs.x11 import xlib

        x11, display = xlib._lib, cast(Any, get_display())._display
        core_keyboard, state = 0x100, ctypes.create_string_buffer(32)
        x11.XkbGetState(display, core_keyboard, state)
        layout = state.raw[0] << 13  # the active one of several, where a modifier mask has it
        for shift in (0, 1):
            for number in range(8, 256):
                symbol = ctypes.c_ulong()
                x11.XkbLookupKeySym(
                    display, number, layout | shift, ctypes.byref(ctypes.c_uint()), ctypes.byref(symbol)
                )
                if 0 < symbol.value < 128:  # these symbols are ASCII
                    yield chr(symbol.value), number + 1

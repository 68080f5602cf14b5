"""Whether what is typed is meant for our window. Psychtoolbox reports every key, whichever program has the focus."""

import ctypes
import sys
from typing import Any


class Focus:
    def __init__(self, window: Any) -> None:
        """`window` is pyglet's."""
        self._window = window
        window.activate()
        window.dispatch_events()
        self._active, self._left = True, False
        window.push_handlers(on_activate=self._gained, on_deactivate=self._lost)

    def kept(self) -> bool:
        """Whether the window has had the focus all the time since this was last asked."""
        self._window.dispatch_events()
        left, self._left = self._left, not self._has_it()
        return not left and not self._left

    def _has_it(self) -> bool:
        if sys.platform == "win32":  # where a window that opens behind another is told that it has the focus
            return ctypes.windll.user32.GetForegroundWindow() == self._window._hwnd
        return self._active

    def _gained(self) -> None:
        self._active = True

    def _lost(self) -> None:
        self._active, self._left = False, True

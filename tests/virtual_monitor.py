"""Run timeprior with flips that wait for a retrace, under a photodiode, telling a robot what is on screen.

Importing this is enough, under Linux or Windows. The options come in the variable VIRTUAL_MONITOR.
"""

import atexit
import json
import math
import os
import runpy
import signal
import sys
import time

import numpy as np
import pyglet

pyglet.options["debug_gl"] = False  # as PsychoPy sets it

# A shell ignores SIGINT in its background jobs, and their children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
options = json.loads(os.environ["VIRTUAL_MONITOR"])
light = []
pending = []
atexit.register(lambda: np.save(options["light"], np.reshape(light, (-1, 3))))


def tell(event, detail=None):
    sys.stdout.write(f"@{json.dumps([event, detail])}\n")  # in one piece, whichever thread tells
    sys.stdout.flush()


def add_retrace():
    from pyglet import gl
    from pyglet.window import Window as SystemWindow

    swap, hz, row = SystemWindow.flip, options["hz"], np.zeros((8192, 4), np.uint8)

    def flip(window):
        gl.glReadPixels(0, window.height // 2, window.width, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, row.ctypes.data)
        white = np.flatnonzero(row[: window.width, 0] > 240)
        seen = len(white), white.mean() + 0.5 - window.width / 2 if len(white) else 0
        swap(window)
        refresh = math.ceil(time.perf_counter() * hz) + (options["drop"] > 0 and len(light) % options["drop"] == 0)
        while hz:
            time.sleep(max(refresh / hz - time.perf_counter() - 0.001, 0))
            while (now := time.perf_counter() * hz) < refresh:
                pass
            if now - refresh < 0.3:
                break
            refresh = math.ceil(now)  # a busy machine has lost this frame
        light.append((refresh, *seen))
        # A key counts only once its screen is up, which is certain by the second flip.
        if pending and len(light) > pending[0][0] + 1:
            tell(*pending.pop(0)[1])

    SystemWindow.flip = flip


def announce(owner, method, event, detail):
    original = getattr(owner, method)

    def announced(*arguments, **keywords):
        pending[:] = [(len(light), [event, detail(*arguments[1:], **keywords)])]
        return original(*arguments, **keywords)

    setattr(owner, method, announced)


exec(options["before"])
add_retrace()
from timeprior.experiment.psychopy_rig import PsychoPyRig  # noqa: E402
from timeprior.experiment.psychopy_rig.display import Window  # noqa: E402

announce(PsychoPyRig, "show", "screen", lambda screen: {"text": screen.text, "key": screen.key})
announce(PsychoPyRig, "ask", "ask", lambda prompt: prompt)
announce(PsychoPyRig, "present", "fixation", lambda trial: None)
announce(PsychoPyRig, "_respond", "respond", lambda trial, end: list(trial.keys))
announce(Window, "square", "square", lambda side_px, *rest: side_px)

if __name__ == "__main__":
    if sys.argv[1].endswith(".py"):
        sys.argv.pop(0)
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        from timeprior.cli import main

        main()

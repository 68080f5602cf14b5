"""A booth without hardware: a private X display and sound server, and a robot at the keyboard.

The program under test runs in `virtual_monitor.py`, which adds a retrace and a photodiode.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from threading import Timer

import numpy as np
import pandas as pd

SAMPLE_HZ = 44_100
MONITOR = Path(__file__).with_name("virtual_monitor.py")
_PROGRAMS = ("Xvfb", "xdotool", "pulseaudio", "parec", "setxkbmap")


def missing():
    return [name for name in _PROGRAMS if not shutil.which(name)] + ([] if find_spec("psychopy") else ["psychopy"])


@dataclass
class Result:
    code: int
    output: str
    screens: list
    light: pd.DataFrame  # one row a flip: `refresh`, `white` pixels in the middle row, and their mean `x`

    def flashes(self):
        """The first refresh, length in refreshes, width and position of each stretch of light."""
        changes = self.light[(self.light["white"] > 0).astype(int).diff().fillna(0) != 0]
        on, off = changes.iloc[0::2].reset_index(drop=True), changes["refresh"].iloc[1::2].to_numpy()
        return on.assign(frames=off - on["refresh"])


class VirtualBooth:
    hz = 100
    python = (sys.executable,)

    def __init__(self, folder, size=(800, 600)):
        self.folder, self.size = Path(folder), size
        # Psychtoolbox would suspend the sound server through pactl, and PsychoPy writes into the home folder.
        (self.folder / "pactl").symlink_to(shutil.which("true"))
        self.env = os.environ | {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "PULSE_SERVER": f"unix:{folder}/sound.socket",
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        }
        self._stack, self._sound = ExitStack(), None

    def __enter__(self):
        screen = "{}x{}x24".format(*self.size)
        display = self._serve(["Xvfb", "-displayfd", "1", "-screen", "0", screen, "-nolisten", "tcp", "-noreset"])
        self.env["DISPLAY"] = ":" + display.stdout.readline().decode().strip()
        self.restart_sound()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def restart_sound(self):
        if self._sound:
            self._sound.terminate()
            self._sound.wait()
        path = self.folder / "sound.socket"
        path.unlink(missing_ok=True)
        socket = f"module-native-protocol-unix socket={path}"
        sink = f"module-null-sink sink_name=speaker rate={SAMPLE_HZ} format=float32le norewinds=1"
        options = ["-n", "--exit-idle-time=-1", "--use-pid-file=no", "-L", socket, "-L", sink]
        self._sound = self._serve(["pulseaudio", *options])
        deadline = time.monotonic() + 20
        while not path.is_socket():
            assert time.monotonic() < deadline, "the sound server did not start"
            time.sleep(0.05)

    def _serve(self, command):
        server = self._stack.enter_context(
            subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        self._stack.callback(server.terminate)
        return server

    def booth_file(self, hz=None, **changes):
        settings = {"refresh_hz": hz or self.hz, "size_px": list(self.size), "width_cm": 36.5, "distance_cm": 60}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in (settings | changes).items())

    def keys(self, commands):
        subprocess.run(["xdotool", *commands.split()], env=self.env, check=True)

    def obedient(self, event, detail, process):
        """Leaves every screen, and answers every trial with its first key."""
        if event == "screen":
            self.keys("key " + {"space": "space", "return": "Return"}[detail["key"]])
        elif event == "respond":
            self.keys(f"sleep 0.03 keydown {detail[0]} sleep 0.05 keyup {detail[0]}")

    def run(self, *arguments, **options):
        """Run timeprior's command line, or a script, with the options of `attend`."""
        return self.attend([*self.python, "-u", MONITOR, *map(str, arguments)], **options)

    def attend(self, command, robot=None, hz=None, drop=0, before="", env=None, timeout_s=120):
        """Sit through a command that loads the monitor. `hz` of 0 has no retrace, and every `drop`th flip is late."""
        light = self.folder / "light.npy"
        np.save(light, np.empty((0, 3)))
        options = json.dumps({"hz": self.hz if hz is None else hz, "drop": drop, "light": str(light), "before": before})
        lines, screens = [], []
        with self.start(command, {"VIRTUAL_MONITOR": options} | (env or {})) as process:
            process.stdin.close()
            deadline, watchdog = time.monotonic() + timeout_s, Timer(timeout_s, self.abort, [process])
            watchdog.start()
            try:
                for line in process.stdout:
                    if not line.startswith("@"):
                        lines.append(line)
                        continue
                    event, detail = json.loads(line[1:])
                    screens += [detail["text"]] if event == "screen" else []
                    (robot or self.obedient)(event, detail, process)
                process.wait()
            except BaseException:
                self.abort(process)
                raise
            finally:
                watchdog.cancel()
        assert time.monotonic() < deadline, f"it hung, after:\n{''.join(lines)}"
        return Result(
            process.returncode, "".join(lines), screens, pd.DataFrame(np.load(light), columns=["refresh", "white", "x"])
        )

    def start(self, command, env=None):
        # Python under Wine starts only if its standard streams are pipes.
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, env=self.env | (env or {}), encoding="utf-8", errors="replace", **streams)

    def abort(self, process):
        process.kill()

    @contextmanager
    def recording(self):
        """Gives a function that, afterwards, gives the samples that the speaker played."""
        path = self.folder / "sound.raw"
        command = [
            "parec",
            "-d",
            "speaker.monitor",
            "--format=float32le",
            f"--rate={SAMPLE_HZ}",
            "--channels=2",
            "--latency-msec=50",
        ]
        with path.open("wb") as file, subprocess.Popen(command, env=self.env, stdout=file) as recorder:
            try:
                yield lambda: np.fromfile(path, np.float32)[::2]
                time.sleep(0.3)
            finally:
                recorder.terminate()

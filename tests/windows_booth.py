"""The virtual booth with Windows Python in it, under Wine."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from virtual_booth import MONITOR, SAMPLE_HZ, VirtualBooth

BRIEF = {
    "discrimination": ["standards_s=[0.2]", "gap_s=0.2"],
    "reproduction": ["ranges=[{name = 'brief', durations_s = [0.25, 0.3, 0.35]}]"],
    "bisection": ["total_s=0.6"],
    "categorization": [
        "short_s=0.1",
        "long_s=0.3",
        "probes_s=[0.1, 0.2, 0.3]",
        "practice_trials=2",
        "demonstration.times=1",
    ],
}
# A program asks Wine's server for every file, which is three times as quick if the two share a core.
ONE_CORE = ("taskset", "--cpu-list", str(max(os.sched_getaffinity(0))))
# As Excel, a scanner or a sync client does: others may read the file, but not write, replace or delete it.
HOLD = """
import sys, win32file
file = win32file.CreateFile(
    sys.argv[1], win32file.GENERIC_READ, win32file.FILE_SHARE_READ, None, win32file.OPEN_EXISTING, 0, None
)
print("held", flush=True)
sys.stdin.read()
"""


def session(task, *settings):
    """The arguments of a brief session of participant 01. `settings` override those here."""
    every = ["sessions=1", "trials=3", "practice_trials=0", "fixation_s=0.4", "max_repeats=10", *BRIEF[task], *settings]
    preset = f"{task}-auditory" if task in ("reproduction", "bisection") else task
    return ["run", preset, "--participant", "01", *(word for each in every for word in ("--set", each))]


def saved(task, folder="."):
    (path,) = Path(folder).glob(f"data/*protocol-{task}*.csv")
    return pd.read_csv(path)


def onsets_s(samples):
    """When each sound began, after a silence of 30 ms or more."""
    loud = np.flatnonzero(np.abs(samples) > 1e-3) / SAMPLE_HZ
    return loud[np.diff(loud, prepend=-1) > 0.03]


class WindowsBooth(VirtualBooth):
    """`home` is a folder that `.ci/build-windows` has set up."""

    hz = 30  # Wine shows logic, not timing

    def __init__(self, folder, home):
        super().__init__(folder)
        self.windows = home / "windows"
        # By its full path, or Wine would start it through a program that would get our signals in its place.
        self.python = (*ONE_CORE, self.windows, home / "python/python.exe")
        self.env["WINEPREFIX"] = str(home / "wine")

    def __enter__(self):
        super().__enter__()
        # Wine's own programs start first, or they would keep open the output of the first program under test.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for command in (["wineserver", "--persistent"], [self.windows, "cmd", "/c", "exit"]):
            subprocess.run([*ONE_CORE, *command], env=self.env, check=True, **quiet)
        return self

    def __exit__(self, *error):
        self.shut_down()
        super().__exit__(*error)

    def shut_down(self):
        """End every Windows program of this booth's."""
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.env, check=False)

    def abort(self, process):
        process.kill()
        self.shut_down()  # or its children would live on

    def obedient(self, event, detail, process):
        """Each key is down for so long that a busy machine cannot make a tap of it."""
        if event in ("screen", "respond"):
            key = detail[0] if event == "respond" else detail["key"].replace("return", "Return")
            self.keys(f"sleep 0.05 keydown {key} sleep 0.3 keyup {key}")

    def command(self, *words):
        """Run a Windows program as it is, without a retrace."""
        return self.attend([self.windows, *words], timeout_s=240)

    def double_click(self, path, **options):
        """Run a batch file. Any Python that it starts loads the monitor, as the user's own customisation."""
        packages = self.folder / "Python311" / "site-packages"
        packages.mkdir(parents=True)
        (packages / "usercustomize.py").symlink_to(MONITOR)
        command = [*ONE_CORE, self.windows, "cmd", "/c", str(path).replace("/", "\\")]
        return self.attend(command, env={"PYTHONUSERBASE": str(self.folder)}, **options)

    @contextmanager
    def holding(self, path):
        """Another Windows program has the file open."""
        with self.start([*self.python, "-c", HOLD, path]) as holder:
            assert holder.stdout.readline() == "held\n"
            try:
                yield
            finally:
                holder.stdin.close()
                holder.wait()

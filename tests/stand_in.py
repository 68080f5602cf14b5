"""Real sessions on disk from a rig that needs no window, and the ways in which people then treat the files."""

import csv
import itertools
import shutil
import zlib
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest

from timeprior.analysis import read_trials
from timeprior.experiment import booking, booth_run, held, run
from timeprior.experiment.trial import Outcome, Rates


class Rig:
    """Its answer depends on the trial alone, so that a resumed session should equal an unbroken one."""

    measured_hz = 100.0
    sound_device = ""
    quickest_s = 0.2

    def __init__(self):
        self.screens, self.left, self.hz = [], 10**6, 100

    def ready(self, tones, heard):
        return Rates(self.hz)

    def show(self, screen):
        self.screens.append(screen.text)
        return self.left > 0

    def present(self, trial):
        if self.left == 0:
            return None
        self.left -= 1
        luck = zlib.crc32(repr(trial.timeline).encode())
        frames = tuple(phase.frames + (luck % 9 == 0) for phase in trial.timeline.phases)
        answers = list(trial.keys.values())
        response = 0.5 + luck % 50 / 100 if trial.hold else answers[luck % 5 % 2]
        return Outcome(frames, response, self.quickest_s + luck % 999_983 / 10**6)

    def play(self, timeline):
        pass


@pytest.fixture
def rig(monkeypatch):
    """Everyone gets the same seed."""
    rig = Rig()
    monkeypatch.setattr(booth_run, "open_rig", lambda *_: nullcontext(rig))
    monkeypatch.setattr(booking.secrets, "randbits", lambda _: 5)
    monkeypatch.setattr(held, "PATIENCE_S", 0.15)
    return rig


@pytest.fixture
def booth(rig, monkeypatch):
    """Everyone gets a seed of their own."""
    seeds = itertools.count(1)
    monkeypatch.setattr(booking.secrets, "randbits", lambda _: next(seeds))
    return rig


def session(participant="07", protocol="bisection-visual", *overrides, **options):
    options = {"confirm": False, "resume": False} | options
    return run(protocol, participant, overrides=["trials=12", *overrides], **options)[0]


def stopped(rig, after, *arguments, **options):
    rig.left = after
    path = session(*arguments, **options)
    rig.left = 10**6
    return path


def trials(paths="data"):
    """What the analysis is given."""
    table = read_trials(paths).trials.drop(columns="origin")
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def save_rows(path, rows, encoding="utf-8", **dialect):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def edit(path, change):
    """Change the table as text, so that nothing else changes."""
    change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False)


def copy_pair(path, target, suffixes=(".csv", ".json")):
    """`target` has no ending, and {} in it stands for the original's name."""
    stem = target.format(path.stem)
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    for suffix in suffixes:
        shutil.copy(path.with_suffix(suffix), stem + suffix)


def contents(folder="data"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock"}

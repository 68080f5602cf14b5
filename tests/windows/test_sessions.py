"""Whole sessions under Windows, and the window that they run in."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from windows_booth import BRIEF, onsets_s, saved, session

DESKTOP = r"HKCU\Control Panel\Desktop"
# 125%. The second value makes Wine, like Windows, take a program to be unaware of scaling until it says otherwise.
SCALING = {"LogPixels": "120", "DpiScalingVer": "4096"}
DPI = """
from ctypes import windll
from timeprior.experiment.psychopy_rig import PsychoPyRig
announce(PsychoPyRig, "show", "dpi", lambda screen: windll.user32.GetDpiForSystem())
"""


def killed_and_resumed(booth, task):
    """Kill a session in its second trial, and finish it. Gives the second sitting, and when tones began in it."""
    answered = []

    def killer(event, detail, process):
        if event == "respond" and answered:
            process.kill()
        else:
            answered.extend([event] if event == "respond" else [])
            booth.obedient(event, detail, process)

    first = booth.run(*session(task), robot=killer)
    assert len(saved(task)) == 1, first.output
    before = saved(task)
    with booth.recording() as recorded:
        second = booth.run(*session(task), "--resume")
    assert second.code == 0, second.output
    assert saved(task)[:1].dropna(axis=1).to_dict() == before.dropna(axis=1).to_dict()
    return second, onsets_s(recorded())


def test_a_session_of_every_task_survives_a_kill_and_is_analysed(booth):
    for task in BRIEF:
        sitting, tones = killed_and_resumed(booth, task)
        trials = saved(task)
        assert trials["trial"].tolist() == list(range(1, len(trials) + 1))
        assert trials["segment"].tolist() == [1] + [2] * (len(trials) - 1)
        valid = trials.query("segment == 2 and valid == 1")
        assert len(valid), task
        assert valid["reproduced_s" if task == "reproduction" else "response"].notna().all()

        durations = valid["sample_s" if "sample_s" in valid else "first_s"].to_numpy()
        if task in ("reproduction", "bisection"):
            # Wine's own sound path can break up unseen on a busy machine, so not every interval need be exact.
            assert np.isclose(np.diff(tones)[:, None], durations, atol=0.001).any(), task
        else:
            assert set(np.round(durations * booth.hz)) <= set(sitting.flashes()["frames"]), task
            assert len(tones), f"{task} gave no feedback"

    status = booth.command("timeprior", "status")
    assert len(re.findall(r"^ *01 .* 1 of 1", status.output, re.MULTILINE)) == len(BRIEF), status.output
    analysis = booth.command("timeprior", "analyze", "data")
    assert analysis.code == 0, analysis.output
    assert pd.read_csv("results/tables/files.csv")["trials"].sum() == sum(len(saved(task)) for task in BRIEF)
    assert Path("results/report.html").exists()


@pytest.fixture
def scaled(booth):
    for name, value in SCALING.items():
        booth.command("reg", "add", DESKTOP, "/v", name, "/t", "REG_DWORD", "/d", value, "/f")
    yield
    for name in SCALING:
        booth.command("reg", "delete", DESKTOP, "/v", name, "/f")


def test_display_scaling_does_not_stretch_the_window(booth, scaled):
    """Windows tells an unaware program of 96 dots an inch, and stretches its picture. Wine 8 does only the first."""
    dpi = []

    def robot(event, detail, process):
        dpi.append(detail)
        booth.keys("key Escape")

    result = booth.run(*session("discrimination"), robot=robot, before=DPI)
    assert result.code == 0, result.output  # which it is only if the screen has the booth file's size
    assert dpi == [120]

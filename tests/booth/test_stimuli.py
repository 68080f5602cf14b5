"""What the files say was shown, against what a photodiode and a microphone found."""

import math
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import NO_OBSERVERS
from virtual_booth import SAMPLE_HZ

from timeprior.analysis import analyze

PX_PER_CM = 800 / 36.5
BRIEF = """
sessions = 1
practice_trials = 0
fixation_s = 0.15
max_repeats = 1
"""
PROTOCOLS = {
    "discrimination": "trials = 4\nstandards_s = [0.1, 0.2]\ngap_s = 0.1",
    "reproduction": "trials = 3\nranges = [{name = 'brief', durations_s = [0.13, 0.2, 0.27]}]",
    "bisection": "trials = 3\ntotal_s = 0.4\nmargin_s = 0.08",
    "categorization": "trials = 3\nshort_s = 0.1\nlong_s = 0.3\nprobes_s = [0.1, 0.17, 0.3]\ndemonstration.times = 0",
}
# The flashes in a trial, and each column from their onsets and lengths.
MEASURED = {
    "discrimination": (2, lambda on, n: {"first_s": n[0], "gap_s": on[1] - on[0] - n[0], "second_s": n[1]}),
    "reproduction": (2, lambda on, n: {"sample_s": on[1] - on[0]}),
    "bisection": (3, lambda on, n: {"first_s": on[1] - on[0], "second_s": on[2] - on[1]}),
    "categorization": (1, lambda on, n: {"sample_s": n[0]}),
}
ALL_TASKS = """
from timeprior.experiment import run
for task in {tasks}:
    run(f"{{task}}.toml", "01", confirm=False)
"""


def write(task, extra=""):
    Path(f"{task}.toml").write_text(f'task = "{task}"\n{BRIEF}{PROTOCOLS[task]}\n{extra}')


def saved(task):
    return pd.read_csv(next(Path("data").glob(f"*protocol-{task}_*.csv")))


# A busy machine can hold the program up between a picture's appearing and its time stamp.
LATE_STAMPS = """
import itertools, time
from psychopy.visual import Window as PsychoPyWindow
from timeprior.experiment.psychopy_rig.display import Window

flip, after_swap, changes, state = Window.flip, PsychoPyWindow._endOfFlip, itertools.count(), {}

def noting(window, picture):
    state["late"] = picture is not state.get("picture") and len(picture) == 2 and next(changes) % 5 == 0
    state["picture"] = picture
    return flip(window, picture)

def held_up(*arguments):
    after_swap(*arguments)
    if state.get("late"):
        time.sleep(1.1 / options["hz"])

Window.flip, PsychoPyWindow._endOfFlip = noting, held_up
"""


@pytest.mark.parametrize(
    ("hz", "trouble"),
    [(100, {}), (60, {"drop": 13}), (144, {"drop": 13}), (100, {"before": LATE_STAMPS})],
    ids=["100", "60-dropped", "144-dropped", "100-stamped-late"],
)
def test_no_valid_duration_differs_from_the_photodiodes(booth, hz, trouble):
    Path("booth.toml").write_text(booth.booth_file(hz))
    for task in PROTOCOLS:
        write(task, "feedback = false\nshow_performance = false" if task == "reproduction" else "feedback = false")
    Path("all.py").write_text(ALL_TASKS.format(tasks=list(PROTOCOLS)))
    result = booth.run("all.py", hz=hz, **trouble)
    assert result.code == 0, result.output

    flashes = result.flashes()
    for task, (count, measure) in MEASURED.items():
        trials = saved(task)
        own, flashes = flashes.iloc[: count * len(trials)], flashes.iloc[count * len(trials) :]
        onsets, lengths, places = (own[column].to_numpy().reshape(-1, count).T for column in ("refresh", "frames", "x"))
        valid = trials["valid"].to_numpy() == 1
        for column, frames in measure(onsets, lengths).items():
            assert trials[column][valid].to_numpy() == pytest.approx(frames[valid] / hz, abs=1e-6), (task, column)
            assert column == "gap_s" or trials[column][valid].equals(trials[f"planned_{column}"][valid])
        if task in ("reproduction", "bisection"):
            assert (lengths[:, valid] == round(0.02 * hz)).all()
            assert np.allclose(places.T, np.linspace(-1, 1, count) * 60 * math.tan(math.radians(5)) * PX_PER_CM, atol=1)
            assert np.allclose(own["white"], 2 * 60 * math.tan(math.radians(1.5)) * PX_PER_CM, atol=2)
    assert flashes.empty
    trials = pd.concat(map(saved, PROTOCOLS))
    assert set(trials["valid"]) == {0, 1} if trouble else trials["valid"].any()
    assert trials["missed_refreshes"].sum() > 20 or "drop" not in trouble
    assert analyze("data", config=NO_OBSERVERS).tables["files"]["trials"].sum() == len(trials)


def test_a_retina_screen_shows_the_same_sizes(booth):
    retina = """
from psychopy.visual import Window as PsychoPyWindow
PsychoPyWindow.useRetina = property(lambda window: True, lambda window, value: None)
"""
    write("reproduction", "show_performance = false")
    flashes = booth.run("run", "reproduction.toml", "--participant", "01", "--yes", before=retina).flashes()
    assert flashes["x"].abs().median() == pytest.approx(60 * math.tan(math.radians(5)) * PX_PER_CM, abs=1)
    assert flashes["white"].median() == pytest.approx(2 * 60 * math.tan(math.radians(1.5)) * PX_PER_CM, abs=2)


def tones_in(samples):
    """Each tone's first and last sample above a thousandth of full scale."""
    loud = np.flatnonzero(np.abs(samples) > 1e-3)
    return [(part[0], part[-1]) for part in np.split(loud, np.flatnonzero(np.diff(loud) > 400) + 1)]


def pitch(samples):
    return np.abs(np.fft.rfft(samples, 4 * SAMPLE_HZ)).argmax() / 4


def test_heard_markers_have_their_pitch_length_ramps_and_gaps(booth):
    write("bisection", "[stimulus]\nmodality = 'auditory'")
    Path("bisection.toml").write_text(
        Path("bisection.toml").read_text().replace("fixation_s = 0.15", "fixation_s = 0.4")
    )
    with booth.recording() as recorded:
        result = booth.run("run", "bisection.toml", "--participant", "01", "--yes")
    assert result.code == 0, result.output
    assert result.flashes().empty
    samples, trials = recorded(), saved("bisection")
    tones = np.array(tones_in(samples)).reshape(len(trials), 3, 2)[trials["valid"] == 1]
    assert len(tones)
    assert np.diff(tones[..., 0]) / SAMPLE_HZ == pytest.approx(
        trials.query("valid == 1")[["first_s", "second_s"]].to_numpy(), abs=1e-4
    )

    seconds = np.arange(round(0.02 * SAMPLE_HZ)) / SAMPLE_HZ
    ramp = (1 - np.cos(np.pi * np.minimum(np.minimum(seconds, 0.02 - seconds) / 0.003, 1))) / 2
    ideal = 0.5 * ramp * np.sin(2 * np.pi * 520 * seconds)
    lead = tones_in(ideal)[0][0]
    for start, _ in tones.reshape(-1, 2):
        assert min(np.abs(samples[start - lead + shift :][: len(ideal)] - ideal).max() for shift in (-1, 0, 1)) < 0.005


def test_feedback_is_high_when_right_and_low_when_wrong(booth):
    write("discrimination")
    with booth.recording() as recorded:
        booth.run("run", "discrimination.toml", "--participant", "01", "--yes")
    samples, trials = recorded(), saved("discrimination")
    tones = tones_in(samples)
    assert [pitch(samples[start:end]) for start, end in tones] == pytest.approx(
        np.where(trials["correct"], 1000, 200), abs=3
    )
    assert np.median([(end - start) / SAMPLE_HZ for start, end in tones]) == pytest.approx(0.15, abs=0.001)
    assert set(trials["correct"]) == {0, 1}


def test_holds_are_read_right_after_early_stray_and_still_held_presses(booth):
    write("reproduction")
    Path("reproduction.toml").write_text(
        Path("reproduction.toml").read_text().replace("0.15", "0.5").replace("trials = 3", "trials = 8")
    )
    mischief = ["", "key space", "keydown space", "key x keydown c"]
    sent = []

    def robot(event, detail, process):
        case = mischief[len(sent) % 4]
        if event == "fixation" and case:
            booth.keys(case)
        elif event == "respond":
            seconds = 0.2 + 0.03 * len(sent)
            booth.keys("sleep 0.05 keyup space sleep 0.05" if case == "keydown space" else "key z")
            start = time.perf_counter()
            booth.keys(f"keydown --delay 0 space sleep {seconds} keyup --delay 0 space")
            sent.append((seconds, time.perf_counter() - start))
            booth.keys("keyup c")
        else:
            booth.obedient(event, detail, process)

    result = booth.run("run", "reproduction.toml", "--participant", "01", "--yes", robot=robot)
    assert result.code == 0, result.output
    held, (asked, at_most) = saved("reproduction")["reproduced_s"].to_numpy(), np.array(sent).T
    # A busy machine can delay the robot's own release, so each hold has a bound and each case's best is tight.
    assert ((held > asked - 0.02) & (held < at_most + 0.02)).all()
    assert all(np.abs(held - asked)[case::4].min() < 0.005 for case in range(4))


def test_the_anchors_are_shown_before_the_first_question(booth):
    write("categorization", "feedback = false")
    demonstrated = ["--set", "demonstration.times=1", "--set", "trials=1", "--set", "short_s=0.05"]
    result = booth.run("run", "categorization.toml", "--participant", "01", "--yes", *demonstrated)
    assert result.flashes()["frames"].tolist()[:2] == pytest.approx([5, 30], abs=4)
    assert len(result.flashes()) == 2 + len(saved("categorization"))

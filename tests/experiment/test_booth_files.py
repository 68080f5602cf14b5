"""Sessions on disk, run on a rig that needs no window."""

import json
import multiprocessing
import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stand_in import session
from support import NO_OBSERVERS

from timeprior.analysis import analyze, read_trials
from timeprior.config import UserError, load_booth
from timeprior.experiment import init, roster, run, status, trial_file, void

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def test_the_methods_tell_each_booth_and_exclusion(rig):
    near = load_booth().model_copy(update={"distance_cm": 50.0})
    for participant, booth in (("1", None), ("2", None), ("3", near), ("4", near)):
        session(participant, "categorization", booth=booth)
    report = analyze("data", config=NO_OBSERVERS | {"exclude": [{"participant": "4", "reason": "fire alarm"}]})
    methods = " ".join(sentence for section in report.sections for sentence in section.methods)
    assert re.search(r"2 sessions ran .* 100 Hz .* from 60 cm\. 1 session ran .* from 50 cm\.", methods)
    assert "From the data of 4 participants we excluded 1 participant (fire alarm)" in methods


def die_at(point, protocol, folder):
    """SIGKILL before the nth line of the code that touches files, or halfway through writing a row."""
    append, lines = trial_file.TrialWriter._append, iter(range(point, -1, -1))

    def tick():
        if next(lines) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def torn(writer, cells):
        line, size = trial_file.as_csv([cells]), writer._path.stat().st_size
        writer._file.write(line[: point % len(line)])
        for _ in range(5):
            tick()
        writer._file.truncate(size)
        append(writer, cells)
        with Path(f"{folder}.log").open("ab") as log:
            log.write(line)

    def trace(frame, event, _):
        if frame.f_code.co_name in ("write_whole", "_sit", "run_session"):
            tick()
            return trace
        return None

    trial_file.TrialWriter._append = torn
    sys.settrace(trace)
    session("07", protocol, data=folder)


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("protocol", ["discrimination", "reproduction-visual", "bisection-visual", "categorization"])
def test_sessions_killed_at_seeded_points_resume_to_the_unbroken_session(rig, protocol):
    unbroken = pd.read_csv(session("07", protocol, data="whole")).drop(columns="segment")
    for point in np.random.default_rng(len(protocol)).choice(16 * len(unbroken) + 30, 25, replace=False):
        folder = f"killed{point}"
        child = multiprocessing.get_context("fork").Process(target=die_at, args=(point, protocol, folder))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        finished = Path(f"{folder}.log").read_bytes() if Path(f"{folder}.log").exists() else b""
        if not (Path(folder).exists() and any(line.finished for line in status(folder))):
            session("07", protocol, data=folder, resume=None)
        (path,) = Path(folder).glob("*.csv")
        assert path.read_bytes().startswith(finished)
        pd.testing.assert_frame_equal(pd.read_csv(path).drop(columns="segment"), unbroken)
        assert status(folder)[0].finished == [1]


def fill_the_disk():
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
    with pytest.raises(UserError, match=r"Could not write.*--resume"):
        session("07", "discrimination", "trials=120")


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_full_disk_keeps_the_finished_trials(rig):
    child = multiprocessing.get_context("fork").Process(target=fill_the_disk)
    child.start()
    child.join()
    assert child.exitcode == 0
    (path,) = Path("data").glob("*.csv")
    whole, cut = trial_file.split_cut_line(path.read_bytes())
    assert cut
    assert read_trials("data").files["left_out"].tolist() == ["1 half written"]
    session("07", "discrimination", resume=True)
    assert path.read_bytes().startswith(whole)
    assert json.loads(path.with_suffix(".json").read_text("utf-8"))["segments"][1]["cut_line"] == cut.decode()
    trials = read_trials("data").trials
    assert trials["earlier"][trials["segment"] == "2"].iloc[0] == 0
    assert status()[0].finished == [1]


def test_sessions_follow_in_turn_and_a_finished_design_is_refused(rig):
    assert [session().name[-19:] for _ in range(2)] == ["session-01_data.csv", "session-02_data.csv"]
    with pytest.raises(UserError, match="has finished bisection-visual"):
        session()
    with pytest.raises(UserError, match="no unfinished session"):
        session("08", resume=True)


def test_an_unfinished_session_needs_resume_at_the_same_rate(rig):
    rig.left = 3
    session()
    rig.left = 99
    with pytest.raises(UserError, match="stopped after 3 trials"):
        session()
    rig.hz = 60
    with pytest.raises(UserError, match="began at 100 Hz"):
        session(resume=True)


def test_an_edited_file_is_not_resumed(rig):
    rig.left = 5
    path = session()
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:2] + lines[3:]))
    with pytest.raises(UserError, match="Trial 2 does not follow"):
        session(resume=True)


def test_no_file_is_overwritten(rig):
    path = session("ab")
    with pytest.raises(UserError, match="differs only in case from ab"):
        session("AB")
    with roster.reserved(Path("data"), "Cd"), pytest.raises(UserError, match="running now"):
        session("cd")
    content = path.read_bytes()
    path.with_suffix(".json").unlink()
    with pytest.raises(UserError, match="is in the way"):
        session("ab")
    assert path.read_bytes() == content
    with pytest.raises(UserError, match="ID cannot be"):
        session("../07")


def test_a_void_session_is_kept_rerun_and_not_analysed(rig):
    first = session(group="drummers")
    content = first.read_bytes()
    void("bisection-visual", "07", 1, "fire alarm")
    second = session(group="drummers")
    assert first.read_bytes() == content
    assert "session-01_attempt-2" in second.name
    reading = read_trials("data")
    assert "void: fire alarm" in reading.files["left_out"].tolist()
    assert len(reading.trials) == len(pd.read_csv(second))
    assert status()[0][-3:] == ([1], [], [1])
    assert set(pd.read_csv(session())["group"]) == {"drummers"}


def test_the_confirmation_names_a_changed_protocol_and_a_similar_id(rig):
    session("07")
    run("bisection-visual", "7", overrides=["trials=12", "total_s=1.2"])
    confirmation = next(text for text in rig.screens if text.startswith("NEW participant 7, session 1 of 2"))
    assert "protocol has CHANGED since the last session: total_s (1.0 to 1.2)" in confirmation
    assert "7 is not the same person as 07" in confirmation


def test_the_sound_device_is_shown_and_recorded_and_a_change_is_named(rig):
    for participant, rig.sound_device in (("1", "Headphones"), ("2", "Headphones"), ("3", "Speakers")):
        path = session(participant, "categorization", confirm=True)
    first, second, third = (text for text in rig.screens if text.startswith("NEW"))
    assert "Sound goes to Headphones." in first
    assert "Sound goes to Headphones." in second
    assert "sound device has CHANGED since the last session, from Headphones to Speakers." in third
    assert json.loads(path.with_suffix(".json").read_text("utf-8"))["segments"][0]["sound_device"] == "Speakers"


def test_starting_elsewhere_does_not_restart_anyone(rig, tmp_path, monkeypatch):
    init("lab")
    first = session("07", "lab/protocols/bisection-visual.toml")
    monkeypatch.chdir("lab/protocols")
    second = session("07", "bisection-visual")
    assert first.parent == second.parent == (tmp_path / "lab/data").resolve()
    assert "session-02" in second.name


def test_files_give_away_no_user_machine_or_path(rig, tmp_path):
    import getpass
    import platform

    path = session()
    text = (
        path.read_text() + path.with_suffix(".json").read_text("utf-8") + Path("dataset_description.json").read_text()
    )
    assert not [private for private in (tmp_path.name, f'"{getpass.getuser()}"', platform.node()) if private in text]

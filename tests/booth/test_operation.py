"""The booth as a student meets it: screens, refusals, interruptions and the check."""

import signal
from pathlib import Path

import pandas as pd
import pytest

from timeprior.experiment import init, status

BRIEF = ["trials=4", "practice_trials=0", "fixation_s=0.3", "gap_s=0.1", "standards_s=[0.1]"]
RUN = ["run", "discrimination", "--participant", "07", *(part for each in BRIEF for part in ("--set", each))]
NO_SOUND = {"PULSE_SERVER": "unix:absent"}


def saved():
    return pd.concat(pd.read_csv(path, dtype={"participant": str}) for path in sorted(Path().rglob("*_data.csv")))


def test_the_script_asks_for_the_id_and_offers_the_next_session(booth):
    init("lab")
    Path("lab/booth.toml").write_text(booth.booth_file())
    Path("booth.toml").unlink()
    Path("lab/protocols/discrimination.toml").write_text("\n".join(['task = "discrimination"', "sessions = 3", *BRIEF]))

    def robot(event, detail, process):
        if event == "ask":
            booth.keys("key --delay 0 A b x BackSpace 7 Return")
        elif event == "screen" and "session 3 of 3" in detail["text"]:
            booth.keys("key Escape")
        else:
            booth.obedient(event, detail, process)

    result = booth.run("lab/run_discrimination.py", robot=robot)
    assert result.code == 0, result.output
    assert result.screens[0].startswith("NEW participant Ab7, session 1 of 3")
    assert "C if it was SHORTER" in result.screens[1]
    assert all(
        words in result.screens[3]
        for words in ("Correct", "Threshold", "Exclusion rule", "missed refreshes", "_data.csv")
    )
    assert result.screens[4].startswith("RETURNING participant Ab7, session 2 of 3")
    (progress,) = status("lab/data")
    assert (progress.participant, progress.finished, progress.unfinished) == ("Ab7", [1, 2], [])


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({}, {"hz": 0}, "no retrace"),
        ({}, {"hz": 60}, "runs at (60.0|59.9).* refresh_hz is 100"),
        ({"size_px": [1024, 768]}, {}, r"has \[800, 600\] pixels"),
        ({"screen": 1}, {}, "asks for screen 1"),
        ({"distance_cm": 300}, {}, "does not fit"),
        ({"audio_device": "Nonesuch"}, {}, "no sound device named 'Nonesuch'"),
        ({}, {"env": NO_SOUND}, "sound device"),
        ({}, {"before": "sys.modules['psychtoolbox'] = None"}, "cannot report releases"),
    ],
)
def test_a_booth_that_would_spoil_data_is_refused(booth, settings, options, cause):
    Path("booth.toml").write_text(booth.booth_file(**settings))
    result = booth.run(*RUN, "--yes", **options)
    assert result.code == 1
    assert pd.Series([result.output]).str.count(cause)[0], result.output
    assert "Traceback" not in result.output
    assert not list(Path().rglob("subject-*"))


@pytest.mark.parametrize(("hz", "used"), [(0, 60), (75, 75)])
def test_a_rehearsal_runs_anywhere_and_uses_up_no_session(booth, hz, used):
    result = booth.run(*RUN, "--yes", "--windowed", hz=hz, env=NO_SOUND)
    assert result.code == 0, result.output
    trials = saved()
    assert set(trials["source"]) == {"rehearsal"}
    assert trials["planned_first_s"].iloc[0] == pytest.approx(int(0.1 * used + 0.5) / used, abs=1e-6)
    assert [line.source for line in status()] == ["rehearsal"]


def test_escape_pauses_then_quits_and_wrong_keys_and_silence_are_no_answer(booth):
    script = {
        "fixation": iter(["key Escape"]),
        "respond": iter(["key x space", "key Escape", "key m", "key Escape"]),
        "Paused": iter(["key space", "key space", "key Escape"]),
    }

    def robot(event, detail, process):
        name = "Paused" if event == "screen" and detail["text"].startswith("Paused") else event
        if keys := next(script.get(name, iter(())), None):
            booth.keys(keys)
        else:
            booth.obedient(event, detail, process)

    result = booth.run(*RUN, "--yes", "--set", "timeout_s=0.6", "--set", "fixation_s=0.6", robot=robot)
    assert result.code == 0, result.output
    assert "STOPPED" in result.output
    trials = saved()
    assert trials["response"].fillna("").tolist() == ["", "", "longer", ""]
    assert trials["valid"].iloc[[1, 3]].tolist() == [0, 0]
    assert len(result.flashes()) == 8  # the trial that Escape cut short in fixation showed nothing


def test_a_session_killed_in_the_real_window_loses_nothing(booth):
    answered = 0
    for sitting, kill in enumerate([signal.SIGKILL, signal.SIGTERM, signal.SIGINT, None]):
        trials_begun = []

        def robot(event, detail, process, kill=kill, trials_begun=trials_begun):
            trials_begun += [event] * (event == "fixation")
            if kill and len(trials_begun) == 2:
                process.send_signal(kill)
            else:
                booth.obedient(event, detail, process)

        result = booth.run(*RUN, "--yes", *["--resume"] * bool(sitting), robot=robot)
        assert "Traceback" not in result.output
        assert ("history was interrupted" in result.output) == bool(sitting)
        answered += len(trials_begun) - bool(kill)
        assert len(saved()) == answered
    trials = saved()
    assert trials["trial"].tolist() == list(range(1, answered + 1))
    assert trials["segment"].tolist()[:4] == [1, 2, 3, 4]
    assert status()[0].finished == [1]


def test_check_fails_a_booth_that_drops_frames(booth):
    result = booth.run("check", "--yes", "--out", "check", drop=20, env=NO_SOUND)
    assert result.code == 1
    assert "FAIL: missed refreshes" in result.output
    assert "FAIL: sound" in result.output
    assert "Close other programs" in result.output
    assert "not checked: keyboard" in result.output


def test_the_flash_loop_runs_until_escape(booth):
    def robot(event, detail, process):
        booth.keys("sleep 2.5 key Escape")

    with booth.recording() as recorded:
        result = booth.run("check", "--loop", robot=robot)
    assert result.code == 0, result.output
    assert result.flashes()["frames"].median() == 5
    assert abs(recorded()).max() == pytest.approx(0.5, abs=0.02)

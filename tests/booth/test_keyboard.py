"""Whose keys answer a trial, which keys they are, and how the check tries them."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest

BRIEF = ["practice_trials=0", "feedback=false", "sessions=1", "max_repeats=9"]
COMPARE = ["discrimination", "trials=2", "fixation_s=0.6", "gap_s=0.1", "standards_s=[0.1]"]
# X's codes for keys by their place, whatever they bear.
RIGHT_OF_L, RIGHT_OF_N, TOP_ROW_FIRST = 47, 58, 10
# Tells the robot of every text that is drawn, once it is up.
TEXTS = """
from timeprior.experiment.psychopy_rig.display import Window
announce(Window, "text", "text", lambda text, **place: text)
"""


def run(booth, protocol, *overrides, **options):
    settings = [part for each in (*BRIEF, *overrides) for part in ("--set", each)]
    return booth.run("run", protocol, "--participant", "01", "--yes", *settings, **options)


def saved():
    return pd.read_csv(next(Path("data").glob("*.csv")))


@pytest.fixture
def layout(booth):
    def change(name):
        booth.keys("key Shift_L")  # X takes a keyboard's own layout when it is first used
        subprocess.run(["setxkbmap", name], env=booth.env, check=True)

    yield change
    change("us")


@pytest.fixture
def other_program(booth):
    """Gives a function that hands it the focus, and one that hands the focus back."""
    from Xlib import X, display

    server = display.Display(booth.env["DISPLAY"])
    window, before = server.screen().root.create_window(0, 0, 10, 10, 0, X.CopyFromParent), []
    window.map()

    def focus(target):
        before.append(server.get_input_focus().focus)
        server.set_input_focus(target, X.RevertToPointerRoot, X.CurrentTime)
        server.sync()

    yield lambda: focus(window), lambda: focus(before[-1])
    server.close()


@pytest.mark.parametrize("moment", ["fixation", "respond"])
def test_typing_in_another_program_answers_nothing_and_pauses(booth, other_program, moment):
    leave, come_back = other_program
    waiting = [moment]

    def robot(event, detail, process):
        if event in waiting:
            waiting.clear()
            leave()
            booth.keys("sleep 0.1" + " key m space sleep 0.15" * 8 + " key Escape Escape sleep 0.1")
            come_back()
            booth.keys("sleep 0.3 key space")
        else:
            booth.obedient(event, detail, process)

    result = run(booth, *COMPARE, "fixation_s=1" if moment == "fixation" else "fixation_s=0.2", robot=robot)
    assert "Finished: 2 of 2" in result.output
    assert any(text.startswith("Paused") for text in result.screens)
    trials = saved()
    assert set(trials["response"].dropna()) == {"shorter"}
    if moment == "respond":
        assert (trials["valid"][0], trials["response"].isna()[0]) == (0, True)


def test_a_tap_with_one_time_stamp_does_not_lengthen_the_hold(booth):
    # Windows can give a press and its release one stamp. Here the first tap after the instructions gets one.
    one_stamp = """
from psychopy.hardware.keyboard import _KeyBuffer
from psychtoolbox import GetSecs
flush, tap = _KeyBuffer._flushEvts, __import__("pathlib").Path("tap")
def flush_with_a_tap(buffer):
    flush(buffer)
    if tap.exists():
        tap.unlink()
        now = GetSecs()
        buffer._evts.extend({"keycode": 66, "down": down, "time": now} for down in (True, False))
_KeyBuffer._flushEvts = flush_with_a_tap
"""

    def robot(event, detail, process):
        if event == "respond":
            Path("tap").touch()
            booth.keys("sleep 1 keydown space sleep 0.5 keyup space")
        else:
            booth.obedient(event, detail, process)

    ranges = "ranges=[{name = 'one', durations_s = [0.2]}]"
    run(booth, "reproduction-visual", "trials=1", "fixation_s=0.2", ranges, robot=robot, before=one_stamp)
    assert saved()["reproduced_s"][0] == pytest.approx(0.5, abs=0.2)


def test_a_response_key_is_the_one_that_bears_its_name(booth, layout):
    layout("fr")
    # On AZERTY, M lies right of L, the comma where M does in the US, and 1 needs Shift.
    presses = iter(
        [f"key {RIGHT_OF_N} sleep 0.1 key {TOP_ROW_FIRST}", f"key {RIGHT_OF_L} sleep 0.1 key {TOP_ROW_FIRST}"]
    )

    def robot(event, detail, process):
        if event == "respond":
            booth.keys(next(presses, f"key {TOP_ROW_FIRST}"))
        else:
            booth.obedient(event, detail, process)

    run(booth, *COMPARE, "fixation_s=0.2", "keys.shorter='1'", robot=robot)
    assert saved()["response"].tolist()[:2] == ["shorter", "longer"]


def test_a_key_that_the_layout_lacks_is_refused_before_the_session(booth, layout):
    layout("de")
    result = run(booth, *COMPARE, "keys.longer=slash", timeout_s=20)
    assert "no key of its own for slash" in result.output
    assert not list(Path().rglob("subject-*"))


@pytest.mark.parametrize(("keys", "verdict"), [("f j Left space Return", "pass"), ("f j space Return", "FAIL")])
def test_check_tries_the_protocols_keys_and_asks_for_a_ruler(booth, keys, verdict):
    Path("protocols").mkdir()
    Path("protocols/own.toml").write_text(
        "task = 'discrimination'\nkeys = {shorter = 'f', longer = 'j'}\n"
        "conditions.a = {}\nconditions.b.keys.shorter = 'left'"
    )
    prompts = []

    def robot(event, detail, process):
        if event == "text" and not prompts:
            prompts.append(detail)
            booth.keys(f"key {keys}")
        elif event == "square":
            booth.keys("sleep 0.2 keydown space sleep 0.3 keyup space")

    hurried = "import timeprior.experiment.attended_checks as checks; checks.WAIT_S = 3"
    result = booth.run("check", "--out", "check", robot=robot, before=TEXTS + hurried)
    assert "F, J, LEFT, SPACE, RETURN" in prompts[0]
    checks = pd.read_csv("check/tables/booth_check.csv").set_index("check")["result"]
    assert checks["keyboard"] == verdict
    assert ("LEFT did not arrive" in result.output) == (verdict == "FAIL")
    assert set(checks[["retrace", "screen size", "key hold", "stimulus size"]]) == {"pass"}, result.output
    assert result.light["white"].iloc[-1] == pytest.approx(10 * 800 / 36.5, abs=1)
    assert Path("check/figures/flips.svg").exists()

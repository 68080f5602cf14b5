"""Windows reports every program's keys, and gives one time stamp to all that it finds at once."""

import time

import pytest
from windows_booth import saved, session

# Notepad covers only the top left of the booth's window.
CLICK_NOTEPAD = "search --onlyvisible --name Notepad windowraise mousemove 100 100 sleep 0.1 click 1"
CLICK_BOOTH = "mousemove 750 550 sleep 0.1 click 1"
# Tells the robot when the screen says that another program has the keyboard.
NOTICE = """
from timeprior.experiment.psychopy_rig.display import Window
write = Window.text

def text(window, words, **place):
    if "another program" in words:
        tell("notice")
    return write(window, words, **place)

Window.text = text
"""


def test_typing_in_another_program_answers_no_trial_and_pauses_the_session(booth):
    events = []

    def robot(event, detail, process):
        events.append(detail["text"].split()[0] if event == "screen" else event)
        if event == "respond" and events.count("respond") == 1:
            booth.keys(f"{CLICK_NOTEPAD} sleep 0.5" + " key m space sleep 0.2" * 5 + " key Escape Escape")
        elif event == "notice":
            booth.keys(CLICK_BOOTH + " sleep 0.5 key space" * 3)
        else:
            booth.obedient(event, detail, process)

    with booth.start([booth.windows, "notepad"]) as notepad:
        try:
            booth.keys("search --sync --onlyvisible --name Notepad")
            result = booth.run(*session("discrimination"), "--yes", robot=robot, before=NOTICE, timeout_s=60)
        finally:
            notepad.kill()
    trials = saved("discrimination")
    assert set(trials["response"].dropna()) == {"shorter"}
    assert (trials["valid"][0], trials["response"].isna()[0]) == (0, True)
    assert events[events.index("respond") :][:4] == ["respond", "Paused.", "notice", "fixation"]
    assert "Finished: 3 of 3" in result.output


def test_a_tap_does_not_lengthen_the_hold_after_it(booth):
    longest_s = []

    def robot(event, detail, process):
        if event == "respond":
            booth.keys("sleep 0.1 key --delay 0 space sleep 1")
            start = time.perf_counter()
            booth.keys("keydown space sleep 0.5 keyup space")
            longest_s.append(time.perf_counter() - start)
        else:
            booth.obedient(event, detail, process)

    result = booth.run(*session("reproduction"), "--yes", robot=robot)
    assert result.code == 0, result.output
    held = saved("reproduction")["reproduced_s"]
    assert held.max() == pytest.approx(max(longest_s), abs=0.4)

"""Dropouts, which Windows does not count, and the choice of a sound device."""

import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from windows_booth import onsets_s, saved, session

# Tells the robot when each sound has begun.
SOUNDING = """
from threading import Thread
from psychtoolbox.audio import Slave, Stream

def wait_for_start(voice):
    while voice.status["State"] == 1:
        time.sleep(0.001)
    tell("sounding")

def start(voice, **when):
    Stream.start(voice, **when)
    Thread(target=wait_for_start, args=[voice]).start()

Slave.start = start
"""
OPEN_EACH = """
import sys
from timeprior.config import UserError
from timeprior.experiment.psychopy_rig.speaker import Speaker

for name in sys.argv[1:]:
    try:
        speaker = Speaker(name or None)
    except UserError as error:
        print(error)
    else:
        print(speaker.name)
        speaker.close()
"""


def stall(process):
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    process.send_signal(signal.SIGCONT)


def test_a_dropout_spoils_its_trial_and_no_later_one(booth):
    stalled = []

    def robot(event, detail, process):
        if event == "sounding" and not stalled:
            stalled.append(event)
            time.sleep(0.2)
            stall(process)
        else:
            booth.obedient(event, detail, process)

    arguments = session("reproduction", "trials=2", "ranges=[{name = 'one', durations_s = [1.0]}]")
    with booth.recording() as recorded:
        result = booth.run(*arguments, "--yes", robot=robot, before=SOUNDING)
    assert result.code == 0, result.output
    assert np.diff(onsets_s(recorded()))[0] > 1.1
    valid = saved("reproduction")["valid"]
    assert valid[0] == 0
    assert valid.any()


def test_dropouts_fail_the_check(booth):
    def robot(event, detail, process):
        if event == "sounding":
            stall(process)

    result = booth.run("check", "--yes", robot=robot, before=SOUNDING)
    assert result.code == 1
    assert re.search("FAIL: sound.* [0-4] of 5 tones whole", result.output), result.output


def test_a_devices_name_must_tell_it_from_the_others(booth):
    # Wine's devices are "PulseAudio", which is the default, and the sinks: "Null Output" and now this one.
    sink = ["module-null-sink", "sink_name=second", "sink_properties=device.description=Null"]
    server = f"--server={booth.env['PULSE_SERVER']}"
    subprocess.run(["pactl", server, "load-module", *sink], check=True, capture_output=True)
    Path("open.py").write_text(OPEN_EACH)
    result = booth.command("python", "open.py", "nul", "null", "output", "")
    several, *names = result.output.splitlines()
    assert several.startswith("Several sound devices match 'nul'"), result.output
    assert sorted(re.findall('"(.*?)"', several)) == ["Null", "Null Output"]
    assert names == ["Null", "Null Output", "PulseAudio"]

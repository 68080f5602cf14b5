"""What a participant is told and shown before the trials."""

from itertools import pairwise
from pathlib import Path

import pytest
from support import ROOT, study
from windowless import methods, sit

from timeprior.experiment.trial import Screen, Timeline, Trial

FILLED, EMPTY, HEARD = "stimulus.filled=true", "stimulus.filled=false", "stimulus.modality=auditory"
LOW_IS_RIGHT = "feedback_tones.correct_hz=100"
OLD_FILES = ROOT / "tests/format_1/study/protocols"


def instructions(protocol, *overrides):
    return sit(protocol, "01", *overrides, stop=0, data="data").texts[0]


@pytest.mark.parametrize(
    ("preset", "settings", "said", "unsaid"),
    [
        ("reproduction-visual", [FILLED], "for which a disc is shown", "brief"),
        ("reproduction-auditory", [FILLED], "for which a tone sounds", "brief"),
        ("reproduction-auditory", [], "between two brief tones", "high"),
        ("reproduction-visual", ["feedback=true"], "a high tone means that you were close", "practice"),
        ("reproduction-visual", [], "hold the space bar down", "SPACE"),
        ("reproduction-visual", ["keys.hold=num_1"], "hold 1 on the number pad down", "NUM"),
        ("discrimination", [EMPTY], "between two brief flashes", "disc is shown"),
        ("discrimination", [], "a high tone means that you were right", "seconds"),
        ("discrimination", ["timeout_s=1.5", "feedback=false"], "You have 1.5 seconds", "tone"),
        ("discrimination", ["keys.shorter=left"], "the left arrow if it was SHORTER", "LEFT"),
        ("discrimination", ["display.fixation_rgb=[128,128,128]"], "two durations", "dot"),
        ("bisection-auditory", ["practice_trials=2"], "first trials are practice", "flashes"),
        ("categorization", ["feedback=false"], "C for SHORT", "tone"),
        ("categorization", ["practice_trials=0"], "C for SHORT", "tone"),
        ("categorization", [LOW_IS_RIGHT], "a low tone means that you were right", "high tone"),
    ],
)
def test_default_instructions_fit_the_settings(preset, settings, said, unsaid):
    text = instructions(preset, *settings)
    assert unsaid not in text
    assert said in text


def test_each_condition_has_the_instructions_that_fit_it():
    conditions = ["conditions.a.stimulus.filled=true", "conditions.b.stimulus.filled=false"]
    texts = sit("reproduction-visual", "01", "trials=1", *conditions).texts
    assert ["brief" in text for text in texts if "hold" in text] == [False, True]


@pytest.mark.parametrize(
    ("name", "settings", "untrue"),
    [
        ("reproduction-visual", [FILLED], "Two brief signals"),
        ("reproduction-visual", [EMPTY, "conditions.a.stimulus.filled=true"], "Two brief signals"),
        ("categorization", ["feedback=false"], "A high tone"),
        ("categorization", ["practice_trials=0"], "A high tone"),
        ("categorization", [LOW_IS_RIGHT], "A high tone"),
        ("categorization", [HEARD], "the tones stop"),
    ],
)
def test_an_unedited_text_in_an_older_studys_file_stays_only_while_it_is_true(name, settings, untrue):
    Path("old.toml").write_bytes((OLD_FILES / f"{name}.toml").read_bytes().replace(b"\n", b"\r\n"))
    assert untrue in instructions("old.toml", EMPTY)
    assert untrue not in instructions("old.toml", *settings)


def test_a_labs_own_text_gets_nothing_but_its_keys():
    own = 'instructions="Halten Sie {hold} gedrückt."'
    assert instructions("reproduction-visual", own, FILLED, "feedback=true") == "Halten Sie SPACE gedrückt."
    assert instructions("reproduction-visual", own, "keys.hold=down") == "Halten Sie ↓ gedrückt."
    named = "text.key_names.space=die Leertaste"
    assert instructions("reproduction-visual", own, named) == "Halten Sie die Leertaste gedrückt."


def test_all_that_a_participant_reads_can_be_translated():
    texts = ["text.after_practice", "text.rest", "text.finished", "instructions"]
    texts += ["demonstration.short", "demonstration.long", "demonstration.after"]
    sitting = sit("categorization", "01", "trials=2", "rest_every=1", *(f"{key}='{key} {{long}}'" for key in texts))
    assert {text.split()[0] for text in sitting.texts} == set(texts)
    assert "demonstration.after M" in sitting.texts


def seconds_of(timeline):
    if timeline.tones:
        return timeline.tones[0].length / 48_000
    lit = [index for index, phase in enumerate(timeline.phases) if phase.lit]
    spanned = timeline.phases[lit[0] : lit[-1]] or [timeline.phases[lit[0]]]  # from marker to marker, or filled
    return sum(phase.frames for phase in spanned) / 100


def demonstrated(met):
    """The label and the seconds of each duration that was presented before the first trial."""
    shown = []
    for before, step in pairwise(met):
        if isinstance(step, Trial):
            break
        if isinstance(step, Timeline):
            (label,) = [word for word in ("SHORT", "LONG") if word in before.text]
            shown.append((label, seconds_of(step)))
    return shown


@pytest.mark.parametrize("settings", [[], [EMPTY], [HEARD]])
def test_the_anchors_are_demonstrated_before_any_question(settings):
    sitting = sit("categorization", "01", "trials=7", *settings)
    assert demonstrated(sitting.met) == [("SHORT", 0.4), ("LONG", 1.6)] * 3
    assert len(sitting.path.read_text("utf-8").splitlines()) == 1 + 10 + 7
    assert any("You will not be told whether you were right" in text for text in sitting.texts)


def test_each_block_and_each_resumed_sitting_demonstrates_its_own_anchors():
    settings = ["trials=7", "practice_trials=2", "demonstration.times=1", "conditions.a={}", "conditions.b.long_s=2.0"]
    sit("categorization", "01", *settings, stop=4)
    resumed = sit("categorization", "01", *settings, resume=True)
    assert demonstrated(resumed.met) == [("SHORT", 0.4), ("LONG", 1.6)]
    assert "practice" not in resumed.texts[0]
    rest = next(at for at, step in enumerate(resumed.met) if isinstance(step, Screen) and "Take a rest" in step.text)
    assert demonstrated(resumed.met[rest:]) == [("SHORT", 0.4), ("LONG", 2.0)]
    assert "Anchors of 0.4 and 2 s were first demonstrated once each" in methods()


def test_the_demonstration_leaves_a_pilots_trials_alone():
    assert study("categorization", 1).equals(study("categorization", 1, **{"demonstration.times": 0}))


def test_the_methods_claim_no_training_or_feedback_without_practice():
    sit("categorization", "01", "trials=14", "practice_trials=0")
    told = methods()
    assert "After training" not in told
    assert "There was no feedback" in told

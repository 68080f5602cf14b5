import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timeprior.config import UserError, load_booth
from timeprior.experiment import init, load_protocol
from timeprior.experiment.protocols import PRESETS, conditions, require_fit


def test_the_discrimination_preset_is_the_papers():
    protocol = load_protocol("discrimination")
    assert (protocol.practice_trials, protocol.trials, protocol.standards_s) == (4, 200, [0.3, 0.6, 1.2, 2.4])
    assert (protocol.fixation_s, protocol.gap_s, protocol.stimulus.diameter_deg) == ([2, 2], 1, 6.69)
    tones = protocol.feedback_tones
    assert (tones.correct_hz, tones.incorrect_hz, tones.duration_s) == (1000, 200, 0.15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trails = 80", "mine.toml: unknown key 'trails'. Did you mean 'trials'"),
        ("[staircase]\nstpe = 1", "mine.toml: unknown key 'staircase.stpe'.*Allowed: start, step"),
        ("trials = 0", "mine.toml: trials cannot be 0: it should be greater than or equal to 1"),
        ("gap_s = 1000", "gap_s cannot be 1000: it should be less than or equal to 60"),
        ("[keys]\nlonger = 'c'", "each response needs a key of its own"),
        ("[stimulus]\nmodality = 'smell'", "'visual' or 'auditory'"),
        ("[conditions.a]\ngap = 1", r"mine.toml, in \[conditions.a\]: unknown key 'gap'"),
        ("[conditions.a]\nsessions = 2", "sessions cannot differ"),
        ("trials = ", "mine.toml is not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_what_is_allowed(text, message):
    Path("mine.toml").write_text(f'task = "discrimination"\n{text}')
    with pytest.raises(UserError, match=message):
        load_protocol("mine.toml")


def test_a_missing_task_is_blamed_on_the_file():
    Path("mine.toml").write_text("trials = 8")
    with pytest.raises(UserError, match=r"^mine\.toml: the key 'task' is required"):
        load_protocol("mine.toml", ["trials=9"])


def test_a_booth_file_is_not_filled_in_with_defaults():
    Path("booth.toml").write_text("refresh_hz = 60\nsize_px = [800, 600]\ndistance_cm = 57")
    with pytest.raises(UserError, match="'width_cm' is required"):
        load_booth("booth.toml")


def test_a_condition_changes_only_its_own_keys():
    Path("mine.toml").write_text(
        '\ufefftask = "discrimination"\r\ngap_s = 0.5\r\n[conditions.a]\r\n[conditions.b]\r\nstaircase.step = 0.1',
        "utf-8",
    )
    a, b = conditions(load_protocol("mine.toml")).values()
    assert (a.gap_s, b.gap_s, a.staircase.step, b.staircase.step, b.staircase.start) == (0.5, 0.5, 0.05, 0.1, 0.6)


def test_a_new_study_holds_the_presets_and_is_never_overwritten():
    init("lab")
    assert all(load_protocol(f"lab/protocols/{name}.toml") == load_protocol(name) for name in PRESETS)
    assert load_booth("lab/booth.toml") == load_booth()
    with pytest.raises(UserError, match="exists already"):
        init("lab")


def test_a_duration_too_brief_for_the_screen_is_refused():
    with pytest.raises(UserError, match=r"standards_s cannot be 0\.01 s: at 100 Hz"):
        require_fit(load_protocol("discrimination", ["standards_s=[0.01]"]), load_booth())


def keys_of(table, prefix=""):
    for key, value in table.items():
        yield prefix + key
        yield from keys_of(value, f"{prefix}{key}.") if isinstance(value, dict) else ()


VALUES = st.recursive(
    st.integers(-2, 300) | st.floats(-1, 70) | st.booleans() | st.text("ac {}\\", max_size=3),
    lambda inner: st.lists(inner, max_size=3),
)


@pytest.mark.parametrize("preset", PRESETS)
@given(data=st.data())
def test_any_value_for_any_key_gives_a_protocol_that_can_run_or_a_message(preset, data):
    key, value = (data.draw(st.sampled_from(list(keys_of(load_protocol(preset).model_dump())))), data.draw(VALUES))
    try:
        protocol = load_protocol(preset, [f"{key}={json.dumps(value)}"])
        require_fit(protocol, load_booth())
    except UserError as error:
        assert (
            key.split(".")[-1] in str(error)
            or "does not fit" in str(error)
            or "at least" in str(error)
            or "should" in str(error)
        )
    else:
        assert load_protocol(protocol) == protocol

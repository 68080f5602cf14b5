"""Orders of conditions and response keys, as participants get them and as the methods tell them."""

import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from windowless import methods, sit

from timeprior.analysis.planning.study import simulate
from timeprior.config import UserError, load_booth
from timeprior.experiment import load_protocol, void
from timeprior.experiment.protocols import conditions
from timeprior.experiment.schedule import Schedule
from timeprior.experiment.simulated import draw_people
from timeprior.experiment.trial import Rates
from timeprior.models import Population, find_observer

SWAP = "counterbalance_keys=true"


def protocol(names="AB", name="own", settings=""):
    tables = "".join(f"[conditions.{each}]\n" for each in names)
    brief = "sessions = 2\ntrials = 4\npractice_trials = 0"
    Path(f"{name}.toml").write_text(f'task = "discrimination"\n{brief}\n{settings}\n{tables}', "utf-8")
    return f"{name}.toml"


def column(sitting, name):
    return list(dict.fromkeys(row[name] for row in csv.DictReader(sitting.path.read_text("utf-8").splitlines())))


def order(sitting):
    return "".join(column(sitting, "condition"))


def key_for_shorter(sitting):
    (key,) = {key for trial in sitting.trials for key, response in trial.keys.items() if response == "shorter"}
    return key


def test_alternating_enrolment_gives_each_group_both_orders():
    groups = ["control", "patient", "Control", "patient"]
    orders = [order(sit(protocol(), f"p{index}", group=group)) for index, group in enumerate(groups)]
    assert orders == ["AB", "AB", "BA", "BA"]
    assert (
        "followed a Williams square within each group. Of those analysed: in the group control, 1 had A then B and "
        "1 had B then A; in the group patient, 1 had A then B and 1 had B then A."
    ) in methods()


def test_a_void_participants_place_is_given_out_again():
    assert [order(sit(protocol(), name)) for name in "ab"] == ["AB", "BA"]
    void("own.toml", "b", 1, "fell asleep")
    assert order(sit("own.toml", "c")) == "BA"
    assert order(sit("own.toml", "b")) == "AB"


def test_the_place_of_someone_who_never_did_a_trial_is_given_out_again():
    assert order(sit(protocol(), "a")) == "AB"
    sit("own.toml", "b", stop=0)
    assert [order(sit("own.toml", name)) for name in "cb"] == ["BA", "AB"]


def test_a_place_is_kept_over_sessions_and_when_a_session_is_run_again():
    for name in "ab":
        sit(protocol(), name)
    for name in "ab":
        void("own.toml", name, 1, "fire alarm")
    assert [order(sit("own.toml", name)) for name in "bab"] == ["BA", "AB", "AB"]


def test_a_study_that_was_placed_without_regard_to_group_is_evened_out():
    for index in range(4):
        path = sit(protocol(), f"old{index}", group=["control", "patient"][index % 2]).path.with_suffix(".json")
        record = json.loads(path.read_text("utf-8")) | {"place": index, "placed_within_group": False}
        path.write_text(json.dumps(record), "utf-8")
    assert [order(sit("own.toml", f"c{index}", group="control")) for index in range(3)] == ["BA", "BA", "AB"]
    assert order(sit("own.toml", "p", group="patient")) == "AB"
    returning = sit("own.toml", "old0").path.with_suffix(".json")
    assert not json.loads(returning.read_text("utf-8"))["placed_within_group"]
    assert "within their group for 4 participants and without regard to group for 4" in methods()


def test_simulated_groups_are_balanced_too():
    groups = [draw_people(2, find_observer("kalman"), Population(), [1], group) for group in ("young", "old")]
    alternating = [person for pair in zip(*groups, strict=True) for person in pair]
    trials = simulate(load_protocol(protocol()), alternating, load_booth())
    assert trials.query("session == '1' and trial == 1").groupby("group")["condition"].nunique().tolist() == [2, 2]


@pytest.mark.parametrize(("names", "orders"), [("", 1), ("AB", 2), ("ABC", 6), ("ABCD", 4), ("ABCDEF", 6)])
@pytest.mark.parametrize("session", [1, 2])
def test_keys_are_crossed_with_orders_and_both_are_balanced_early(names, orders, session):
    blocks = conditions(load_protocol(protocol(names), [SWAP]))
    schedules = [Schedule(blocks, Rates(100), 1, session, place) for place in range(2 * orders)]
    keys = [schedule.blocks[0].task.keys["shorter"] for schedule in schedules]
    rows = [tuple(block.condition for block in schedule.blocks) for schedule in schedules]
    assert keys == ["c", "m"] * orders
    assert len(set(rows[:orders])) == orders
    assert len(Counter(zip(rows, keys, strict=True))) == 2 * orders


def test_swapped_keys_are_shown_stored_told_and_kept():
    first, second = sit(protocol(), "a", SWAP), sit("own.toml", "b", SWAP, stop=2)
    assert (key_for_shorter(first), column(first, "planned_keys")) == ("c", ["shorter=c longer=m"])
    for sitting in (second, sit("own.toml", "b", SWAP, resume=True), sit("own.toml", "b", SWAP)):
        assert (key_for_shorter(sitting), column(sitting, "planned_keys")) == ("m", ["shorter=m longer=c"])
        assert "M if it was SHORTER" in sitting.texts[0]
        assert column(sitting, "correct") == ["1"]
    told = methods()
    assert "The keys were C for a shorter second duration and M for a longer one, unless swapped." in told
    assert "crossed with that order, and were swapped for 1 of 2 participants" in told
    assert "first session: 1 had A then B and 1 had B then A with the keys swapped." in told


def test_keys_are_kept_in_another_protocol_whoever_comes_first():
    assert [key_for_shorter(sit(protocol(), name, SWAP)) for name in "abcd"] == list("cmcm")
    later = [sit(protocol("XY", "other"), name, SWAP) for name in "dbca"]
    assert [key_for_shorter(sitting) for sitting in later] == list("mmcc")
    assert len({(order(sitting), key_for_shorter(sitting)) for sitting in later}) == 4


def test_keys_are_not_swapped_unless_asked():
    assert [key_for_shorter(sit(protocol(""), name)) for name in "ab"] == ["c", "c"]
    told = methods()
    assert "The keys were C for a shorter second duration and M for a longer one." in told
    assert "swapped" not in told


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            'instructions = "Kürzer: C. Länger: {longer}."',
            "instructions should name the keys as {shorter} and {longer}",
        ),
        ('text.after_practice = "C: kürzer, M: länger"', "text.after_practice spells out C and M"),
        ('conditions.A.instructions = "Left or right?"', "in the condition A: instructions should name"),
        ("conditions.A.counterbalance_keys = false", "counterbalance_keys cannot differ"),
    ],
)
def test_keys_cannot_be_swapped_behind_the_instructions_back(settings, message):
    with pytest.raises(UserError, match=message):
        load_protocol(protocol("", settings=settings), [SWAP])


def test_one_key_cannot_be_swapped():
    with pytest.raises(UserError, match="reproduction has only one key"):
        load_protocol("reproduction-visual", [SWAP])

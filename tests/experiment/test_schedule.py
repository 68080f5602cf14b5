from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import study

from timeprior.experiment import load_protocol
from timeprior.experiment.briefing import rounding
from timeprior.experiment.counterbalancing import counterbalance
from timeprior.experiment.protocols import PRESETS, conditions
from timeprior.experiment.refreshes import RefreshCounter, measure_refresh
from timeprior.experiment.schedule import Schedule
from timeprior.experiment.trial import Outcome, Rates

RATES = st.sampled_from([60, 85, 100, 120, 144, 240])


def schedule_of(preset, *overrides, hz=100, seed=1, **others):
    return Schedule(conditions(load_protocol(preset, overrides)), Rates(hz), seed, **others)


def answer(schedule, choice=0, late=None):
    """Answer the next trial, with phase number `late` a frame too long."""
    trial = schedule.next()
    frames = tuple(phase.frames + (index == late) for index, phase in enumerate(trial.timeline.phases))
    row = schedule.score(Outcome(frames, 0.8 if trial.hold else list(trial.keys.values())[choice], 0.4))
    schedule.record(row)
    return row


def test_discrimination_is_balanced_and_practice_leaves_the_staircase_alone():
    trials = study("discrimination", 1)
    practice, main = trials[:4], trials[4:]
    assert sorted(practice["first_s"]) == [0.3, 0.6, 1.2, 2.4]
    assert trials["staircase_delta"][:5].tolist() == [0.6] * 5
    assert Counter(zip(main["first_s"], main["second_s"] > main["first_s"], strict=True)).most_common()[-1][1] == 25
    exact = main["first_s"] * (1 + main["staircase_delta"]) ** np.sign(main["second_s"] - main["first_s"])
    assert (main["second_s"] - exact).abs().max() < 0.00501


def test_reproduction_gives_each_range_four_sessions_in_a_personal_order():
    trials = study("reproduction-visual", 3)
    assert set(trials.groupby(["participant", "session", "level"]).size()) == {5}
    ranges = trials.groupby(["participant", "session"])["range"].first()
    assert set(ranges.groupby("participant").value_counts()) == {4}
    assert ranges.groupby("participant").agg(tuple).nunique() == 3
    assert trials.groupby("range")["sample_s"].agg(["min", "max"]).loc["short"].tolist() == [0.49, 0.85]


def test_a_random_walk_has_the_same_durations_in_small_steps():
    walk, shuffled = (
        study("reproduction-visual", 1, order=order, sessions=1, trials=220)["sample_s"]
        for order in ("random-walk", "shuffled")
    )
    assert sorted(walk) == sorted(shuffled)
    assert walk.diff().abs().mean() < shuffled.diff().abs().mean() / 2


@given(hz=RATES, standard=st.floats(0.06, 3), delta=st.floats(0.001, 5), filled=st.booleans())
def test_durations_are_whole_frames_and_a_comparison_never_equals_its_standard(hz, standard, delta, filled):
    settings = [
        f"standards_s=[{standard}]",
        f"constant_deltas=[{delta}]",
        f"stimulus.filled={str(filled).lower()}",
        "standard_position=mixed",
    ]
    schedule = schedule_of("discrimination", *settings, "trials=4", "practice_trials=0", hz=hz)
    rows = pd.DataFrame(answer(schedule) for _ in range(4))
    frames = rows[["first_s", "second_s"]].to_numpy() * hz
    assert frames == pytest.approx(frames.round(), abs=1e-3)
    assert sorted(np.sign(np.diff(frames)).ravel()) == [-1, -1, 1, 1]


def test_a_mistimed_trial_moves_nothing_and_comes_again_a_bounded_number_of_times():
    schedule = schedule_of("discrimination", "trials=8", "practice_trials=0")
    rows = []
    while not schedule.finished:
        rows.append(answer(schedule, late=1))
    assert {(row["valid"], row["staircase_delta"]) for row in rows} == {(0, 0.6)}
    assert set(Counter((row["planned_first_s"], row["planned_second_s"]) for row in rows).values()) == {3}
    assert rows[0]["first_s"] == pytest.approx(rows[0]["planned_first_s"] + 0.01)
    assert schedule.abandoned == 8


@pytest.mark.parametrize(("phase", "valid"), [(0, 1), (1, 0), (2, 1), (3, 0)])
def test_only_a_judged_phase_spoils_a_trial(phase, valid):
    assert answer(schedule_of("discrimination"), late=phase)["valid"] == valid


@given(
    preset=st.sampled_from(PRESETS),
    hz=RATES,
    seed=st.integers(0, 99),
    answers=st.lists(st.tuples(st.integers(-1, 0), st.integers(0, 9)), max_size=12),
)
def test_replaying_rows_restores_the_state(preset, hz, seed, answers):
    first, second = (schedule_of(preset, "trials=14", hz=hz, seed=seed) for _ in range(2))
    second.replay([answer(first, *each) for each in answers])
    while not first.finished:
        assert first.next() == second.next()
        assert answer(first) == answer(second)
    assert second.finished


def test_quest_carries_over_into_the_second_session():
    first = schedule_of("bisection-visual")
    rows = [answer(first, int(first.next().question.first_s < 0.33)) for _ in range(25)]
    assert schedule_of("bisection-visual", session=2, earlier=rows).next().question.first_s < 0.4
    assert 0.4 < schedule_of("bisection-visual", session=2).next().question.first_s < 0.6


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_each_condition_follows_each_other_equally_often(count):
    orders = [counterbalance(count, place) for place in range(2 * count)]
    pairs = Counter(pair for order in orders for pair in pairwise(order))
    assert len(pairs) == count * (count - 1)
    assert len(set(pairs.values())) == 1
    assert len(set(Counter(order[0] for order in orders).values())) == 1


def test_rests_and_instructions_come_when_due():
    Path("two.toml").write_text(
        'task = "discrimination"\ntrials = 4\npractice_trials = 1\nrest_every = '
        '3\n[conditions.a]\n[conditions.b]\ninstructions = "Drücken Sie {longer} {x}"'
    )
    schedule, seen = schedule_of("two.toml"), []
    while not schedule.finished:
        seen += [(len(schedule.rows), screen.text.split("\n")[0][:35]) for screen in schedule.screens()]
        answer(schedule)
    assert [when for when, _ in seen] == [0, 1, 4, 5, 5, 6, 9]
    assert seen[2][1] == "Take a rest. You have done 3 of 8 t"
    assert seen[4][1] == "Drücken Sie M {x}"


def test_the_experimenter_is_told_what_the_rate_does():
    assert "20 ms becomes 16.7" in rounding(schedule_of("reproduction-visual", hz=60))[0]
    assert "every named one is exact" in rounding(schedule_of("discrimination"))[0]


@given(
    hz=RATES,
    error=st.floats(-0.005, 0.005),
    flips=st.lists(st.tuples(st.sampled_from([1, 1, 1, 2, 5]), st.floats(0, 0.6)), min_size=1, max_size=30),
)
def test_late_stamps_are_not_counted_as_dropped_frames(hz, error, flips):
    counter, refresh = RefreshCounter(hz, 7.0), 0
    for passed, lateness in [*flips, (1, 0)] * 10:
        refresh += passed
        counter.flipped(7 + (refresh + lateness * (refresh % 3 > 0)) / (hz * (1 + error)))
        assert counter.count == refresh


def test_the_rate_is_measured_through_jitter_and_drops():
    rng = np.random.default_rng(1)
    stamps = (np.cumsum(1 + (rng.random(120) < 0.05)) + rng.uniform(0, 0.15, 120)) / 59.94
    assert measure_refresh(stamps, 0.003) == (pytest.approx(59.94, abs=0.1), True)
    assert not measure_refresh(np.cumsum(0.009 + 0.002 * (np.arange(120) % 2)), 0.002).locked

"""An exclusion removes what it names, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from plain_people import Person, discrimination, reproduction, staircase, study
from support import report_on

from timeprior.analysis import exclude, prepare, psychometric_fits
from timeprior.config import UserError


def sittings(task, protocols=("heard", "seen"), people=3, **design):
    """Two sessions of each protocol."""
    parts = [
        study(task, people, Person(), seed=session, **design)[0].assign(protocol=protocol, session=session)
        for protocol in protocols
        for session in (1, 2)
    ]
    return pd.concat(parts, ignore_index=True)


def lost(trials, config=None):
    kept, exclusions = exclude(table := prepare(trials), config)
    gone = table.drop(kept.index)[["participant", "protocol", "session"]]
    return {" ".join(row).strip() for row in gone.astype(str).to_numpy()}, exclusions


def naming(**parts):
    return {"exclude": [{"participant": "p1", "reason": "ill", **parts}]}


@pytest.mark.parametrize(
    ("parts", "gone", "listed"),
    [
        ({"protocol": "heard", "session": 2}, {"p1 heard 2"}, ["heard"]),
        ({"protocol": "heard"}, {"p1 heard 1", "p1 heard 2"}, ["heard"]),
        ({"session": 2}, {"p1 heard 2", "p1 seen 2"}, ["heard", "seen"]),
    ],
)
def test_an_exclusion_can_name_a_protocol_and_lists_each_that_it_matches(parts, gone, listed):
    found, exclusions = lost(sittings(reproduction, repeats=1), naming(**parts))
    assert (found, exclusions["protocol"].tolist()) == (gone, listed)


def test_an_exclusion_that_matches_nothing_is_a_warning_and_a_near_miss_an_error():
    trials = sittings(reproduction, repeats=1)
    for parts in ({"protocol": "felt"}, {"task": "bisection"}):
        assert "matches nothing" in report_on(trials, **naming(**parts)).warnings[-1]
    with pytest.raises(UserError, match="Did you mean 'heard'"):
        exclude(prepare(trials), naming(protocol="Heard"))


def test_a_runaway_staircase_costs_its_protocol_unless_its_session_is_already_out():
    trials = sittings(staircase, trials=30)
    trials.loc[trials.eval("participant == 'p1' and protocol == 'seen' and session == 2"), "staircase_delta"] = 1.2
    assert lost(trials)[0] == {"p1 seen 1", "p1 seen 2"}
    assert lost(trials, naming(protocol="seen", session=2))[0] == {"p1 seen 2"}


def test_keys_swapped_in_one_session_cost_that_session():
    trials = sittings(discrimination, ["seen"], repeats=3)
    swapped = trials.eval("(participant == 'p1' and session == 2)")
    trials.loc[swapped, "response"] = np.where(trials["response"][swapped] == "longer", "shorter", "longer")
    assert lost(trials)[0] == {"p1 seen 2"}


def test_a_group_with_shorter_sessions_is_not_unfinished():
    trials = sittings(staircase, ["seen"], people=8, trials=40)
    child = trials["participant"].isin(["p1", "p2", "p3"])
    length = np.where(child, 20, 40) - 12 * trials.eval("participant in ['p1', 'p8'] and session == 2")
    trials = trials.assign(group=np.where(child, "child", "adult"))[trials["trial"] <= length]
    assert lost(trials)[0] == {"p1 seen 2", "p8 seen 2"}


def test_joined_tables_give_what_one_table_gives():
    trials, _ = study(discrimination, 4, Person(), standards_s=[0.5])
    early = trials["participant"] < "p3"
    whole, joined = prepare(trials), pd.concat([prepare(trials[~early]), prepare(trials[early])]).assign(age=30)
    kept, exclusions = exclude(joined, naming())
    assert (set(kept["participant"]), len(kept), len(exclusions)) == ({"p2", "p3", "p4"}, 240, 1)
    assert "age" in kept
    pd.testing.assert_frame_equal(*(psychometric_fits(table, "discrimination") for table in (whole, joined)))
    with pytest.raises(UserError, match="twice"):
        exclude(pd.concat([whole, whole]))
    with pytest.raises(UserError, match="prepare"):
        exclude(pd.concat([whole[early], trials[~early]]))

"""Each sentence of the findings, on data where it is true and on data where it is false."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_people import Person, bisection, categorization, discrimination, reproduction, staircase, study
from support import NO_OBSERVERS, finding, report_on

from timeprior.analysis import analyze, fit_observers, participant_probits, prepare, read_trials
from timeprior.analysis.observers.verdict import link_finding
from timeprior.config import UserError
from timeprior.models.gain_link import GainLink

IRM2_ALONE = {"observers": {"models": {"discrimination": ["irm2"]}, "simulations": 20}}


def differences(report):
    return [sentence.split(" differs by")[0] for sentence in report.findings if " differs by" in sentence]


@pytest.mark.parametrize(
    ("task", "design", "change", "measure"),
    [
        (reproduction, {}, {"shift": 0.1, "scalar": False}, "constant error"),
        (reproduction, {}, {"previous": 0.12, "scalar": False}, "slope on the previous sample"),
        (categorization, {"repeats": 20}, {"shift": -0.1}, "bisection point"),
        (categorization, {"repeats": 20}, {"noise": 0.32}, "Weber ratio"),
        (categorization, {"repeats": 20}, {"previous": 0.25}, "weight of the previous stimulus"),
        (discrimination, {"standards_s": [0.5], "repeats": 15}, {"shift": -0.08}, "PSE"),
    ],
)
def test_a_difference_is_found_in_its_own_measure_and_only_where_it_is(task, design, change, measure):
    usual = {"noise": 0.2, "scalar": False}
    for real in (True, False):
        people = {"changed": Person(**usual | change if real else usual), "usual": Person(**usual)}
        report = report_on(study(task, 14, people, seed=3, **design)[0])
        assert (f"The {measure}" in differences(report)) == real
        assert any(f"the {measure}" in sentence for sentence in report.findings if "no reliable" in sentence) != real


def test_conditions_that_differ_in_modality_are_compared():
    trials, _ = study(reproduction, 8, {"auditory": Person(0.08), "visual": Person(0.2)}, repeats=5)
    report = report_on(trials.assign(modality=trials["condition"]))
    assert "auditory − visual" in finding(report, "The CV differs by condition")
    assert "auditory, auditory" not in " ".join(report.findings)


def test_one_person_in_both_conditions_leaves_the_test_to_everyone():
    trials, _ = study(reproduction, 21, {"load": Person(pull=0.4), "quiet": Person(pull=0.1)}, repeats=4)
    number = trials["participant"].str[1:].astype(int)
    report = report_on(trials[np.where(trials["condition"] == "load", number <= 11, number >= 11)])
    assert "p < .001" in finding(report, "The regression index differs")
    assert set(report.tables["contrasts"]["n"]) == {21}


@pytest.mark.parametrize(
    ("people", "repeats", "previous", "words"),
    [
        (2, 3, 0, "The data neither show nor rule out"),
        (2, 3, -0.03, "The data neither show nor rule out"),
        (2, 300, 0, "There is evidence against"),
        (2, 30, -0.1, "There is evidence for"),
    ],
)
def test_evidence_against_an_effect_needs_an_interval_that_rules_it_out(people, repeats, previous, words):
    report = report_on(study(discrimination, people, Person(0.25, previous=previous), repeats=repeats)[0])
    assert finding(report, "effect of the previous standard").startswith(words)
    if previous == 0:  # where BIC alone would speak against it in both
        assert report.tables["context_effects"].query("term == 'standard_lag1'")["bf01"].item() > 3


@pytest.mark.parametrize("always", [True, False])
def test_choices_without_information_yield_no_claim(always):
    trials, _ = study(staircase if always else discrimination, 9, Person(0.001, lapse=0))
    if always:
        trials["response"] = np.where(trials["participant"] < "p5", "longer", "shorter")
    report = analyze(trials, config=IRM2_ALONE)
    assert [sentence for sentence in report.findings[2:] if not sentence.startswith("The data do not determine")] == []
    assert not {"gain_link", "glmm_ladder", "precision_bias", "observer_comparison"} & set(report.tables)
    assert participant_probits(prepare(trials))["delta"].isna().all()
    with pytest.raises(UserError, match="too few"):
        fit_observers(prepare(trials), "discrimination")


def test_the_links_to_precision_need_people_who_make_errors():
    noisy, perfect = (
        study(discrimination, 6, person, repeats=5)[0] for person in (Person(0.3), Person(0.001, lapse=0))
    )
    report = analyze(pd.concat([noisy, perfect.assign(participant="x" + perfect["participant"])]), config=IRM2_ALONE)
    assert "only the 6 of 12 participants" in finding(report, "Spearman")
    assert "gain_link" not in report.tables


@pytest.mark.parametrize(
    ("pulls", "words"), [((0.05, 0.4), "less biased"), ((-0.05, -0.4), "less biased"), ((0.4, 0.05), "more biased")]
)
def test_less_biased_means_nearer_to_zero(pulls, words):
    parts = [
        study(discrimination, 6, Person(noise, pull=pull), repeats=8)[0]
        for noise, pull in zip((0.15, 0.35), pulls, strict=True)
    ]
    trials = pd.concat(
        part.assign(participant=name + part["participant"]) for name, part in zip("ab", parts, strict=True)
    )
    assert words in finding(report_on(trials), "Spearman")


@pytest.mark.parametrize(
    ("low", "high", "kalman_missed", "words"),
    [
        (2.2, 3.7, False, "even more than a Kalman filter would"),
        (1, 3, False, "as a Kalman filter would"),
        (1, 3, True, "is undecided"),
        (0.2, 1.5, False, "less so than a Kalman filter would"),
        (-1, 1, False, "less than a Kalman filter needs"),
        (-np.inf, np.inf, False, "do not determine"),
    ],
)
def test_the_gain_link_is_set_against_both_observers(low, high, kalman_missed, words):
    checks = pd.DataFrame(
        {"statistic": "Precision–bias ρ", "model": ["kalman", "irm2"], "missed": [kalman_missed, False]}
    )
    assert words in link_finding(GainLink(1, low, high, 0, 0, 0), checks)


@pytest.mark.parametrize("numbered", [True, False])
def test_an_assumed_row_order_is_said_wherever_it_matters(numbered, caplog):
    trials, _ = study(reproduction, 3, Person(previous=0.25), repeats=4)
    trials.rename(columns={"trial": "place"}).to_csv("trials.csv", index=False)
    columns = {"columns": {"trial": "place"} if numbered else {}}
    report = analyze("trials.csv", columns=columns, config=NO_OBSERVERS)
    read_trials("trials.csv", columns)
    assert caplog.text.count("Row order was assumed") == (0 if numbered else 1)
    assert ("if the rows are in the order" in finding(report, "previous sample")) != numbered
    assert any("Row order was assumed" in warning for warning in report.warnings) != numbered


@settings(max_examples=20)
@given(
    task=st.sampled_from([reproduction, categorization, bisection, discrimination]),
    people=st.integers(1, 4),
    persons=st.lists(
        st.builds(Person, st.floats(0.001, 1), st.floats(-0.6, 0.6), st.floats(0, 1)), min_size=1, max_size=2
    ),
    repeats=st.integers(1, 4),
    continuous=st.booleans(),
)
def test_on_any_design_the_findings_have_numbers_and_account_for_everyone(task, people, persons, repeats, continuous):
    trials, _ = study(task, people, dict(zip("ab", persons, strict=False)), repeats=repeats, continuous=continuous)
    report = report_on(trials)
    text, means = " ".join(report.findings), report.tables["group_means"]
    assert not re.search(r"\bnan\b|—", text)
    assert not (means.query("measure in ['pse_s', 'weber_fraction', 'weber_ratio', 'cv', 'nrmse']")["mean"] <= 0).any()
    for row in means.query(
        "measure in ['weber_fraction', 'weber_ratio', 'cv'] and n > 0 and n_left_out > 0"
    ).itertuples():
        assert f"only {row.n} of {row.n + row.n_left_out} participants" in text

"""Means on designs unlike the presets, from people who follow no observer and whose true values are known."""

import numpy as np
import pandas as pd
import pytest
from plain_people import Person, bisection, categorization, discrimination, reproduction, staircase, study
from scipy import stats
from support import finding, means, report_on

from timeprior.analysis import prepare, psychometric_fits, reproduction_estimates
from timeprior.analysis.inference import compare
from timeprior.analysis.tasks.reproduction.priors import fit_priors
from timeprior.models import find_observer


def test_each_blocks_staircase_has_its_own_threshold():
    trials, truth = study(staircase, 12, {"a": Person(0.12), "b": Person(0.24)}, trials=150, step=0.02, start=0.35)
    report = report_on(trials)
    assert report.tables["accuracy"]["threshold"].notna().all()
    assert means(report, "threshold")["mean"].tolist() == pytest.approx(truth["threshold"].tolist(), rel=0.1)
    own = trials.query("participant == 'p1' and condition == 'a'")["staircase_delta"]
    assert report.tables["accuracy"]["threshold"].iloc[0] == pytest.approx(own[75:].mean())


@pytest.mark.parametrize(
    ("person", "design", "why"),
    [(Person(0.1), {"trials": 40}, "had not settled"), (Person(0.03), {"step": 0.1}, "sat at its lowest step")],
)
def test_a_staircase_that_did_not_find_the_threshold_says_so(person, design, why):
    report = report_on(study(staircase, 6, person, **design)[0])
    assert why in finding(report, "do not determine the mean staircase threshold")


def test_a_pull_on_the_standards_is_not_counted_as_noise():
    trials, truth = study(discrimination, 12, {"free": Person(0.2), "pulled": Person(0.2, pull=0.35)}, repeats=8)
    report = report_on(trials)
    assert means(report, "weber_fraction")["mean"].tolist() == pytest.approx(truth["weber_fraction"].tolist(), rel=0.07)
    assert means(report, "central_tendency")["mean"].tolist() == pytest.approx([0, 0.35], abs=0.03)
    assert "Weber fraction" in finding(report, "no reliable difference by condition in the Weber")
    finding(report, "The central tendency differs by condition")
    ratios = means(report, "pse_ratio", "standard_means").query("condition == 'pulled'")
    assert ratios["mean"].tolist() == pytest.approx([2**0.35, 1, 2**-0.35], rel=0.05)


@pytest.mark.parametrize("scalar", [True, False])
@pytest.mark.parametrize(
    "design", [{"repeats": 1}, {"repeats": 2}, {"repeats": 12}, {"repeats": 4, "continuous": True}]
)
def test_the_error_partition_does_not_depend_on_the_repeats(design, scalar):
    people = 400 // (1 + design["repeats"])
    trials, truth = study(reproduction, people, Person(0.1, 0.05, 0.4, scalar=scalar), **design)
    ours = reproduction_estimates(prepare(trials))[list(truth)].mean()
    for measure in ("cv", "nbias", "nrmse", "regression_index"):
        assert ours[measure] == pytest.approx(truth[measure].item(), rel=0.06)
    assert ours["constant_error_s"] == pytest.approx(0.06, abs=0.01)


def test_blocks_of_one_or_two_trials_keep_their_scatter():
    trials, _ = study(reproduction, 30, dict.fromkeys("ab", Person(0.15, scalar=False)), spread=0, repeats=4)
    place = trials.groupby(["participant", "condition"]).cumcount()
    trials["session"] = place // trials["condition"].map({"a": 1, "b": 2})
    ours = reproduction_estimates(prepare(trials)).groupby("condition")[["cv", "nrmse"]].mean()
    assert ours.to_numpy() == pytest.approx(0.15, rel=0.06)


def test_honest_scatter_at_short_samples_is_no_slip():
    trials, _ = study(
        reproduction, 20, Person(0.1, scalar=False), spread=0, samples_s=(1.2, 6), repeats=40, continuous=True
    )
    assert reproduction_estimates(prepare(trials))["n_slips"].sum() <= 3


def test_each_sample_has_its_mean_and_cv():
    trials, _ = study(reproduction, 5, Person(0.1, pull=0.3), repeats=6)
    each = report_on(trials, screening={"slip_sds": 0}).tables["reproduction_by_sample"]
    peer = trials.groupby(["participant", "sample_s"])["reproduced_s"].agg(["mean", "std"])
    assert each[["mean_s", "sd_s"]].to_numpy() == pytest.approx(peer.to_numpy())
    assert each["cv"].to_numpy() == pytest.approx(
        (peer["std"] / stats.chi(5).mean() * 5**0.5 / peer["mean"]).to_numpy()
    )


def test_the_most_precise_people_keep_their_bisection_point():
    trials, _ = study(categorization, 16, {"blunt": Person(0.2), "sharp": Person(0.05, lapse=0)}, seed=2)
    report = report_on(trials)
    points = means(report, "pse_s")
    assert points["n"].tolist() == [16, 16]
    assert points["mean"].tolist() == pytest.approx([1, 1], abs=0.03)
    assert "too few errors" in finding(report, "a rough value is", "Weber ratio")


def test_a_point_outside_the_durations_is_flagged_and_the_mean_says_so():
    trials, _ = study(categorization, 7, Person(0.2), repeats=16)
    odd = trials["participant"] == "p7"
    chance = np.interp(trials["sample_s"][odd], [0.55, 1.45], [0.7, 1])
    trials.loc[odd, "response"] = np.where(np.random.default_rng(1).random(odd.sum()) < chance, "long", "short")
    report = report_on(trials)
    curves = report.tables["psychometric"].set_index("participant")
    assert curves.loc["p7", "flag"] == "50% lies outside the durations shown"
    assert not (curves.filter(regex="pse|weber").select_dtypes(float) <= 0).any(axis=None)
    assert "only 6 of 7 participants" in finding(report, "The mean bisection point is")


def test_bisection_finds_a_shift_and_the_trial_before():
    trials, truth = study(bisection, 20, Person(0.2, 0.06, previous=0.2), repeats=20)
    report = report_on(trials)
    for measure, share in (("pse_s", 0.02), ("weber_fraction", 0.06), ("previous_stimulus", 0.2)):
        assert means(report, measure)["mean"].item() == pytest.approx(truth[measure].item(), rel=share)


def test_a_short_run_gives_only_a_rough_slope():
    curves = psychometric_fits(prepare(study(bisection, 10, Person(0.3), repeats=5)[0]), "bisection")
    assert (curves.query("flag == ''")["sigma_doubt"] != "").all()


@pytest.mark.parametrize(
    ("both", "test"), [(0, "Welch t"), (1, "partly paired t"), (8, "partly paired t"), (18, "paired t")]
)
def test_overlapping_samples_get_a_test_that_holds_its_error_rate(both, test):
    rng, found = np.random.default_rng(both), []
    for _ in range(400):
        person = rng.normal(0, 1, 40)
        first = pd.Series(person + rng.normal(0, 0.5, 40))[:20]
        second = pd.Series(person + rng.normal(0, 0.5, 40))[20 - both : 40 - both]
        name, result = compare(first, second)
        found.append(result.p < 0.05)
    assert (name, result.n) == (test, both if test == "paired t" else 40 - both)
    assert 0.025 < np.mean(found) < 0.08


@pytest.mark.parametrize("scale", [1, 100])
def test_the_priors_width_is_found_at_any_scale_of_durations(scale):
    webers, samples = np.linspace(0.05, 0.3, 8), scale * np.linspace(0.6, 1.1, 6)
    prior = find_observer("fixed-prior").at({"width_s": 0.15 * scale})
    ranges = pd.DataFrame({"weber_fraction": webers, "regression_index": prior.regression_index(webers, samples)})
    fits = {fit.model.name: fit for fit in fit_priors(ranges, np.arange(8), [samples] * 8)}
    assert fits["fixed-prior"].model.values["width_s"] == pytest.approx(0.15 * scale, rel=0.01)

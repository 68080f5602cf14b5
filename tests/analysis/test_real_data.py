"""Published data, against their authors' results and those of R's lme4."""

import numpy as np
import pandas as pd
import pytest
from support import NO_OBSERVERS, ROOT, finding, means

from timeprior.analysis import analyze, exclude, fit_observers, glmm_ladder, read_trials, reproduction_estimates

UNSCREENED = {"screening": {"slip_sds": 0}}
LOGISTIC = {"psychometric": {"sigmoid": "logistic", "lapse": 0, "discrimination_axis": "linear"}}


def mapping(name):
    return ROOT / "tests/mappings" / f"{name}.toml"


def only(task, *models):
    return {"observers": {"models": {task: list(models)}, "simulations": 40}}


@pytest.fixture(scope="module")
def dejong(real_data):
    return analyze(real_data / "dejong2021/trials.csv", config=only("discrimination", "irm2"))


def test_dejong_keeps_46_of_49(dejong):
    assert dejong.findings[:2] == [
        "46 of 49 participants kept, with 9,200 scored trials.",
        "80.6% of responses are correct.",
    ]
    reasons = dejong.tables["exclusions"].set_index("participant")["reason"]
    assert {name: reason.split()[0] for name, reason in reasons.items()} == {
        "1": "the",
        "53": "the",
        "52": "unfinished:",
    }


def test_dejongs_ladder_is_lme4s(dejong, real_data):
    theirs = pd.read_csv(real_data / "dejong2021/lme4_ladder.csv")
    ours = dejong.tables["glmm_ladder"].merge(dejong.tables["glmm_coefficients"], on="model")
    both = theirs.merge(ours, on=["formula", "term", "n_obs"])
    assert len(both) == len(theirs) == len(ours)
    for column, tolerance in (("loglik", 0.5), ("bic", 1), ("estimate", 0.01), ("se", 0.01)):
        assert (both[f"{column}_x"] - both[f"{column}_y"]).abs().max() < tolerance
    assert set(ours.query("best")["model"]) == {9}
    assert dejong.tables["glmm_ladder"]["bf01"].iloc[9] == pytest.approx(22, rel=0.1)


def test_dejongs_correlation_and_gain_link(dejong):
    assert dejong.tables["precision_bias"].iloc[0][["rho", "ci_low", "ci_high"]].tolist() == pytest.approx(
        [-0.60, -0.76, -0.38], abs=0.015
    )
    link = dejong.tables["gain_link"].iloc[0]
    assert 2 < link["ci_low"] < 3 < link["ci_high"]
    finding(dejong, "even more than a Kalman filter would")


@pytest.mark.parametrize("part", range(4))
def test_no_quarter_of_dejongs_people_speaks_against_an_effect_that_all_have(real_data, part):
    kept, _ = exclude(read_trials(real_data / "dejong2021/trials.csv"))
    people = kept["participant"].unique()[12 * part : 12 * part + 12]
    report = analyze(kept[kept["participant"].isin(people)], config=NO_OBSERVERS)
    assert "against" not in finding(report, "effect of the previous comparison") + finding(report, "the previous error")


def test_dejongs_observers_reach_the_reference_likelihoods(real_data):
    kept, _ = exclude(read_trials(real_data / "dejong2021/trials.csv"))
    table = fit_observers(kept, "discrimination", config={"observers": {"lapse": 0.02}}).table().set_index("model")
    expected = {"no-prior": -4283.0, "irm1": -4080.1, "irm2": -4075.1, "kalman": -3962.4, "kalman-weighted": -3945.9}
    assert table["loglik"].to_dict() == pytest.approx(expected, abs=0.1)


def test_a_free_lapse_rate_fits_no_worse_than_a_fixed_one(dejong, real_data):
    kept, _ = exclude(read_trials(real_data / "dejong2021/trials.csv"))
    fixed = fit_observers(kept, "discrimination", ["irm2"], {"observers": {"lapse": 0.06}})
    assert dejong.tables["observer_comparison"]["loglik"].item() >= fixed.table()["loglik"].item() - 0.01


def test_dejongs_own_layout_gives_the_same_effects(real_data):
    kept, excluded = exclude(read_trials(real_data / "dejong2021/original_layout.csv", mapping("dejong2021")))
    assert sorted(excluded["participant"]) == ["1", "52", "53"]
    best = glmm_ladder(kept)[1].query("model == 9").set_index("term")["estimate"]
    assert best[["feedback_lag1", "standard_lag1", "delta_lag1"]].tolist() == pytest.approx(
        [0.158, -0.181, -0.178], abs=0.01
    )


def test_dyjas_has_a_type_b_effect_that_the_dynamic_observers_partly_predict(real_data):
    config = LOGISTIC | only("discrimination", "no-prior", "irm1")
    report = analyze(real_data / "dyjas2012/exp1_random_order.csv", columns=mapping("dyjas2012"), config=config)
    limens = report.tables["psychometric"].groupby("standard_position")["dl_s"].mean()
    assert limens.tolist() == pytest.approx([0.0412, 0.0909], rel=0.06)
    checks = report.tables["predictive_checks"].query("statistic == 'Type B effect (s)'").set_index("model")
    share = checks["predicted"] / checks["observed"]
    assert abs(share["no-prior"]) < 0.1
    assert 0.3 < share["irm1"] < 0.7
    finding(report, "Type B effect: with the standard second, the difference limen changes")


def test_glasauer_and_shi_have_two_indices_that_no_static_prior_predicts(real_data):
    config = UNSCREENED | only("reproduction", "fixed-prior", "two-state")
    report = analyze(real_data / "glasauer_shi2021", columns=mapping("glasauer_shi2021"), config=config)
    assert report.tables["reproduction"].groupby("condition")["regression_index"].mean().tolist() == pytest.approx(
        [0.095, 0.456], abs=0.001
    )
    checks = report.tables["predictive_checks"].query("statistic == 'Regression index'")
    gaps = checks.groupby("model")["predicted"].agg(np.ptp)
    assert gaps["fixed-prior"] < 0.05 < 0.3 < gaps["two-state"]
    assert "The nearest is Two-state" in report.findings[-1]


def test_acerbis_regression_indices(real_data):
    report = analyze(real_data / "acerbi2012", columns=mapping("acerbi2012"), config=UNSCREENED | NO_OBSERVERS)
    indices = report.tables["reproduction"].sort_values(["range", "participant"])["regression_index"]
    assert indices.tolist() == pytest.approx([0.539, 0.767, 0.466, 0.475, 0.460, 0.636, 0.358, 0.376], abs=0.001)


@pytest.mark.parametrize("name", ["acerbi2012", "glasauer_shi2021"])
def test_screening_slips_hardly_moves_real_indices(real_data, name):
    trials = read_trials(real_data / name, mapping(name)).trials
    screened, whole = reproduction_estimates(trials), reproduction_estimates(trials, UNSCREENED)
    assert 0 < (screened["regression_index"] - whole["regression_index"]).abs().mean() < 0.015


def test_zhus_bisection_points(real_data):
    report = analyze(real_data / "zhu2021/AllData_exp1.csv", columns=mapping("zhu2021"), config=LOGISTIC | NO_OBSERVERS)
    theirs = pd.read_csv(real_data / "zhu2021/quickpsy_fits_exp1.csv", dtype={"NSub": str})
    both = theirs.merge(report.tables["psychometric"], left_on=["NSub", "cond"], right_on=["participant", "condition"])
    assert len(both) == len(theirs)
    assert (1000 * both["pse_s"]).tolist() == pytest.approx(both["pse"].tolist(), abs=3)
    assert (1000 * both["dl_s"]).tolist() == pytest.approx(both["jnd"].tolist(), rel=0.03)


def test_zhus_predictive_check_sees_the_shift_in_the_bisection_point(real_data):
    config = only("categorization", "no-prior")
    report = analyze(real_data / "zhu2021/AllData_exp1.csv", columns=mapping("zhu2021"), config=config)
    checks = report.tables["predictive_checks"].query("statistic == 'Mean bisection point (s)'")
    assert checks["observed"].tolist() == pytest.approx([0.9342, 0.8425], abs=0.015)


def reproduced(real_data, name):
    return analyze(real_data / name, columns=mapping(name), config=UNSCREENED | NO_OBSERVERS)


def test_arousal_changes_the_constant_error(real_data):
    report = reproduced(real_data, "emotion")
    assert means(report, "constant_error_s")["mean"].tolist() == pytest.approx([-0.016, -0.036], abs=0.0005)
    assert means(report, "constant_error_s", "contrasts")["t"].item() ** 2 == pytest.approx(12.65, abs=0.05)


def test_the_slope_on_the_previous_sample_after_following_and_reproducing(real_data):
    slopes = means(reproduced(real_data, "action_binding"), "previous_trial")
    assert slopes["mean"].tolist() == pytest.approx([0.073, 0.071], abs=0.0005)


def test_the_cv_falls_with_duration(real_data):
    report = reproduced(real_data, "variation_in_cv")
    indices = means(report, "regression_index").query("group == 'Vis/Mix'")
    assert indices["mean"].tolist() == pytest.approx([-0.169, 0.188, 0.427], abs=0.001)
    each = report.tables["reproduction_by_sample"].query("group == 'Vis/Mix'")
    assert (each["sd_s"] / each["mean_s"]).groupby(each["level_s"]).mean()[[0.3, 16]].tolist() == pytest.approx(
        [0.442, 0.260], abs=0.0005
    )
    cvs = means(report, "cv", "sample_means").query("group == 'Vis/Mix'").set_index("level_s")["mean"]
    assert cvs[[0.3, 16]].tolist() == pytest.approx([0.442, 0.260], rel=0.015)  # ours are corrected for few trials


def test_a_psychopy_builder_file(real_data):
    report = analyze(
        real_data / "psychopy_builder", columns=mapping("psychopy_builder"), config=UNSCREENED | NO_OBSERVERS
    )
    (row,) = report.tables["reproduction"].to_dict("records")
    assert (row["participant"], row["n_trials"], round(row["regression_index"], 3)) == ("s01", 308, -0.205)

"""Descriptive estimates, against statsmodels, SciPy and the papers' formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from support import study

from timeprior.analysis import participant_probits, prepare, psychometric_fits, reproduction_estimates
from timeprior.analysis.design import levels
from timeprior.analysis.inference import contrasts, spearman, wilson
from timeprior.analysis.psychometric import fit_curve
from timeprior.models import Population

PROBIT = sm.families.Binomial(sm.families.links.Probit())


@pytest.mark.parametrize(
    ("sigmoid", "family", "sd"), [("gaussian", PROBIT, 1), ("logistic", sm.families.Binomial(), np.pi / np.sqrt(3))]
)
def test_a_curve_from_many_trials_is_the_glms(sigmoid, family, sd):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, 5000)
    yes = x + rng.normal(0, 0.3, 5000) > 0.1
    peer, curve = sm.GLM(yes, sm.add_constant(x), family).fit(), fit_curve(x, yes, sigmoid, lapse=0)
    assert curve.pse.estimate == pytest.approx(-peer.params[0] / peer.params[1], abs=0.001)
    assert list(curve.sigma) == pytest.approx(sd / np.r_[peer.params[1], peer.conf_int()[1, ::-1]], rel=0.005)


def test_a_steep_curve_is_found_among_far_stimuli():
    rng = np.random.default_rng(1)
    x = np.r_[rng.uniform(0.31, 0.39, 400), -1, 1]
    curve = fit_curve(x, x + rng.normal(0, 0.02, 402) > 0.35)
    assert curve.sigma.low < 0.02 < curve.sigma.high < 0.03


@pytest.mark.parametrize(
    ("yes", "flag"),
    [
        ([0, 1] * 20, "hardly rise"),
        ([1] * 20 + [0] * 20, "hardly rise"),
        ([1] * 40, "same response"),
        ([0, 1], "fewer than"),
    ],
)
def test_a_curve_that_the_data_do_not_determine_has_no_numbers(yes, flag):
    curve = fit_curve(np.arange(len(yes)), yes)
    assert flag in curve.flag
    assert np.isnan([curve.pse, curve.sigma]).all()


def test_a_curve_without_errors_has_its_pse_between_the_two_responses():
    curve = fit_curve(np.arange(40), [0] * 20 + [1] * 20)
    assert (curve.flag, curve.steep) == ("", True)
    assert curve.pse.estimate == pytest.approx(19.5, abs=0.05)


def test_each_standard_has_the_glms_own_pse():
    rng = np.random.default_rng(1)
    x, standard = rng.uniform(-1, 1, 6000), rng.integers(0, 3, 6000)
    yes = x + rng.normal(0, 0.3, 6000) > 0.3 * (standard - 1)
    *intercepts, slope = sm.GLM(yes, np.column_stack([np.eye(3)[standard], x]), PROBIT).fit().params
    curve = fit_curve(x, yes, lapse=0, standard=standard)
    assert [pse.estimate for pse in curve.pses] == pytest.approx(-np.array(intercepts) / slope, abs=0.002)
    assert curve.sigma.estimate == pytest.approx(1 / slope, rel=0.005)


def test_a_weber_fraction_in_discrimination_is_root_two_times_the_noise():
    fits = psychometric_fits(
        study("discrimination", 8, "no-prior", Population(0.2, 0, 0), trials=800), "discrimination"
    )
    assert fits.groupby("level")["weber_fraction"].mean().tolist() == pytest.approx([0.2 * np.sqrt(2)] * 5, rel=0.1)
    assert (fits["pse_s"] / fits["standard_s"]).mean() == pytest.approx(1, abs=0.02)


def test_a_participants_probit_is_statsmodels_on_the_papers_coding():
    trials = study("discrimination", 1, practice_trials=0)
    standard, comparison, longer = trials["first_s"], trials["second_s"], trials["response"] == "longer"
    x = pd.DataFrame(
        {
            "delta": np.where(comparison > standard, comparison / standard - 1, 1 - standard / comparison),
            "standard": standard - 0.8485,
        }
    )
    x["delta:standard"] = x["delta"] * x["standard"]
    x["feedback_lag1"] = (np.sign(x["delta"]) * (longer != (comparison > standard))).shift()
    x["standard_lag1"], x["delta_lag1"] = x["standard"].shift(), x["delta"].shift()
    peer = sm.GLM(longer[3:], sm.add_constant(x[3:]), PROBIT).fit().params[x.columns]
    assert participant_probits(trials).iloc[0][x.columns].tolist() == pytest.approx(peer.tolist(), abs=0.002)


def test_with_many_trials_errors_are_partitioned_as_in_eq_2_to_5():
    trials = study("reproduction-visual", 1, "bls", trials=1100)
    own = trials[trials["range"] == "short"]
    sessions = own.groupby("session")
    centred = own["reproduced_s"] - sessions["reproduced_s"].transform("mean") + sessions["sample_s"].transform("mean")
    each = centred.groupby(own["sample_s"])
    nbias, cv = (
        (each.mean() - each.mean().index).abs() / own["sample_s"].mean(),
        each.std(ddof=0) / own["sample_s"].mean(),
    )
    lagged = own.assign(previous=sessions["sample_s"].shift()).dropna(subset="previous")
    expected = {
        "regression_index": 1 - stats.linregress(own["sample_s"], own["reproduced_s"]).slope,
        "previous_trial": sm.OLS(lagged["reproduced_s"], sm.add_constant(lagged[["sample_s", "previous"]]))
        .fit()
        .params["previous"],
        "constant_error_s": (own["reproduced_s"] - own["sample_s"]).mean(),
    }
    parts = {"nbias": nbias**2, "cv": cv**2, "nrmse": nbias**2 + cv**2}
    ours = reproduction_estimates(trials, {"screening": {"slip_sds": 0}}).set_index("range").loc["short"]
    assert ours[list(expected)].to_dict() == pytest.approx(expected)
    assert ours[list(parts)].tolist() == pytest.approx([np.sqrt(each.mean()) for each in parts.values()], rel=0.01)


def test_slips_are_found_and_leave_the_index_alone():
    trials = study("reproduction-visual", 1, "fixed-prior", Population(max_lapse=0), sessions=1, trials=220)
    slipped = trials.copy()
    slipped.loc[[5, 50, 100], "reproduced_s"] = 0.04, 25, 0.09
    clean, screened = (
        reproduction_estimates(trials.drop([5, 50, 100])).iloc[0],
        reproduction_estimates(slipped).iloc[0],
    )
    assert screened["n_slips"] == clean["n_slips"] + 3
    assert screened["regression_index"] == pytest.approx(clean["regression_index"])


def test_measured_durations_are_grouped_into_levels():
    shown = [0.2999, 0.3001, 0.3, 0.31, 0.33, 0.33, 2.4, 2.41, 2.4]
    trials = prepare(
        pd.DataFrame(
            {"participant": "a", "task": "categorization", "trial": range(9), "sample_s": shown, "response": "long"}
        )
    )
    assert levels(trials, trials["sample_s"]).round(2).tolist() == [0.3] * 4 + [0.33] * 2 + [2.4] * 3


def test_contrasts_are_paired_within_people_and_welchs_between():
    values = np.random.default_rng(1).normal(size=(12, 2))
    table = pd.DataFrame(
        {
            "participant": np.repeat(range(12), 2),
            "group": np.repeat(["a", "b"], [10, 14]),
            "condition": ["x", "y"] * 12,
            "value": values.ravel(),
        }
    )
    ours = contrasts(table, ["value"], ["group", "condition"], ["group", "condition"])
    peers = [stats.ttest_ind(values[:5, k], values[5:, k], equal_var=False) for k in (0, 1)]
    peers += [stats.ttest_rel(*part.T) for part in (values[:5], values[5:])]
    assert ours[["t", "df", "p", "ci_low", "ci_high"]].to_numpy() == pytest.approx(
        np.array([[peer.statistic, peer.df, peer.pvalue, *peer.confidence_interval()] for peer in peers])
    )
    assert ours["p_holm"].tolist() == pytest.approx(multipletests(ours["p"], method="holm")[1])


def test_spearman_and_wilson():
    x, y = np.random.default_rng(1).integers(0, 9, (2, 1, 30))
    assert spearman(x, y)[0] == pytest.approx(stats.spearmanr(x[0], y[0]).statistic)
    assert wilson(7, 20) == pytest.approx(proportion_confint(7, 20, method="wilson"))

import numpy as np
import pytest
from scipy.optimize import minimize
from support import study

from timeprior.analysis import fit_observers
from timeprior.analysis.observers.comparison import units_of
from timeprior.analysis.settings import load_settings
from timeprior.analysis.tasks import TASKS
from timeprior.config import UserError
from timeprior.models import OBSERVERS, Observer, Parameter, Population, Weights
from timeprior.models.fitting import fit
from timeprior.models.likelihood import likelihood
from timeprior.models.newton import maximise

THREE = ["irm1", "irm2", "kalman"]


def shared(comparison, model, parameter):
    return comparison.parameters().query("model == @model and parameter == @parameter").iloc[0]


def test_newton_finds_a_quadratics_top_and_its_covariance():
    rng = np.random.default_rng(1)
    roots, tops = rng.normal(size=(4, 3, 3)), rng.normal(size=(4, 3))
    curvatures = roots @ roots.mT + np.eye(3)
    whole, pull = np.zeros((9, 9)), np.zeros(9)
    for unit in range(4):
        places = [2 * unit, 2 * unit + 1, 8]
        whole[np.ix_(places, places)] += curvatures[unit]
        pull[places] += curvatures[unit] @ tops[unit]

    def objective(points):
        return -np.einsum("sui,uij,suj->su", points - tops, curvatures, points - tops) / 2

    found = maximise(objective, np.zeros((4, 3)), np.full(3, -9), np.full(3, 9), own=2)
    assert np.r_[found.point[:, :2].ravel(), found.point[0, 2]] == pytest.approx(np.linalg.solve(whole, pull), abs=0.02)
    assert np.r_[found.variance[:, :2].ravel(), found.variance[0, 2]] == pytest.approx(
        np.diag(np.linalg.inv(whole)), rel=1e-3
    )


def test_a_general_optimiser_does_no_better():
    coded = TASKS["discrimination"].code(study("discrimination", 3), load_settings())
    trials = units_of("discrimination", coded, load_settings()).trials
    loglik = likelihood(OBSERVERS["kalman"], trials)

    def cost(x):
        return -loglik({"noise": np.exp(x[:3]), "bias": x[3:6], "q": np.exp(x[6]), "lapse": x[7]}).sum()

    peer = minimize(cost, [-1.5] * 3 + [0] * 3 + [-1, 0.05], bounds=[(-4, 1)] * 7 + [(1e-3, 0.5)])
    assert fit(OBSERVERS["kalman"], trials).loglik == pytest.approx(-peer.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "parameter", "truth"), [("kalman", "q", 0.18), ("irm1", "g", 0.15), ("irm2", "g", 0.15)]
)
def test_the_true_model_wins_and_gives_back_its_parameter(name, parameter, truth):
    comparison = fit_observers(study("discrimination", 46, name), "discrimination", THREE)
    assert comparison.ranked[0].model.name == name
    estimate = shared(comparison, name, parameter)
    assert abs(estimate["estimate"] - truth) < estimate["ci_high"] - estimate["ci_low"] < 0.4 * truth
    assert (comparison.link.ci_low > 0) == (name == "kalman")


@pytest.mark.parametrize(("preset", "settings"), [("categorization", {}), ("discrimination", {"standards_s": [0.5]})])
def test_without_a_roving_standard_the_weight_comes_back_unbiased(preset, settings):
    comparison = fit_observers(study(preset, 300, "irm2", **settings), preset, ["irm2"])
    estimate = shared(comparison, "irm2", "g")
    assert estimate["ci_low"] < 0.15 < estimate["ci_high"] < 0.18


def test_a_spread_of_gains_unrelated_to_noise_is_no_link():
    link = fit_observers(
        study("discrimination", 46, "irm2", Population(spread={"g": 0.1})), "discrimination", ["irm2"]
    ).link
    assert link.ci_low < 0 < link.ci_high
    assert link.tau > 0.5


@pytest.mark.parametrize(("name", "parameter", "truth"), [("two-state", "v", 0.05), ("fixed-prior", "width_s", 0.12)])
def test_reproductions_with_slips_tell_the_models_apart(name, parameter, truth):
    trials = study("reproduction-visual", 10, name, Population(max_lapse=0.1))
    comparison = fit_observers(trials, "reproduction", ["no-prior", "fixed-prior", "irm2", "two-state"])
    assert comparison.winner.model.name == name
    assert shared(comparison, name, parameter)["estimate"] == pytest.approx(truth, rel=0.25)


def test_data_that_say_nothing_decide_nothing():
    assert fit_observers(study("bisection-visual", 30), "bisection").winner is None
    assert fit_observers(study("discrimination", 1), "discrimination", ["irm2", "kalman"]).winner is None


def test_one_participant_cannot_decide_alone():
    trials = study("discrimination", 3, "no-prior")
    trials[trials["participant"] == "sim001"] = study("discrimination", 1, "irm2:g=0.6").astype(trials.dtypes)
    loner = Observer("own", "Own", {"g": Parameter(0.1, 0, 0.99)}, OBSERVERS["irm2"].rule)
    comparison = fit_observers(trials, "discrimination", ["no-prior", loner])
    assert comparison.ranked[0].model.name == "own"
    assert "without participant sim001" in comparison.doubt(comparison.ranked[1])


def test_an_estimate_at_a_bound_is_flagged_and_has_no_interval():
    repelled = Observer("repelled", "Repelled", {}, lambda noise: (Weights(1.3, 1), Weights(1, 0)))
    estimate = shared(fit_observers(study("discrimination", 4, repelled), "discrimination", ["irm1"]), "irm1", "g")
    assert (estimate["estimate"], estimate["at_bound"]) == (0, True)
    assert np.isnan(estimate["ci_low"])


def test_a_static_prior_is_not_fitted_to_choices():
    with pytest.raises(UserError, match="reproductions only"):
        fit_observers(study("discrimination", 1), "discrimination", ["bls"])

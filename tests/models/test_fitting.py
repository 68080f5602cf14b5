from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from support import study

from timeprior.analysis import fit_observers
from timeprior.analysis.observers.comparison import units_of
from timeprior.analysis.settings import load_settings
from timeprior.analysis.tasks import TASKS
from timeprior.config import UserError
from timeprior.models import OBSERVERS, Observer, Parameter, Population, Weights, find_observer, search
from timeprior.models.fitting import fit
from timeprior.models.likelihood import likelihood
from timeprior.models.model import Range
from timeprior.models.newton import maximise

THREE = ["irm1", "irm2", "kalman"]
NESTED = {"irm1": "no-prior", "irm2": "no-prior", "kalman": "no-prior", "kalman-weighted": "kalman"}


def arrays(trials):
    task = trials["task"].iloc[0]
    return units_of(task, TASKS[task].code(trials, load_settings()), load_settings()).trials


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
    trials = arrays(study("discrimination", 3))
    loglik = likelihood(OBSERVERS["kalman"], trials)

    def cost(x):
        return -loglik({"noise": np.exp(x[:3]), "bias": x[3:6], "q": np.exp(x[6]), "lapse": x[7]}).sum()

    peer = minimize(cost, [-1.5] * 3 + [0] * 3 + [-1, 0.05], bounds=[(-4, 1)] * 7 + [(1e-3, 0.5)])
    assert fit(OBSERVERS["kalman"], trials).loglik == pytest.approx(-peer.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("design", "settings", "names"),
    [
        (("discrimination", 46, "no-prior"), {"seed": 2}, ["irm2"]),  # units stuck where every response is a lapse
        (("discrimination", 46, "no-prior"), {"seed": 9}, ["irm1"]),  # a second top at many lapses
        (("discrimination", 10, "no-prior", Population(0.2, 0.1, 0.1, 0.2)), {"seed": 103}, ["irm2"]),
        (("discrimination", 10, "irm1"), {"seed": 108, "trials": 48}, ["kalman", "kalman-weighted"]),  # many tops
    ],
)
def test_no_model_fits_worse_than_one_nested_in_it(design, settings, names):
    trials = arrays(study(*design, **settings))
    logliks = {name: fit(OBSERVERS[name], trials).loglik for name in ("no-prior", *names)}
    for name in names:
        assert logliks[name] > logliks[NESTED[name]] - 0.02


def test_two_state_fits_no_worse_than_the_kalman_filter_in_it():
    trials = arrays(study("reproduction-visual", 4, "kalman", sessions=1))
    assert fit(OBSERVERS["two-state"], trials).loglik > fit(OBSERVERS["kalman"], trials).loglik - 0.02


def test_a_climb_that_is_cut_short_has_not_converged_and_gives_no_interval(monkeypatch):
    trials = arrays(study("discrimination", 2))
    assert fit(OBSERVERS["irm2"], trials).converged

    def ever_rising(points):
        return points.sum(-1)

    assert not maximise(ever_rising, np.zeros((2, 2)), np.full(2, -1e3), np.full(2, 1e3), own=1).converged
    monkeypatch.setattr(search, "maximise", lambda *given: maximise(*given[:5], most_steps=0))
    cut = fit(OBSERVERS["irm2"], trials)
    assert not cut.converged
    assert np.isnan(cut.estimates["g"].low).all()


def test_a_rule_that_is_undefined_beyond_its_bound_is_fitted_like_any_other():
    trials, irm1 = arrays(study("discrimination", 3, "no-prior")), OBSERVERS["irm1"]
    rooted = Observer("root", "Root", {"h": Parameter(0.1, 0, 0.9)}, lambda noise, h: irm1.rule(noise, np.sqrt(h)))
    fitted = fit(rooted, trials)
    assert fitted.converged
    assert fitted.loglik == pytest.approx(fit(irm1, trials).loglik, abs=0.05)


@pytest.mark.parametrize("name", ["fixed-prior", "optimal-prior", "bls", "kalman"])
def test_durations_sixty_times_as_long_give_the_same_fit(name):
    short = arrays(study("reproduction-visual", 3, "fixed-prior:width_s=0.2", Population(max_lapse=0.1), sessions=1))
    times = {field: 60 * getattr(short, field) for field in ("typical_s", "durations_s", "response")}
    long = replace(short, ranges=Range(*(60 * field for field in short.ranges)), **times)
    first, second = (fit(OBSERVERS[name], trials) for trials in (short, long))
    thinner = first.n_obs * np.log(60)  # the densities are in seconds
    assert second.loglik + thinner == pytest.approx(first.loglik, abs=0.01)
    assert second.stated_loglik + thinner == pytest.approx(first.stated_loglik, abs=0.01)
    for parameter, value in first.values.items():
        assert second.values[parameter] == pytest.approx(value * (60 if parameter.endswith("_s") else 1), rel=0.01)


def test_a_width_that_the_user_chose_is_not_scaled():
    assert find_observer("fixed-prior:width_s=10").scaled_to([30, 120]).values == {"width_s": 10}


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

"""The closed forms, against the models written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import multivariate_normal, norm
from support import study

from timeprior.analysis.observers.comparison import units_of
from timeprior.analysis.settings import load_settings
from timeprior.analysis.tasks import TASKS
from timeprior.models import OBSERVERS
from timeprior.models.likelihood import likelihood
from timeprior.models.model import Range
from timeprior.models.observers import kalman_gain
from timeprior.models.simulation import respond

NOISE, BIAS = 0.25, 0.03


def arrays(trials):
    task = trials["task"].iloc[0]
    return units_of(task, TASKS[task].code(trials, load_settings()), load_settings()).trials


def step(name, reference, first, second, position):
    """One trial of each model: the decision variable, and the next reference."""
    gain = kalman_gain(NOISE, 0.18) if "kalman" in name else 0.85
    after_first = reference + gain * (first - reference)
    after_second = after_first + gain * (second - after_first)
    if name == "no-prior":
        return second - first, reference
    if name == "irm1":
        return second - after_first, after_first
    if name == "kalman-weighted":
        gains = (gain, 0.5 * gain) if position == 1 else (0.5 * gain, gain)
        kept = reference + gains[0] * (first - reference)
        return after_second - after_first, kept + gains[1] * (second - kept)
    return after_second - after_first, after_second


def particle_filter(name, trials, particles):
    rng, total = np.random.default_rng(1), 0.0
    reference = np.full(particles, np.log(trials.typical_s[0]))
    for (first, second), position, response in zip(
        np.log(trials.durations_s), trials.standard_position, trials.response, strict=True
    ):
        errors = NOISE * rng.standard_normal((2, particles))
        errors[1] = -errors[0] if trials.shared_marker else errors[1]
        # Given the reference the choice is a probit, which spares the total most of the sampling error.
        centre = step(name, reference, first, second, position)[0] + BIAS
        slopes = [step(name, 0, *unit, position)[0] for unit in ((1, 0), (0, 1))]
        sd = NOISE * (abs(slopes[0] - slopes[1]) if trials.shared_marker else np.hypot(*slopes))
        difference, reference = step(name, reference, first + errors[0], second + errors[1], position)
        if not np.isnan(response):
            total += np.log(0.01 + 0.98 * ndtr((2 * response - 1) * centre / sd).mean())
            weights = np.cumsum(0.01 + 0.98 * ((difference + BIAS > 0) == response))
            # Systematic resampling: a particle has a copy for each whole number that its weight spans.
            copies = np.diff((weights * (particles / weights[-1]) + rng.random()).astype(int), prepend=0)
            reference = np.repeat(reference, copies)
    return total


@pytest.mark.parametrize(
    ("name", "preset", "settings"),
    [
        *(
            (name, "discrimination", {"standard_position": "mixed"})
            for name in ("no-prior", "irm1", "irm2", "kalman-weighted")
        ),
        ("kalman", "discrimination", {}),
        ("kalman", "bisection-visual", {"sessions": 1, "trials": 200}),
    ],
)
def test_the_choice_likelihood_agrees_with_a_particle_filter(name, preset, settings):
    trials = arrays(study(preset, 1, name, **settings))
    ours = likelihood(OBSERVERS[name], trials)({"noise": NOISE, "bias": BIAS, "lapse": 0.02})
    particles = 1 if name == "no-prior" else 150_000  # its reference plays no part
    assert ours.item() == pytest.approx(particle_filter(name, trials, particles), abs=0.05)


@pytest.mark.parametrize("name", ["no-prior", "irm2", "kalman", "two-state"])
def test_the_reproduction_likelihood_is_a_multivariate_normal(name):
    trials = arrays(study("reproduction-visual", 1, sessions=1, practice_trials=3))
    trials = replace(trials, response=np.where(np.arange(58) == 20, np.nan, trials.response))
    percept, memory, _ = OBSERVERS[name].weights(NOISE)[0]
    back = np.subtract.outer(np.arange(58), np.arange(58))
    weights = percept * np.eye(58) + np.where(
        back > 0, (1 - percept) * memory * (1 - memory) ** np.maximum(back - 1, 0), 0
    )
    mean = weights @ np.log(trials.durations_s[:, 0]) + (1 - weights.sum(axis=1)) * np.log(trials.typical_s[0]) + BIAS
    covariance, seen = NOISE**2 * weights @ weights.T + 0.1**2 * np.eye(58), ~np.isnan(trials.response)
    logs = np.log(trials.response[seen])
    direct = multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).logpdf(logs) - logs.sum()
    assert likelihood(OBSERVERS[name], trials)(
        {"noise": NOISE, "bias": BIAS, "motor": 0.1, "lapse": 0}
    ).item() == pytest.approx(direct)


def test_the_gaussian_priors_likelihood_uses_the_estimates_true_variance():
    trials = arrays(study("reproduction-visual", 1, "fixed-prior", sessions=1))
    samples = trials.durations_s[:, 0]
    sigma = NOISE * samples.mean()
    weight = 0.12**2 / (0.12**2 + sigma**2)
    mean, variance = samples.mean() + weight * (samples - samples.mean()), (weight * sigma) ** 2
    direct = norm.logpdf(trials.response, mean, np.sqrt(variance + 0.1**2 * (mean**2 + variance))).sum()
    ours = likelihood(OBSERVERS["fixed-prior"], trials)({"noise": NOISE, "bias": 0, "motor": 0.1, "lapse": 0})
    assert ours.item() == pytest.approx(direct, abs=0.01)
    assert tuple(field[0] for field in trials.ranges) == pytest.approx(Range.of(samples))


@pytest.mark.parametrize("name", ["no-prior", "kalman", "bls"])
def test_every_model_gives_a_density_in_seconds(name):
    """So that models of log durations and of durations are comparable."""
    trials = arrays(study("reproduction-visual", 1, sessions=1, trials=11))
    grid, values = np.linspace(0.01, 3, 300), {"noise": 0.15, "bias": BIAS, "motor": 0.1, "lapse": 0}
    density = [
        np.exp(likelihood(OBSERVERS[name], replace(trials, response=np.r_[np.full(10, np.nan), held]))(values).item())
        for held in grid
    ]
    assert np.trapezoid(density, grid) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["irm1", "kalman-weighted"])
def test_a_table_is_answered_as_trial_by_trial(name):
    trials = arrays(study("discrimination", 2, standard_position="mixed", trials=40))
    answers = respond(OBSERVERS[name], {"noise": NOISE, "bias": BIAS}, trials, np.random.default_rng(3))[0]
    sensed = np.log(trials.durations_s) + NOISE * np.random.default_rng(3).standard_normal((2, 88)).T
    for row in range(88):
        if trials.earlier[row] == 0:
            reference = np.log(trials.typical_s[row])
        difference, reference = step(name, reference, *sensed[row], trials.standard_position[row])
        assert answers[row] == (difference + BIAS > 0)

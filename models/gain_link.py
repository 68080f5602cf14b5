"""Does the reference weigh more in noisier people?

At steady state a Kalman filter is IRM2, and only the group tells them apart. Across participants,

    log(g / (1 - g)²) = a + β log σ + τ ε,     log σ ~ Normal,

where an internal reference model has β = 0, and a Kalman filter with one q has β = 2 and τ = 0.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads its submodules only when they are used

from .data import Choices, Floats
from .fitting import Fit, Z
from .likelihood import likelihood
from .observers import IRM2, kalman_gain

BETA_LIMIT = 10.0
_ODDS = np.linspace(-8, 4, 13)  # log(g / (1 - g)²), for g from 0.0003 to 0.87
_FINE_ODDS = np.linspace(-8, 4, 121)
_MIN_TAU = 0.07  # the finest spread that the grid resolves


class GainLink(NamedTuple):
    """A bound of the interval is infinite where the data set none within ±BETA_LIMIT."""

    beta: float
    ci_low: float
    ci_high: float
    tau: float
    chi2_against_0: float
    chi2_against_2: float


def gain_link(trials: Choices, irm2: Fit) -> GainLink:
    """β with its profile-likelihood interval. Each participant's σ and g are integrated out on a grid."""
    log_noise, surface = _surfaces(trials, irm2)
    fitted = np.log(irm2.values["noise"])
    centred = log_noise - fitted.mean()
    g = max(irm2.values["g"], 0.01)

    def cost(parameters: Floats) -> tuple[float, Floats]:
        """Minus the marginal log-likelihood, and its gradient."""
        beta, a, tau, mean, sd = parameters
        noise_z, odds_z = (centred - mean) / sd, (_FINE_ODDS - a - beta * centred[:, None]) / tau
        noise_prior, odds_prior = _gaussian(noise_z), _gaussian(odds_z)
        prior = noise_prior[:, None] * odds_prior
        marginal = surface @ prior.ravel() + 1e-300
        counts = ((1 / marginal) @ surface).reshape(prior.shape) * prior  # expected participants in each cell
        by_noise = counts.sum(1)
        odds_excess, noise_excess = (counts - by_noise[:, None] * odds_prior, by_noise - counts.sum() * noise_prior)
        shift = (odds_excess * odds_z).sum(1) / tau
        gradient = (shift @ centred, shift.sum(), (odds_excess * odds_z**2).sum() / tau)
        gradient += (noise_excess @ noise_z / sd, noise_excess @ noise_z**2 / sd)
        return -np.log(marginal).sum(), -np.array(gradient)

    def best(start: Floats, beta: float | None = None) -> tuple[float, Floats]:
        slope = (-BETA_LIMIT, BETA_LIMIT) if beta is None else (beta, beta)
        bounds = [slope, (_ODDS[0], _ODDS[-1]), (_MIN_TAU, 5), (centred[0], centred[-1]), (0.03, 3)]
        found = scipy.optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8})
        return float(found.fun), found.x

    neutral = np.array([1, np.log(g / (1 - g) ** 2), 0.5, 0, max(fitted.std(), 0.1)])
    nulls = [best(neutral, beta) for beta in (0, 2)]
    least, estimate = min((best(start) for _, start in nulls), key=lambda found: found[0])

    def excess(beta: float) -> float:
        start = np.array([beta, estimate[1], max(estimate[2], 0.3), *estimate[3:]])
        return np.sqrt(max(2 * (best(start, beta)[0] - least), 0)) - Z

    def end(limit: float) -> float:
        crossed = excess(limit) > 0 > excess(estimate[0])
        return float(scipy.optimize.brentq(excess, estimate[0], limit, xtol=0.005)) if crossed else limit * np.inf

    against_0, against_2 = (max(2 * (null - least), 0) for null, _ in nulls)
    return GainLink(float(estimate[0]), end(-BETA_LIMIT), end(BETA_LIMIT), float(estimate[2]), against_0, against_2)


def _surfaces(trials: Choices, irm2: Fit) -> tuple[Floats, Floats]:
    """A grid of log σ, and each unit's likelihood on it and the odds, as units × cells."""
    values = irm2.values
    ends = np.log(values["noise"].min()) - 0.7, np.log(values["noise"].max()) + 0.4
    coarse, fine = (np.linspace(*ends, max(12, int((ends[1] - ends[0]) / step))) for step in (0.2, 0.03))
    gain = kalman_gain(np.exp(_ODDS / 2), 1.0)[:, None]  # since σ² / q = g / (1 - g)²
    # The bias is carried along as the same shift of the PSE.
    fixed = {"g": 1 - gain, "bias": values["bias"] * gain / (1 - values["g"]), "lapse": values["lapse"]}
    loglik = likelihood(IRM2, trials)
    grid = np.array([loglik(fixed | {"noise": np.exp(log_noise)}) for log_noise in coarse])
    spline = scipy.interpolate.CubicSpline
    surface = spline(_ODDS, spline(coarse, grid)(fine), axis=1)(_FINE_ODDS).reshape(-1, trials.units)
    surface -= surface.max(0)
    return fine, np.ascontiguousarray(np.exp(np.maximum(surface, -200)).T)


def _gaussian(z: Floats) -> Floats:
    """Normal weights along the last axis that sum to 1."""
    weights = np.exp(np.maximum(((z**2).min(-1, keepdims=True) - z**2) / 2, -200))
    return weights / weights.sum(-1, keepdims=True)

"""Observers with a static prior over the session's durations (Cicchini et al., 2012).

A measurement is the sample plus Gaussian noise of SD σ_L = Weber fraction × the range's mean, in seconds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from .model import Model, Parameter, Range, Values

# Gauss-Hermite quadrature over the measurement's noise.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(11)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class StaticPrior(Model):
    """`rule(measured, sigma_l, range, **parameters)` gives the estimate of the sample."""

    rule: Callable[..., Values]

    def estimate(self, measured: Values, weber: Values, span: Range) -> Values:
        return self.rule(measured, weber * span.mean, span, **self.values)

    def moments(self, sample_s: Values, weber: Values, span: Range) -> tuple[Values, Values]:
        """The variance is the estimate's own, and not the posterior's, which the paper's Eq. 9 gives."""
        noise = np.multiply.outer(_NODES, weber * span.mean * np.ones_like(sample_s))
        estimates = self.estimate(sample_s + noise, weber, span)
        mean = np.tensordot(_WEIGHTS, estimates, 1)
        return mean, np.tensordot(_WEIGHTS, (estimates - mean) ** 2, 1)


def squared_error(sigma_l: Values, sigma_p: Values, sigma_s: Values) -> Values:
    """The paper's Eq. 11, whose variance term is the posterior's."""
    total = sigma_l**2 + sigma_p**2
    return (sigma_l**2 * sigma_s / total) ** 2 + sigma_l**2 * sigma_p**2 / total


def optimal_width(sigma_l: Values, sigma_s: Values) -> Values:
    """The paper's Eq. 12: the prior's SD that minimises Eq. 11."""
    return np.sqrt(np.maximum(2 * sigma_s**2 - sigma_l**2, 0))


def _fixed(measured: Values, sigma_l: Values, span: Range, width_s: Values) -> Values:
    return span.mean + (measured - span.mean) * width_s**2 / (width_s**2 + sigma_l**2)


def _optimal(measured: Values, sigma_l: Values, span: Range, limit_s: Values) -> Values:
    return _fixed(measured, sigma_l, span, np.maximum(optimal_width(sigma_l, span.sd), limit_s))


def _bls(measured: Values, sigma_l: Values, span: Range) -> Values:
    """The mean of a normal truncated to the range, mirrored into the lower tail where logs keep it exact."""
    centre, half = (span.low + span.high) / 2, np.maximum((span.high - span.low) / 2, 1e-6)
    distance = np.abs(measured - centre)
    far, near = (-half - distance) / sigma_l, (half - distance) / sigma_l
    log_near = log_ndtr(near)
    mass = -np.expm1(log_ndtr(far) - log_near)
    pull = (np.exp(-(near**2) / 2 - log_near) - np.exp(-(far**2) / 2 - log_near)) / mass / np.sqrt(2 * np.pi)
    return centre + np.sign(measured - centre) * (distance - sigma_l * pull)


_WIDTH = Parameter(0.12, 0.005, 5, seconds=True)
_LIMIT = Parameter(0.09, 0.001, 5, seconds=True)

BLS = StaticPrior("bls", "BLS", {}, _bls)
FIXED_PRIOR = StaticPrior("fixed-prior", "Fixed prior", {"width_s": _WIDTH}, _fixed)
OPTIMAL_PRIOR = StaticPrior("optimal-prior", "Optimal prior", {"limit_s": _LIMIT}, _optimal)

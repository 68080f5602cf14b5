"""Observers that carry a reference from one duration to the next.

Each senses x = log(duration) + Gaussian noise, and makes two linear updates:

    percept   = reference + weights.percept * (x - reference)
    reference = reference + weights.memory  * (x - reference)

so a model is no more than its parameters and the rule that turns them into weights.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .model import Model, Parameter, Range, Values


class Weights(NamedTuple):
    """The weight of a new observation in what is perceived, and in the reference left behind.

    Where the duration is the comparison, its weight in later trials' reference is `memory * comparison`.
    """

    percept: Values
    memory: Values
    comparison: Values = 1.0


@dataclass(frozen=True)
class Observer(Model):
    """`rule(noise, **parameters)` gives the weights of a trial's first and second duration."""

    rule: Callable[..., tuple[Weights, Weights]]
    # A simpler observer and the values that turn this one into it. Its fit is one more start for this one's.
    nested: "tuple[Observer, Mapping[str, float]] | None" = None

    def weights(self, noise: Values) -> tuple[Weights, Weights]:
        return self.rule(noise, **self.values)

    def moments(self, sample_s: Values, weber: Values, span: Range) -> tuple[Values, Values]:
        """To first order in the noise, once the reference has settled."""
        percept, memory, _ = self.weights(weber)[0]
        spread = (span.sd / span.mean) ** 2
        reference = span.mean * np.exp(-spread / 2)
        mean = reference * (sample_s / reference) ** percept * np.ones_like(weber)
        wander = memory / (2 - memory) * (weber**2 + spread)
        return mean, mean**2 * ((percept * weber) ** 2 + (1 - percept) ** 2 * wander)


def perceive(
    reference: Values, sensed: Sequence[Values], weights: Sequence[Weights], standard_position: Values = 1
) -> tuple[list[Values], Values]:
    """The percept of each of a trial's durations, and the reference that later trials inherit."""
    percepts, lasting = [], reference
    for position, (x, weight) in enumerate(zip(sensed, weights, strict=False), start=1):
        percepts.append(reference + weight.percept * (x - reference))
        reference = reference + weight.memory * (x - reference)
        share = 1 + (position != standard_position) * (weight.comparison - 1)
        lasting = lasting + share * weight.memory * (x - lasting)
    return percepts, lasting


def kalman_gain(noise: Values, q: Values) -> Values:
    """The fixed point of k = (p + q) / (p + q + σ²) and p = k σ²: Eq. 3 and 4 of de Jong et al. (2021)."""
    return 2 / (1 + (1 + 4 * noise**2 / q) ** 0.5)


_UNBIASED = Weights(percept=1.0, memory=0.0)


def _no_prior(noise: Values) -> tuple[Weights, Weights]:
    return _UNBIASED, _UNBIASED


def _irm1(noise: Values, g: Values) -> tuple[Weights, Weights]:
    return Weights(1 - g, 1 - g), _UNBIASED


def _irm2(noise: Values, g: Values) -> tuple[Weights, Weights]:
    return Weights(1 - g, 1 - g), Weights(1 - g, 1 - g)


def _kalman(noise: Values, q: Values, scale: Values = 1.0) -> tuple[Weights, Weights]:
    gain = kalman_gain(noise, q)
    return Weights(gain, gain, scale), Weights(gain, gain, scale)


def _two_state(noise: Values, q: Values, v: Values) -> tuple[Weights, Weights]:
    """Glasauer & Shi's filter at steady state: stimuli vary by v around a mean that drifts by q."""
    scatter = v + noise**2
    doubt = (q + (q**2 + 4 * q * scatter) ** 0.5) / 2  # the variance of the estimated mean
    weights = Weights((doubt + v) / (doubt + scatter), doubt / (doubt + scatter))
    return weights, weights


_G = Parameter(0.15, low=0.0, high=0.99)
_Q = Parameter(0.18, low=1e-4, high=100.0)  # a gain of 0.84 at σ = 0.2, as in de Jong et al.
_V = Parameter(0.05, low=1e-5, high=100.0)

NO_PRIOR = Observer("no-prior", "No prior", {}, _no_prior)
IRM1 = Observer("irm1", "IRM1", {"g": _G}, _irm1, (NO_PRIOR, {"g": 0}))
IRM2 = Observer("irm2", "IRM2", {"g": _G}, _irm2, (NO_PRIOR, {"g": 0}))
KALMAN = Observer("kalman", "Kalman", {"q": _Q}, _kalman, (NO_PRIOR, {"q": _Q.high}))
KALMAN_WEIGHTED = Observer(
    "kalman-weighted", "Weighted Kalman", {"q": _Q, "scale": Parameter(0.5, 0, 1.5)}, _kalman, (KALMAN, {"scale": 1})
)
TWO_STATE = Observer(
    "two-state", "Two-state", {"q": Parameter(0.005, 1e-7, _Q.high), "v": _V}, _two_state, (KALMAN, {"v": _V.low})
)

"""Tell models apart by what they do, since a script's rule can change and keep its name."""

import hashlib

import numpy as np

from .data import Floats
from .model import Model, Parameter, Range
from .observers import Observer
from .priors import StaticPrior

_PROBES = 5000


def fingerprint(model: Model) -> str:
    """A digest of the name, the parameters, and the rule's results over all that a simulation or a fit may ask."""
    rng = np.random.default_rng(0)
    noise = _log_uniform(0.005, 3, rng)
    varied = model.at({name: _draw(parameter, rng) for name, parameter in model.parameters.items()})
    results = []
    with np.errstate(all="ignore"):  # a rule need not be finite in every corner
        if isinstance(varied, Observer):
            results = [weight for weights in varied.weights(noise) for weight in weights]
        if isinstance(varied, StaticPrior):
            mean = _log_uniform(0.02, 200, rng)
            below, above, sd = mean * rng.random((3, _PROBES))
            measured = mean * rng.uniform(-1, 4, _PROBES)  # noise takes it beyond the range too
            results = [varied.estimate(measured, noise, Range(mean - below, mean + above, mean, sd))]
    table = np.array(np.broadcast_arrays(noise, *results), float)
    return hashlib.sha256(repr((model.name, dict(model.parameters))).encode() + table.tobytes()).hexdigest()


def _draw(parameter: Parameter, rng: np.random.Generator) -> Floats:
    """Half are the stated value, which simulations use, and the rest lie anywhere between the bounds."""
    low, high = parameter.low, parameter.high
    anywhere = _log_uniform(low, high, rng) if parameter.logarithmic else rng.uniform(low, high, _PROBES)
    return np.where(rng.random(_PROBES) < 0.5, parameter.value, anywhere)


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), _PROBES))

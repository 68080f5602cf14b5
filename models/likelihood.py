"""The likelihood of choices and reproductions under any observer."""

from collections.abc import Callable, Mapping

import numpy as np

from ..config import UserError
from .data import Choices, Floats, Reproductions, Trials
from .model import Model, Parameter, Range, Values
from .observers import Observer, perceive
from .priors import StaticPrior

# From parameter values, each as sets × units or broadcastable to that, to log-likelihoods of that shape.
Likelihood = Callable[[Mapping[str, Values]], Floats]

_NODES = 21  # at which a static prior's moments are tabulated over its range


def trait_parameters(model: Model, trials: Trials) -> dict[str, Parameter]:
    """The parameters that people have under any model."""
    traits = {
        "noise": Parameter(0.15, 0.005, 3, shared=False),
        "bias": Parameter(0, -0.95, 1.5, shared=False),
        "lapse": Parameter(0.02, 0.001, 0.5, linear=True),
    }
    # An observer who shifts nothing has one kind of scatter, which cannot be split into sensory and motor.
    if isinstance(trials, Reproductions) and (model.parameters or isinstance(model, StaticPrior)):
        traits["motor"] = Parameter(0.1, 0.005, 2, shared=False)
    return traits


def likelihood(model: Model, trials: Trials) -> Likelihood:
    """Of choices, or the density of reproductions in seconds, so that all models of a task are comparable."""
    if isinstance(model, Observer):
        return _dynamic(model, trials)
    if isinstance(model, StaticPrior) and isinstance(trials, Reproductions):
        return _static(model, trials)
    raise UserError(f"The observer {model.name} can be fitted to reproductions only.")


def _by_unit(values: Mapping[str, Values], units: int) -> dict[str, Floats]:
    *arrays, _ = np.broadcast_arrays(*values.values(), np.empty((1, units)))
    return {"motor": np.zeros(arrays[0].shape)} | dict(zip(values, arrays, strict=True))


def _dynamic(observer: Observer, trials: Trials) -> Likelihood:
    from . import kernels  # only a fit pays for importing the compiler

    choice = isinstance(trials, Choices)
    correlation = -1 if isinstance(trials, Choices) and trials.shared_marker else 0
    x = np.ascontiguousarray(np.log(trials.durations_s)[:, [0, -1]])
    start = np.where(trials.earlier == 0, np.log(trials.typical_s), np.nan)
    response = np.array(trials.response if choice else np.log(trials.response))
    unit, order, units = np.array(trials.unit), trials.standard_position - 1, trials.units
    jacobian = 0 if choice else np.bincount(unit, np.nan_to_num(response), units)
    positions = np.arange(1, trials.standard_position.max() + 1)
    # Perceiving the three basis vectors gives the weights of the reference and of each duration.
    reference, *sensed = np.eye(3)[..., None, None, None]

    def evaluate(values: Mapping[str, Values]) -> Floats:
        own = {name: value[..., None] for name, value in _by_unit(values, units).items()}
        weights = observer.at(own).weights(own["noise"])
        percepts, after = perceive(reference, sensed[: 1 + choice], weights, positions)
        seen = percepts[1] - percepts[0] if choice else percepts[0]

        def covariance(a: Floats, b: Floats) -> Floats:
            return own["noise"] ** 2 * (a[1] * b[1] + a[2] * b[2] + correlation * (a[1] * b[2] + a[2] * b[1]))

        noise = covariance(seen, seen) + own["motor"] ** 2, covariance(after, after), covariance(seen, after)
        forms = np.stack(np.broadcast_arrays(*seen, *after, *noise, own["bias"], own["lapse"]), axis=-1)
        return kernels.filter_reference(np.ascontiguousarray(forms), unit, order, start, x, response, choice) - jacobian

    return evaluate


def _static(prior: StaticPrior, trials: Reproductions) -> Likelihood:
    from . import kernels

    ranges, units, answered = trials.ranges, trials.units, ~np.isnan(trials.response)
    owner = np.zeros(len(ranges.low), int)
    owner[trials.range] = trials.unit
    nodes = np.linspace(ranges.low, ranges.high, _NODES, axis=-1)
    which, unit, held = trials.range[answered], trials.unit[answered], trials.response[answered]
    width = np.maximum(ranges.high - ranges.low, 1e-9)[which]
    place = (_NODES - 1) * (trials.durations_s[answered, 0] - ranges.low[which]) / width
    node = np.clip(place.astype(np.int64), 0, _NODES - 2)
    span = Range(*(field[:, None] for field in ranges))

    def evaluate(values: Mapping[str, Values]) -> Floats:
        by_unit = _by_unit({**prior.values, **values}, units)
        own = {name: value[:, owner, None] for name, value in by_unit.items()}
        # Most sets of a fit differ only in bias, motor noise or lapses, and so have the same estimate.
        names = ["noise", *prior.parameters]
        keys = [b"".join(by_unit[name][index].tobytes() for name in names) for index in range(len(own["noise"]))]
        first, inverse = np.unique([keys.index(key) for key in keys], return_inverse=True)
        distinct = {name: own[name][first] for name in names}
        mean, variance = (moment[inverse] for moment in prior.at(distinct).moments(nodes, distinct["noise"], span))
        gain = 1 + own["bias"]
        sd = np.sqrt(variance * (gain**2 + own["motor"] ** 2) + (mean * own["motor"]) ** 2)
        mean, sd = (np.ascontiguousarray(table.reshape(len(keys), -1)) for table in (mean * gain, sd))
        lapse = np.array(by_unit["lapse"], float, order="C")
        return kernels.static_holds(mean, sd, lapse, unit, which * _NODES + node, place - node, held)

    return evaluate

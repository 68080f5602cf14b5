"""Fit an observer to every trial by maximum likelihood."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..config import UserError
from .data import Choices, Floats, Trials
from .likelihood import likelihood, trait_parameters
from .model import Model, Parameter, Values
from .newton import Optimum, integrate_units, maximise

Z = 1.959964  # standard errors to each end of a 95% interval
_OTHER_STARTS = (0.3, 0.7)  # as shares of the way between a parameter's bounds
_MANY_LAPSES = 0.1


class Estimate(NamedTuple):
    """Each field has one entry for each unit, or a single one where the parameter is shared."""

    value: Floats
    low: Floats
    high: Floats
    at_bound: np.ndarray
    shared: bool


@dataclass(frozen=True)
class Fit:
    model: Model
    estimates: Mapping[str, Estimate]
    fixed: Mapping[str, float]
    logliks: Floats  # of each unit
    stated_loglik: float  # the best with the model's own parameters held at their stated values
    n_obs: int
    converged: bool
    integrated: bool  # whether shared estimates have the units' own integrated out

    @property
    def values(self) -> dict[str, Values]:
        fitted = {name: each.value[0] if each.shared else each.value for name, each in self.estimates.items()}
        return {"motor": 0.0, **self.fixed, **fitted}

    @property
    def loglik(self) -> float:
        return float(self.logliks.sum())

    @property
    def n_params(self) -> int:
        return sum(len(estimate.value) for estimate in self.estimates.values())

    @property
    def bic(self) -> float:
        return self.n_params * math.log(self.n_obs) - 2 * self.loglik


def fit(model: Model, trials: Trials, lapse: float | None = None) -> Fit:
    """The best of several starts, with Wald intervals on each parameter's own scale. `lapse` fixes that rate.

    The log-likelihood is the maximum's. With a roving standard, shared estimates are then moved by integrating
    the units' own out.
    """
    traits = trait_parameters(model, trials)
    if clash := set(model.parameters) & {*traits, "motor"}:
        raise UserError(f"{model.name}: every observer has {clash.pop()} already. Name the parameter otherwise.")
    fixed = {} if lapse is None else {"lapse": lapse}
    free = {name: each for name, each in (traits | dict(model.parameters)).items() if name not in fixed}
    names = sorted(free, key=lambda name: free[name].shared)
    own = sum(not each.shared for each in free.values())
    low, high, default = (
        np.array([_working(free[name], getattr(free[name], field)) for name in names])
        for field in ("low", "high", "value")
    )
    loglik = likelihood(model, trials)

    def objective(points: Floats) -> Floats:
        return loglik(fixed | {name: _natural(free[name], points[..., i]) for i, name in enumerate(names)})

    if not np.isfinite(objective(default[None, None])).all():
        raise UserError(f"{model.name}: its rule gives no finite likelihood at its parameters' values.")

    def climb(start: Floats, held: ArrayLike = False, at: ArrayLike = np.nan) -> Optimum:
        """With the parameters marked in `held` fixed `at` those values."""
        return maximise(objective, *(np.where(held, at, each) for each in (start, low, high)), own=own)

    varied = np.isin(names, list(model.parameters))
    stated = climb(np.tile(default, (trials.units, 1)), varied, default)
    best = climb(stated.point)
    starts = [np.where(varied, low + share * (high - low), best.point) for share in _OTHER_STARTS if varied.any()]
    # Little noise and many lapses can explain the same errors as the reverse.
    if isinstance(trials, Choices) and lapse is None:
        starts.append(climb(best.point, np.isin(names, "lapse"), _MANY_LAPSES).point)
    for other in map(climb, starts):
        if other.values.sum() > best.values.sum() + 0.01:
            best = other

    # The expansion overshoots along a ridge, and only a roving standard tells the reference's weight well from noise.
    integrate = best.converged and model.parameters and isinstance(trials, Choices) and trials.roving
    points = integrate_units(objective, best, low, high) if integrate else best.point
    estimates = {}
    for index, name in enumerate(names):
        parameter = free[name]
        rows = slice(1 if parameter.shared else None)
        point, reach = points[rows, index], Z * np.sqrt(best.variance[rows, index])
        at_bound = np.minimum(point - low[index], high[index] - point) < 1e-6
        # A Wald interval means nothing at a bound.
        ends = np.clip(point + np.outer([-1, 1], np.where(at_bound, np.nan, reach)), low[index], high[index])
        value, lower, upper = _natural(parameter, np.vstack([point, ends]))
        estimates[name] = Estimate(value, lower, upper, at_bound, parameter.shared)
    return Fit(
        model,
        estimates,
        fixed,
        best.values,
        float(stated.values.sum()),
        int(np.isfinite(trials.response).sum()),
        best.converged,
        bool(integrate),
    )


def _working(parameter: Parameter, value: float) -> float:
    return math.log(value) if parameter.logarithmic else value


def _natural(parameter: Parameter, working: Floats) -> Floats:
    return np.exp(working) if parameter.logarithmic else working

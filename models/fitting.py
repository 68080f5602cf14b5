"""Fit an observer to every trial by maximum likelihood."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..config import UserError
from .data import Choices, Floats, Trials
from .likelihood import likelihood, trait_parameters
from .model import Model, Parameter, Values
from .newton import integrate_units
from .observers import Observer
from .search import Search

Z = 1.959964  # standard errors to each end of a 95% interval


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
    """The highest top that a search finds, with Wald intervals on each parameter's own scale. `lapse` fixes that rate.

    The log-likelihood is the maximum's. With a roving standard, shared estimates are then moved by integrating
    the units' own out.
    """
    free, search = _free_parameters(model, trials, lapse), _search(model, trials, lapse)
    low, high = search.low, search.high
    if not np.isfinite(search.objective(search.default[None, None])).all():
        raise UserError(f"{model.name}: its rule gives no finite likelihood at its parameters' values.")
    stated = search.at_stated_values()
    best = search.best(stated.point)

    # The expansion overshoots along a ridge, and only a roving standard tells the reference's weight well from noise.
    integrate = best.converged and model.parameters and isinstance(trials, Choices) and trials.roving
    points = integrate_units(search.objective, best, low, high) if integrate else best.point
    estimates = {}
    for index, (name, parameter) in enumerate(free.items()):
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
        {} if lapse is None else {"lapse": lapse},
        best.values,
        stated.total,
        int(np.isfinite(trials.response).sum()),
        best.converged,
        bool(integrate),
    )


def _free_parameters(model: Model, trials: Trials, lapse: float | None) -> dict[str, Parameter]:
    """Those of each unit come first, and then the shared ones."""
    traits = trait_parameters(model, trials)
    if clash := set(model.parameters) & {*traits, "motor"}:
        raise UserError(f"{model.name}: every observer has {clash.pop()} already. Name the parameter otherwise.")
    if lapse is not None:
        del traits["lapse"]
    free = traits | dict(model.scaled_to(trials.durations_s).parameters)
    return dict(sorted(free.items(), key=lambda item: item[1].shared))


def _search(model: Model, trials: Trials, lapse: float | None) -> Search:
    free, loglik = _free_parameters(model, trials, lapse), likelihood(model, trials)

    def objective(points: Floats) -> Floats:
        values = {name: _natural(each, points[..., i]) for i, (name, each) in enumerate(free.items())}
        with np.errstate(all="ignore"):  # the search passes over points where a rule is not finite
            return loglik({"lapse": lapse} | values)

    default, low, high = (
        np.array([_working(each, getattr(each, field)) for each in free.values()]) for field in ("value", "low", "high")
    )
    nested = None
    if isinstance(model, Observer) and model.nested:
        simpler, values = model.nested
        nested = _search(simpler, trials, lapse), {name: _working(free[name], value) for name, value in values.items()}
    own = sum(not each.shared for each in free.values())
    return Search(objective, trials, list(free), own, default, low, high, model.parameters, lapse, nested)


def _working(parameter: Parameter, value: float) -> float:
    return math.log(value) if parameter.logarithmic else value


def _natural(parameter: Parameter, working: Floats) -> Floats:
    return np.exp(working) if parameter.logarithmic else working

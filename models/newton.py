"""Newton's method for a sum of units' log-likelihoods, each with parameters of its own and some shared.

The Hessian is then an arrowhead, so all units take their step together and the cost is linear in their number.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .data import Floats

# From points, as sets × units × parameters with the shared ones last, to values as sets × units.
Objective = Callable[[Floats], Floats]

TOLERANCE = 2e-3  # in log-likelihood
_H = 1e-4
_LONGEST_STEP = 1.5
_FLAT = 1e-4
_PINNED = 1.0
_SHARED_SHARES = (1, 0.3, 0.05, 0)
# How much of its own step a unit may take, and whether it follows the shared parameters. It can always stay put.
_OWN_SHARES = np.array([1, 0.3, 0.03, 0])[:, None, None]
_FOLLOWS = _OWN_SHARES > 0
_PROBES = (0.1, 0.01, 0.001, -0.001, -0.01, -0.1)


class Optimum(NamedTuple):
    point: Floats  # units × parameters
    values: Floats
    variance: Floats  # of each entry of `point`, with all others free
    converged: bool
    follow: Floats  # units × own × shared: how each unit's best point moves with the shared parameters
    shared_covariance: Floats

    @property
    def total(self) -> float:
        return float(self.values.sum())


class _Step(NamedTuple):
    """The way to the top of a quadratic with the slopes and curvatures at one point."""

    own: Floats  # units × own, were the shared parameters to stay
    shared: Floats
    promised: float
    variance: Floats
    follow: Floats
    shared_covariance: Floats

    @property
    def whole(self) -> Floats:
        return np.hstack([self.own + self.follow @ self.shared, np.tile(self.shared, (len(self.own), 1))])


def maximise(
    objective: Objective,
    point: Floats,
    low: Floats,
    high: Floats,
    own: int,
    most_steps: int = 100,
    tolerance: float = TOLERANCE,
) -> Optimum:
    """Climb to the nearest top from `point`, of which the first `own` columns belong to each unit alone.

    A parameter whose bounds are equal is held there.
    """
    for _ in range(most_steps):
        before, gradient, curvature = _derivatives(objective, point, low < high)
        if not np.isfinite(before).all():
            break
        # A rule can be undefined just beyond a bound, as a square root is. Such a parameter is left to the probes.
        known = np.isfinite(np.einsum("uii->ui", curvature)).all(0)
        gradient, curvature = (np.where(np.isfinite(each), each, 0) for each in (gradient, curvature))
        pull = np.hstack([gradient[:, :own], np.broadcast_to(gradient[:, own:].sum(0), gradient[:, own:].shape)])
        free = (low < high) & known & ~_blocked(point, pull, low, high)
        step = _newton_step(gradient, curvature, free, own)
        # A step that a bound cuts short need not climb at all, so it is planned again without those parameters.
        blocked = free & _blocked(point, step.whole, low, high)
        possible = _newton_step(gradient, curvature, free & ~blocked, own) if blocked.any() else step
        point, values = _walk(objective, point, before, possible, low, high)
        # The last step is still taken: it costs little, and leaves about the square of the tolerance.
        settled = bool(known.all() and step.promised < tolerance)
        if not settled and values.sum() < before.sum() + TOLERANCE:
            # The quadratic misleads here, as at a kink. This is a top only if no plain move climbs either.
            point, values = _probe(objective, point, low, high, own)
            settled = values.sum() < before.sum() + TOLERANCE
        if settled:
            return Optimum(point, values, step.variance, True, step.follow, step.shared_covariance)
    return Optimum(point, objective(point[None])[0], np.full(point.shape, np.nan), False, *(np.empty(0),) * 2)


def best_of(candidates: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each unit's best point and its value, among sets of points that agree in the shared parameters."""
    values = np.nan_to_num(values, nan=-np.inf)
    return candidates[values.argmax(0), np.arange(values.shape[1])], values.max(0)


def integrate_units(objective: Objective, optimum: Optimum, low: Floats, high: Floats) -> Floats:
    """The point to which the shared parameters move when the units' own are integrated out (Laplace).

    Maximising over many units' parameters biases the shared ones by a fixed amount, however many units there are.
    """
    point, (units, own, shared) = optimum.point, optimum.follow.shape
    paths = np.concatenate([optimum.follow, np.broadcast_to(np.eye(shared), (units, shared, shared))], axis=1)

    def log_volume(at: Floats) -> float:
        def own_only(points: Floats) -> Floats:
            return objective(np.concatenate([points, np.broadcast_to(at[:, own:], (len(points), units, shared))], -1))

        curvature = _derivatives(own_only, at[:, :own], np.ones(own, bool))[2]
        # The 1 is a broad prior, for a parameter that a unit's data leave open.
        return -np.log(np.abs(np.linalg.eigvalsh(curvature)) + 1).sum() / 2

    errors = np.sqrt(np.diag(optimum.shared_covariance))
    # The expansion holds only for parameters that the data pin down.
    known = np.flatnonzero((errors > 0) & (errors < _PINNED))
    gradient = np.zeros(shared)
    for index in known:
        reach = errors[index] / 10
        ahead, behind = (log_volume(np.clip(point + sign * reach * paths[..., index], low, high)) for sign in (1, -1))
        gradient[index] = (ahead - behind) / (2 * reach)
    return np.clip(point + paths @ _short(optimum.shared_covariance @ gradient), low, high)


def _blocked(point: Floats, direction: Floats, low: Floats, high: Floats) -> np.ndarray:
    return ((point <= low) & (direction < 0)) | ((point >= high) & (direction > 0))


def _newton_step(gradient: Floats, curvature: Floats, free: np.ndarray, own: int) -> _Step:
    gradient, curvature = gradient * free, curvature * free[:, :, None] * free[:, None, :]
    own_gradient = gradient[:, :own]
    own_covariance = _inverse(curvature[:, :own, :own], own_gradient)
    own_step = np.einsum("uij,uj->ui", own_covariance, own_gradient)
    follow = -own_covariance @ curvature[:, :own, own:]

    shared_gradient = (gradient[:, own:] + np.einsum("uij,ui->uj", follow, own_gradient)).sum(0)
    shared_curvature = (curvature[:, own:, own:] + curvature[:, own:, :own] @ follow).sum(0)
    shared_covariance = _inverse(shared_curvature, shared_gradient) * np.outer(free[0, own:], free[0, own:])
    shared_step = shared_covariance @ shared_gradient

    variance = np.empty(gradient.shape)
    variance[:, own:] = np.diag(shared_covariance)
    variance[:, :own] = np.einsum("uii->ui", own_covariance + follow @ shared_covariance @ follow.mT)
    promised = ((own_step * own_gradient).sum() + shared_step @ shared_gradient) / 2
    return _Step(own_step, shared_step, promised, variance, follow, shared_covariance)


def _walk(
    objective: Objective, point: Floats, values: Floats, step: _Step, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """The longest part of the step that climbs. Each unit picks its own, so that an awkward one holds up no other."""
    own = step.own.shape[1]
    for share in _SHARED_SHARES if step.shared.any() else (0,):
        shared_step = np.clip(point[0, own:] + share * step.shared, low[own:], high[own:]) - point[0, own:]
        steps = np.empty((len(_OWN_SHARES), *point.shape))
        steps[..., :own] = _OWN_SHARES * step.own + _FOLLOWS * _short(step.follow @ shared_step)
        steps[..., own:] = shared_step
        candidates = np.clip(point + steps, low, high)
        reached, heights = best_of(candidates, objective(candidates))
        if heights.sum() > values.sum():
            return reached, heights
    return point, values


def _probe(objective: Objective, point: Floats, low: Floats, high: Floats, own: int) -> tuple[Floats, Floats]:
    """The best move along a single parameter: either a shared one, or for each unit one of its own."""
    moves = np.array([length * axis for axis in np.eye(len(low))[low < high] for length in _PROBES] + [0 * low])
    candidates = np.clip(point + moves[:, None], low, high)
    heights, shared = np.nan_to_num(objective(candidates), nan=-np.inf), moves[:, own:].any(1)
    options = [best_of(candidates[~shared], heights[~shared]), *zip(candidates[shared], heights[shared], strict=True)]
    return max(options, key=lambda option: option[1].sum())


def _derivatives(objective: Objective, point: Floats, moving: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """Each unit's value, gradient and negative Hessian, from one call. They are 0 for parameters not `moving`."""
    size, moved = len(moving), np.flatnonzero(moving)
    axes, pairs = np.eye(size) * _H, list(combinations(moved, 2))
    offsets = np.vstack([np.zeros(size), axes[moved], -axes[moved], *(axes[i] + axes[j] for i, j in pairs)])
    values = objective(point + offsets[:, None])
    centre, ahead, behind = values[0], *np.tile(values[0], (2, size, 1))
    ahead[moved], behind[moved], corners = np.split(values[1:], [len(moved), 2 * len(moved)])
    curvature = np.zeros((len(point), size, size))
    curvature[:, range(size), range(size)] = (2 * centre - ahead - behind).T
    for (i, j), corner in zip(pairs, corners, strict=True):
        curvature[:, i, j] = curvature[:, j, i] = ahead[i] + ahead[j] - corner - centre
    return centre, (ahead - behind).T / (2 * _H), curvature / _H**2


def _inverse(curvature: Floats, gradient: Floats) -> Floats:
    """With every eigenvalue made positive, so that the step climbs, and large enough to keep it short.

    Shortening the whole step instead would let one flat direction halt all the others.
    """
    eigenvalues, vectors = np.linalg.eigh(curvature)
    least = np.maximum(np.abs(np.einsum("...ij,...i->...j", vectors, gradient)) / _LONGEST_STEP, _FLAT)
    return vectors / np.maximum(np.abs(eigenvalues), least)[..., None, :] @ vectors.mT


def _short(step: Floats) -> Floats:
    return step / np.maximum(np.abs(step).max(-1, keepdims=True, initial=0) / _LONGEST_STEP, 1)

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

_H = 1e-4
_LONGEST_STEP = 1.5
_FLAT = 1e-4
_TOLERANCE = 2e-3
_PINNED = 1.0
_OWN_SHARES = np.array([1, 0.3, 0.03, 0])[:, None, None]


class Optimum(NamedTuple):
    point: Floats  # units × parameters
    values: Floats
    variance: Floats  # of each entry of `point`, with all others free
    converged: bool
    follow: Floats  # units × own × shared: how each unit's best point moves with the shared parameters
    shared_covariance: Floats


def maximise(objective: Objective, point: Floats, low: Floats, high: Floats, own: int) -> Optimum:
    """Climb from `point`, of which the first `own` columns belong to each unit alone."""
    stalled = 0
    for _ in range(100):
        values, gradient, curvature = _derivatives(objective, point)
        pull = np.hstack([gradient[:, :own], np.broadcast_to(gradient[:, own:].sum(0), gradient[:, own:].shape)])
        free = ~(((point <= low) & (pull < 0)) | ((point >= high) & (pull > 0))) & (low < high)
        gradient, curvature = gradient * free, curvature * free[:, :, None] * free[:, None, :]

        own_covariance = _inverse(curvature[:, :own, :own])
        follow = -own_covariance @ curvature[:, :own, own:]
        shared_covariance = _inverse((curvature[:, own:, own:] + curvature[:, own:, :own] @ follow).sum(0))
        own_step = np.einsum("uij,uj->ui", own_covariance, gradient[:, :own])
        shared_gradient = (gradient[:, own:] + np.einsum("uij,ui->uj", follow, gradient[:, :own])).sum(0)
        shared_step = shared_covariance @ shared_gradient

        variance = np.empty(point.shape)
        variance[:, own:] = np.diag(shared_covariance)
        variance[:, :own] = np.einsum("uii->ui", own_covariance + follow @ shared_covariance @ follow.mT)
        promised = ((own_step * gradient[:, :own]).sum() + shared_step @ shared_gradient) / 2
        settled = promised < _TOLERANCE or stalled == 2

        shared_step = np.clip(point[0, own:] + _short(shared_step), low[own:], high[own:]) - point[0, own:]
        best = values
        for share in (1, 0.3, 0.05, 0):
            # Each unit picks its own step length, so that one awkward participant holds up no other.
            steps = np.empty((len(_OWN_SHARES), *point.shape))
            steps[..., :own] = _OWN_SHARES * _short(own_step) + _short(follow @ (share * shared_step))
            steps[..., own:] = share * shared_step
            candidates = np.clip(point + steps, low, high)
            tried = np.nan_to_num(objective(candidates), nan=-np.inf)
            if tried.max(0).sum() > values.sum():
                best, point = tried.max(0), candidates[tried.argmax(0), np.arange(len(point))]
                break
        if settled:  # after its last step, which costs little and leaves about the square of the tolerance
            return Optimum(point, best, variance, True, follow, shared_covariance * free[0, own:] * free[0, own:, None])
        stalled = stalled + 1 if best.sum() - values.sum() < _TOLERANCE else 0
    return Optimum(point, objective(point[None])[0], np.full(point.shape, np.nan), False, *(np.empty(0),) * 2)


def integrate_units(objective: Objective, optimum: Optimum, low: Floats, high: Floats) -> Floats:
    """The point to which the shared parameters move when the units' own are integrated out (Laplace).

    Maximising over many units' parameters biases the shared ones by a fixed amount, however many units there are.
    """
    point, (units, own, shared) = optimum.point, optimum.follow.shape
    paths = np.concatenate([optimum.follow, np.broadcast_to(np.eye(shared), (units, shared, shared))], axis=1)

    def log_volume(at: Floats) -> float:
        def own_only(points: Floats) -> Floats:
            return objective(np.concatenate([points, np.broadcast_to(at[:, own:], (len(points), units, shared))], -1))

        # The 1 is a broad prior, for a parameter that a unit's data leave open.
        return -np.log(np.abs(np.linalg.eigvalsh(_derivatives(own_only, at[:, :own])[2])) + 1).sum() / 2

    errors = np.sqrt(np.diag(optimum.shared_covariance))
    # The expansion holds only for parameters that the data pin down.
    known = np.flatnonzero((errors > 0) & (errors < _PINNED))
    gradient = np.zeros(shared)
    for index in known:
        reach = errors[index] / 10
        ahead, behind = (log_volume(np.clip(point + sign * reach * paths[..., index], low, high)) for sign in (1, -1))
        gradient[index] = (ahead - behind) / (2 * reach)
    return np.clip(point + paths @ _short(optimum.shared_covariance @ gradient), low, high)


def _derivatives(objective: Objective, point: Floats) -> tuple[Floats, Floats, Floats]:
    """Each unit's value, gradient and negative Hessian, from one call."""
    size = point.shape[1]
    axes = np.eye(size) * _H
    pairs = list(combinations(range(size), 2))
    offsets = np.vstack([np.zeros(size), axes, -axes, *(axes[i] + axes[j] for i, j in pairs)])
    values = objective(point + offsets[:, None])
    centre, ahead, behind = values[0], values[1 : size + 1], values[size + 1 : 2 * size + 1]
    curvature = np.empty((len(point), size, size))
    curvature[:, range(size), range(size)] = (2 * centre - ahead - behind).T
    for (i, j), corner in zip(pairs, values[2 * size + 1 :], strict=True):
        curvature[:, i, j] = curvature[:, j, i] = ahead[i] + ahead[j] - corner - centre
    return centre, (ahead - behind).T / (2 * _H), curvature / _H**2


def _inverse(curvature: Floats) -> Floats:
    """With every eigenvalue made positive, so that each step climbs."""
    eigenvalues, vectors = np.linalg.eigh(curvature)
    return vectors / np.maximum(np.abs(eigenvalues), _FLAT)[..., None, :] @ vectors.mT


def _short(step: Floats) -> Floats:
    return step / np.maximum(np.abs(step).max(-1, keepdims=True, initial=0) / _LONGEST_STEP, 1)

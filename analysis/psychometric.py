"""Psychometric functions, fitted as a posterior on a grid that closes in on its mass."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, ndtr, ndtri, xlogy

Floats = NDArray[np.float64]


class Sigmoid(NamedTuple):
    """A distribution with an SD of 1, and the point where it reaches 75%."""

    cdf: Callable[[Floats], Floats]
    density: Callable[[Floats], Floats]
    limen: float


_RATE = np.pi / np.sqrt(3)
SIGMOIDS = {
    "gaussian": Sigmoid(ndtr, lambda z: np.exp(-np.minimum(z * z, 200) / 2), float(ndtri(0.75))),
    "logistic": Sigmoid(
        lambda z: expit(z * _RATE), lambda z: np.cosh(z.clip(-50, 50) * _RATE / 2) ** -2, np.log(3) / _RATE
    ),
}
MIN_TRIALS = 10
_POINTS = 25
_BINS = 200
_NEGLIGIBLE = 9.0  # log units below the peak
_RISE = 1.92  # log units by which a curve must beat a flat line: half of χ² at 95%
_PASSES = 20


class Interval(NamedTuple):
    """The posterior's median and its central 95%."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


class Curve(NamedTuple):
    """One σ, and a PSE for each standard.

    `flag` says why the data do not determine the curve, whose values are then NaN. A `steep` curve has no overlap
    between its two responses, so the data bound its σ from above only. A `step` is a steep curve with no stimulus
    value that got both responses, so its PSE may lie anywhere between two of them.
    """

    pses: Sequence[Interval] = (Interval(),)
    sigma: Interval = Interval()
    flag: str = ""
    steep: bool = False
    step: bool = False

    @property
    def pse(self) -> Interval:
        """Of a curve with one standard."""
        (only,) = self.pses
        return only


class _Counts(NamedTuple):
    """One standard's trials at each stimulus value."""

    values: Floats
    trials: Floats
    yeses: Floats


def probability(
    x: ArrayLike, pse: ArrayLike, sigma: ArrayLike, sigmoid: str = "gaussian", lapse: float = 0.02
) -> Floats:
    return lapse / 2 + (1 - lapse) * SIGMOIDS[sigmoid].cdf(
        (np.asarray(x, float) - np.asarray(pse, float)) / np.asarray(sigma, float)
    )


def fit_curve(
    x: ArrayLike, yes: ArrayLike, sigmoid: str = "gaussian", lapse: float = 0.02, standard: ArrayLike = 0
) -> Curve:
    """Fit a rising curve to yes/no responses at stimulus values `x`.

    `standard` numbers each trial's standard from 0. Each has its own PSE, or their shifts would count as noise.
    """
    x, yes = np.asarray(x, float), np.asarray(yes, float)
    if len(x) < MIN_TRIALS:
        return Curve(flag=f"fewer than {MIN_TRIALS} trials")
    if (span := np.ptp(x)) < 1e-9:
        return Curve(flag="one stimulus value")
    if np.ptp(yes) == 0:
        return Curve(flag="always the same response")
    standard = np.broadcast_to(standard, x.shape)
    parts = [_count(x[standard == each], yes[standard == each], span) for each in range(standard.max() + 1)]

    # The grid's first axis is log σ, and the others are the standards' PSEs.
    pse_limits = [x.min() - 2 * span, x.max() + 2 * span]
    limits = np.array([np.log([span / 300, 20 * span]), *[pse_limits] * len(parts)])
    box = np.array([limits[0], *[[x.min(), x.max()]] * len(parts)])
    passes = 0
    while True:
        axes = [np.linspace(low, high, _POINTS) for low, high in box]
        marginals, best_loglik = _posterior(parts, axes, sigmoid, lapse)
        wanted = np.array([_extent(axis, marginal) for axis, marginal in zip(axes, marginals, strict=True)])
        wanted = wanted.clip(limits[:, :1], limits[:, 1:])
        if (np.abs(wanted - box) < 0.2 * np.diff(box)).all() or passes == _PASSES:
            break
        box, passes = wanted, passes + 1

    if best_loglik - sum(map(_flat_loglik, parts)) < _RISE:
        return Curve(flag="responses hardly rise with the stimulus")
    log_sigma, *pses = (_quantiles(axis, np.exp(marginal)) for axis, marginal in zip(axes, marginals, strict=True))
    gap = min(map(_gap, parts))
    return Curve([Interval(*pse) for pse in pses], Interval(*np.exp(log_sigma)), steep=gap >= 0, step=gap > 0)


def _count(x: Floats, yes: Floats, span: float) -> _Counts:
    """Measured durations all differ a little, so near ones share a bin at their mean."""
    _, bins, trials = np.unique(np.round((x - x.min()) / span * _BINS), return_inverse=True, return_counts=True)
    return _Counts(np.bincount(bins, x) / trials, trials.astype(float), np.bincount(bins, yes).astype(float))


def _posterior(
    parts: Sequence[_Counts], axes: Sequence[Floats], sigmoid: str, lapse: float
) -> tuple[list[Floats], float]:
    """The log of the marginal posterior on each axis, with its peak at 0, and the best log-likelihood on the grid.

    The prior is Jeffreys's times √σ: without that factor, 50 trials give a σ that is 4% too small. Each standard
    brings the prior of its own PSE, and an equal share of that of σ.
    """
    log_sigmas, *pse_axes = axes
    surfaces, best_loglik = [], np.zeros(len(log_sigmas))
    for (values, trials, yeses), pses in zip(parts, pse_axes, strict=True):
        z = (values - pses[:, None, None]) / np.exp(log_sigmas)[:, None]  # PSEs × σs × stimulus values
        p = probability(z, 0, 1, sigmoid, lapse).clip(1e-15, 1 - 1e-15)
        loglik = np.log(p) @ yeses + np.log(1 - p) @ (trials - yeses)
        weight = trials * SIGMOIDS[sigmoid].density(z) ** 2 / (p * (1 - p))
        about_pse = weight.sum(-1)  # Fisher information
        about_sigma = ((weight * z * z).sum(-1) - (weight * z).sum(-1) ** 2 / about_pse).clip(1e-12)
        log_prior = (np.log(about_pse) - log_sigmas + np.log(about_sigma) / len(parts)) / 2
        surfaces.append(loglik + log_prior)
        best_loglik += loglik.max(axis=0)
    given_sigma = [_log_sum(surface, axis=0) for surface in surfaces]
    of_sigma = np.sum(given_sigma, axis=0)
    of_pses = [_log_sum(surface - own + of_sigma, axis=1) for surface, own in zip(surfaces, given_sigma, strict=True)]
    return [marginal - marginal.max() for marginal in (of_sigma, *of_pses)], best_loglik.max()


def _log_sum(logs: Floats, axis: int) -> Floats:
    return np.logaddexp.reduce(logs, axis=axis)


def _flat_loglik(part: _Counts) -> float:
    """Of responses that ignore the stimulus."""
    trials, yeses = part.trials.sum(), part.yeses.sum()
    return float(xlogy(yeses, yeses / trials) + xlogy(trials - yeses, 1 - yeses / trials))


def _gap(part: _Counts) -> float:
    """From the largest stimulus that got a "no" to the smallest that got a "yes". Below 0, the two overlap."""
    noes, yeses = part.values[part.yeses < part.trials], part.values[part.yeses > 0]
    return float(yeses.min(initial=np.inf) - noes.max(initial=-np.inf))


def _extent(axis: Floats, profile: Floats) -> tuple[Any, Any]:
    """Just beyond the mass, or well beyond the grid where the mass runs off it."""
    first, last = np.flatnonzero(profile > -_NEGLIGIBLE)[[0, -1]]
    more = (axis[-1] - axis[0]) / 2
    return axis[first - 1] if first else axis[0] - more, axis[last + 1] if last + 1 < len(axis) else axis[-1] + more


def _quantiles(axis: Floats, density: Floats) -> Floats:
    """The log density is nearly a parabola, so it is refined between the grid's points before summing."""
    fine = np.linspace(axis[0], axis[-1], 8 * len(axis))
    log_density = np.log(density + 1e-12)
    bend = np.interp(fine, axis[1:-1], np.diff(log_density, 2))
    part = (fine - axis[0]) / (axis[1] - axis[0]) % 1
    refined = np.exp(np.interp(fine, axis, log_density) - bend.clip(-4, 0) * part * (1 - part) / 2)
    return np.interp([0.5, 0.025, 0.975], (np.cumsum(refined) - refined / 2) / refined.sum(), fine)

"""The loops over trials, compiled. Each gives log-likelihoods as parameter sets × units.

To the experimenter the observer's reference is Gaussian, so its mean and variance are carried from trial to
trial and conditioned on each response. A `form` holds, for each set, unit and position of the standard:

    0-2  the weights of (reference, first, second) in the decision or percept
    3-5  their weights in the next reference
    6-8  what noise adds to the former's variance, to the latter's, and to their covariance
    9-10 the bias and the lapse rate
"""

import math

import numpy as np
from numba import njit

from .data import Floats, Integers

_ROOT_2PI = math.sqrt(2 * math.pi)
_TINY = 1e-300
# A slip's log duration is flat over a factor of 3,000. No ends are set, so it serves durations of any length.
SLIP_DENSITY = 1 / math.log(3000)


@njit(cache=True, nogil=True, error_model="numpy")
def filter_reference(
    forms: Floats, unit: Integers, order: Integers, start: Floats, x: Floats, response: Floats, choice: bool
) -> Floats:
    """`start` is NaN within a history. A response is a choice (0 or 1), or a log duration held."""
    loglik = np.zeros(forms.shape[:2])
    means, variances = np.zeros(len(forms)), np.zeros(len(forms))
    # Sets are the inner loop: they are independent, so the processor can overlap them.
    for row in range(len(unit)):
        if not math.isnan(start[row]):
            means[:], variances[:] = start[row], 0.0
        who, position, first, second, y = unit[row], order[row], x[row, 0], x[row, 1], response[row]
        for index in range(len(forms)):
            form, mean, variance = forms[index, who, position], means[index], variances[index]
            means[index] = form[3] * mean + form[4] * first + form[5] * second
            variances[index] = form[3] ** 2 * variance + form[7]
            if math.isnan(y):
                continue
            centre = form[0] * mean + form[1] * first + form[2] * second + form[9]
            inverse_sd = 1 / math.sqrt(form[0] ** 2 * variance + form[6])
            lapse = form[10]
            # The likelihood, with the first two derivatives of its log in the standardised centre.
            if choice:
                sign = 2 * y - 1
                z = sign * centre * inverse_sd
                likelihood = lapse / 2 + (1 - lapse) * math.erfc(-z * math.sqrt(0.5)) / 2 + _TINY
                ratio = (1 - lapse) * math.exp(-z * z / 2) / (_ROOT_2PI * likelihood)
                slope, curvature = sign * ratio, -ratio * (z + ratio)
            else:
                z = (y - centre) * inverse_sd
                genuine = (1 - lapse) * math.exp(-z * z / 2) * inverse_sd / _ROOT_2PI
                likelihood = genuine + lapse * SLIP_DENSITY + _TINY
                share = genuine / likelihood
                slope, curvature = share * z, share * ((1 - share) * z * z - 1)
            loglik[index, who] += math.log(likelihood)
            link = (form[0] * form[3] * variance + form[8]) * inverse_sd
            means[index] += link * slope
            variances[index] = max(variances[index] + link * link * curvature, 0.0)
    return loglik


@njit(cache=True, nogil=True, error_model="numpy")
def static_holds(
    mean: Floats, sd: Floats, lapse: Floats, unit: Integers, node: Integers, beyond: Floats, held: Floats
) -> Floats:
    """`mean` and `sd` are tabulated as sets × nodes; a row's sample lies `beyond` its node towards the next."""
    loglik = np.zeros(lapse.shape)
    for row in range(len(unit)):
        who, low, part, slip = unit[row], node[row], beyond[row], SLIP_DENSITY / held[row]
        for index in range(len(mean)):
            centre = mean[index, low] + part * (mean[index, low + 1] - mean[index, low])
            spread = sd[index, low] + part * (sd[index, low + 1] - sd[index, low])
            genuine = math.exp(-(((held[row] - centre) / spread) ** 2) / 2) / (_ROOT_2PI * spread)
            loglik[index, who] += math.log((1 - lapse[index, who]) * genuine + lapse[index, who] * slip + _TINY)
    return loglik

"""Each participant's own probit regression, and the link between their precision and their bias."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr

from ....models.data import Floats
from ...curves import stimulus_longer
from ...design import STRATUM, cells, label, varying
from ...inference import mean_of, spearman
from ...information import informative
from ...probit import probit
from ...report.wording import within
from ...task import Statistic
from .coding import Stratum, feedback, strata

MIN_CORRELATED = 5  # participants
RHO = "Precision–bias ρ"
_TRIALS_PER_TERM = 4
_DESCRIBED = {
    "delta": "Median β of Δd",
    "standard": "Median β of the standard",
    "standard_lag1": "Median β of the previous standard",
    "delta_lag1": "Median β of the previous comparison",
    "feedback_lag1": "Median β of the previous error",
}


class Individuals(NamedTuple):
    """Each of `beta`'s terms has coefficients as sets of responses × participants.

    `informative` marks those that the responses determine. The others may be huge, and are fit only for a median.
    """

    stratum: Stratum
    participants: list[str]
    beta: dict[str, Floats]
    informative: NDArray[np.bool_]

    @property
    def correlated(self) -> bool:
        """Whether the first set of responses has a ρ."""
        return "standard" in self.beta and bool(np.isfinite(self.rho[0]))

    @property
    def precision(self) -> Floats:
        return np.where(self.informative, self.beta["delta"], np.nan)

    @property
    def bias(self) -> Floats:
        """The constant error: how far the PSE moves, in Δd, for each second of the standard."""
        return self.beta["standard"] / self.precision

    @property
    def rho(self) -> Floats:
        return np.where(self.informative.sum(axis=1) >= MIN_CORRELATED, spearman(self.precision, self.bias), np.nan)

    def table(self) -> pd.DataFrame:
        """Of the first set of responses."""
        terms = self.beta | ({"bias": self.bias} if "standard" in self.beta else {})
        known = {term: np.where(self.informative[0], values[0], np.nan) for term, values in terms.items()}
        return pd.DataFrame({"participant": self.participants} | known | self.stratum.key)


def regress(trials: pd.DataFrame, y: Floats) -> Iterator[Individuals]:
    longer = stimulus_longer(trials, y)
    errors = feedback(trials, longer)
    for stratum in strata(trials):
        terms = stratum.terms
        design = trials.reindex(columns=["intercept", *terms], fill_value=1.0).to_numpy(float)
        participants, fits, telling = [], [], []
        delta = trials["delta"].to_numpy()
        for key, own in cells(trials[["participant"]].iloc[stratum.rows], ["participant"]):
            if len(rows := stratum.rows[own]) >= _TRIALS_PER_TERM * (len(terms) + 1):
                x = np.repeat(design[None, rows], len(y), axis=0)
                if "feedback_lag1" in terms:
                    x[..., 1 + terms.index("feedback_lag1")] = errors[:, rows]
                participants.append(key["participant"])
                fits.append(probit(x, longer[:, rows]))
                telling.append(informative(delta[rows], longer[:, rows]))
        if fits:
            beta = dict(zip(["intercept", *terms], np.stack(fits).T, strict=True))
            yield Individuals(stratum, participants, beta, np.stack(telling).T & (beta["delta"] > 0))


def _order_effects(trials: pd.DataFrame, found: list[Individuals]) -> Iterator[tuple[str, Floats, Floats]]:
    """Each participant's change in the PSE and the limen, in seconds, when the standard comes second."""
    shown = varying(trials, STRATUM)
    for first, second in pairwise(found):
        if all(first.stratum.key[column] == second.stratum.key[column] for column in STRATUM):
            both = sorted(set(first.participants) & set(second.participants))
            typical_s = trials["typical_s"].iloc[first.stratum.rows[0]]
            measures = []
            for order in (first, second):
                own = pd.Index(order.participants).get_indexer(pd.Index(both))
                slope = np.maximum(order.beta["delta"][:, own], 1e-6)
                measures.append(typical_s * np.stack([-order.beta["intercept"][:, own] / slope, ndtri(0.75) / slope]))
            if both:
                yield label(first.stratum.key, shown), *(measures[1] - measures[0])


def statistics(trials: pd.DataFrame, y: Floats) -> dict[Statistic, Floats]:
    """Medians over participants, which one near-perfect participant cannot move."""
    regressions, found = list(regress(trials, y)), {}
    for where, type_a, type_b in _order_effects(trials, regressions):
        found[Statistic("Type B effect (s)", where, headline=True)] = np.median(type_b, axis=1)
        found[Statistic("Type A effect (s)", where)] = np.median(type_a, axis=1)
    for each in regressions:
        for term in (term for term in _DESCRIBED if term in each.beta):
            found[Statistic(_DESCRIBED[term], each.stratum.where)] = np.median(each.beta[term], axis=1)
        if "standard" in each.beta:
            found[Statistic(RHO, each.stratum.where)] = each.rho
    return found


def effects(trials: pd.DataFrame) -> dict[str, float]:
    regressions, found = list(regress(trials, trials["y"].to_numpy()[None])), {}
    for each in (each for each in regressions if each.correlated):
        rho, df = each.rho[0], each.informative[0].sum() - 2
        t = abs(rho) * np.sqrt(df / max(1 - rho**2, 1e-12))
        found[within(each.stratum.where, "precision–bias correlation")] = 2 * stdtr(df, -t)
    for where, type_a, type_b in _order_effects(trials, regressions):
        found |= {within(where, "Type A effect"): mean_of(type_a).p, within(where, "Type B effect"): mean_of(type_b).p}
    return found

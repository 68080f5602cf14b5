"""Probit mixed models. No other module knows the engine."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import glmm
import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..models.fitting import Z

INTERCEPT = "(Intercept)"
_USUAL_SD = 0.2  # of a random effect, in probits


class Formula(NamedTuple):
    """`random` lists what varies between participants, "1" being the intercept."""

    fixed: tuple[str, ...]
    random: tuple[str, ...] = ()

    def __str__(self) -> str:
        varying = [f"({' + '.join(self.random)} | participant)"] if self.random else []
        return "longer ~ " + " + ".join([*self.fixed, *varying])


@dataclass(frozen=True)
class MixedFit:
    """`status` is "ok", "singular", "not converged" or "failed: …". A failed fit's numbers are NaN."""

    formula: Formula
    n_obs: int
    status: str
    loglik: float
    bic: float
    coefficients: pd.DataFrame  # `estimate` and `se`, indexed by term

    @property
    def wald(self) -> pd.DataFrame:
        """The coefficients with their 95% interval (`low`, `high`), `z` and `p`."""
        estimate, se = self.coefficients["estimate"], self.coefficients["se"]
        z = estimate / se
        return self.coefficients.assign(low=estimate - Z * se, high=estimate + Z * se, z=z, p=2 * ndtr(-z.abs()))

    @property
    def usable(self) -> bool:
        return self.status in ("ok", "singular")


def fit_chain(table: pd.DataFrame, formulas: Sequence[Formula]) -> list[MixedFit]:
    """Fit each formula to the same rows, starting from the fit before it. A term a:b has a column of that name."""
    fits, previous = [], None
    for formula in formulas:
        terms = pd.Index([INTERCEPT, *formula.fixed])
        try:
            found = _fit(table, formula, previous)
        except (ValueError, RuntimeError) as error:
            nothing = pd.DataFrame({"estimate": np.nan, "se": np.nan}, index=terms)
            fits.append(MixedFit(formula, len(table), f"failed: {error}", np.nan, np.nan, nothing))
            continue
        coefficients = pd.DataFrame({"estimate": found.beta, "se": found.se}, index=terms)
        status = "not converged" if not found.converged else "singular" if found.singular else "ok"
        bic = found.df * np.log(len(table)) - 2 * found.loglik  # the engine's own counts only distinct rows
        fits.append(MixedFit(formula, len(table), status, found.loglik, bic, coefficients))
        previous = (formula, found) if found.converged else None
    return fits


def _name(term: str) -> str:
    return term.replace(":", "_by_")  # the engine's random slopes must be plain columns


def _start(formula: Formula, previous: tuple[Formula, Any] | None) -> dict[str, list[float]]:
    """What the fit before has found, and a small variance for each random effect that it did not have."""
    start, covariance = {}, _USUAL_SD**2 * np.eye(len(formula.random))
    if previous:
        before, found = previous
        known = dict(zip([INTERCEPT, *before.fixed], np.nan_to_num(found.beta), strict=True))
        start["beta"] = [known.get(term, 0.0) for term in (INTERCEPT, *formula.fixed)]
        # A search that starts on the boundary might stay there.
        if (size := len(before.random)) and before.random == formula.random[:size] and not found.singular:
            sd, correlation = found.stddev_corr(0)
            covariance[:size, :size] = np.outer(sd, sd) * correlation + 1e-9 * np.eye(size)
    return start | {"theta": np.linalg.cholesky(covariance).T[np.triu_indices(len(covariance))].tolist()}


def _fit(table: pd.DataFrame, formula: Formula, previous: tuple[Formula, Any] | None) -> Any:
    """Trials that the formula cannot tell apart enter once, weighted by their number. The likelihood is the same."""
    columns = ["longer", *formula.fixed]
    distinct = table.groupby(["participant", *columns], as_index=False, dropna=False).size()
    data: dict[str, Any] = {_name(column): distinct[column].to_numpy(float) for column in columns}
    data["participant"] = pd.Categorical(pd.factorize(distinct["participant"])[0].astype(str))
    weights, start = distinct["size"].to_numpy(float), _start(formula, previous) if formula.random else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmm.DiagnosticWarning)  # the status carries them
        return glmm.fit(data, _name(str(formula)), "binomial", link="probit", weights=weights, warm_start=start)

"""The paper's ladder of probit mixed models, each compared with the one before by BIC."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ... import workers
from ...information import why_uninformative
from ...mixed import Formula, MixedFit, fit_chain
from ...report.wording import within
from .coding import FURTHER, TERMS, Stratum, predictors, strata

log = logging.getLogger(__name__)
Rungs = dict[Formula, Formula | None]  # each model, and the one that it is compared with

MIN_PARTICIPANTS = 3  # for random effects
MIN_TRIALS = 30
MEANINGS = {
    "standard": "the standard's duration",
    "standard_lag1": "the previous standard",
    "delta_lag1": "the previous comparison",
    "feedback_lag1": "the previous error",
}


def formulas(terms: Sequence[str], participants: int) -> Rungs:
    """The rungs that these terms allow."""
    rungs = [Formula(("delta",))]

    def add(term: str) -> None:
        if term in terms:
            rungs.append(Formula((*rungs[-1].fixed, term), rungs[-1].random))

    def vary(*random: str) -> None:
        if participants >= MIN_PARTICIPANTS and random != rungs[-1].random:
            rungs.append(Formula(rungs[-1].fixed, random))

    vary("1")
    vary("1", "delta")
    add("standard")
    add("delta:standard")
    vary("1", *rungs[-1].fixed)
    for term in (*TERMS[3:], FURTHER[0]):
        add(term)
    ladder = dict(zip(rungs, [None, *rungs], strict=False))
    top = rungs[-1]
    return ladder | {Formula((*top.fixed, term), top.random): top for term in FURTHER[1:] if term in terms}


@dataclass(frozen=True)
class Ladder:
    stratum: Stratum
    fits: dict[Formula, MixedFit]
    against: Rungs
    spreads: dict[str, float]  # the SD of each predictor

    def number(self, fit: MixedFit) -> int:
        return list(self.fits).index(fit.formula) + 1

    def bf01(self, formula: Formula) -> float:
        """The evidence for the simpler model: exp((BIC1 − BIC0) / 2)."""
        simpler = self.against[formula]
        if simpler is None or not (self.fits[formula].usable and self.fits[simpler].usable):
            return np.nan
        return float(np.exp(np.clip((self.fits[formula].bic - self.fits[simpler].bic) / 2, -700, 700)))

    def adding(self, term: str) -> MixedFit | None:
        """The first model that has the term."""
        return next((fit for formula, fit in self.fits.items() if term in formula.fixed), None)

    @property
    def best(self) -> MixedFit | None:
        return min((fit for fit in self.fits.values() if fit.usable), key=lambda fit: fit.bic, default=None)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "model": self.number(fit),
                "formula": str(formula),
                "n_obs": fit.n_obs,
                "loglik": fit.loglik,
                "bic": fit.bic,
                "bf01": self.bf01(formula),
                "against": str(self.number(self.fits[simpler])) if (simpler := self.against[formula]) else "",
                "added": _added(formula, simpler),
                "status": fit.status,
                **self.stratum.key,
            }
            for formula, fit in self.fits.items()
        )

    def coefficients(self) -> pd.DataFrame:
        parts = [
            fit.coefficients.rename_axis("term")
            .reset_index()
            .assign(model=number, best=fit is self.best, **self.stratum.key)
            for number, fit in enumerate(self.fits.values(), start=1)
        ]
        return pd.concat(parts, ignore_index=True)[["model", "term", "estimate", "se", "best", *self.stratum.key]]


def _added(formula: Formula, simpler: Formula | None) -> str:
    if simpler is None or formula.fixed != simpler.fixed:
        return formula.fixed[-1]
    return "random " + ", ".join("intercept" if term == "1" else term for term in formula.random[len(simpler.random) :])


def _whole_ladder(table: pd.DataFrame) -> Rungs:
    terms = [term for term in (*TERMS, *FURTHER) if term in table and np.ptp(table[term]) > 0]
    return formulas(terms, table["participant"].nunique())


def _table(trials: pd.DataFrame, y: np.ndarray, stratum: Stratum) -> pd.DataFrame:
    return predictors(trials, y)[["participant", "longer", *stratum.terms]].iloc[stratum.rows]


def ladder_strata(trials: pd.DataFrame) -> tuple[list[Stratum], dict[str, str]]:
    """The strata that can have a ladder, and for each of the others, by its name, why it cannot."""
    usable, left_out = [], {}
    for stratum in strata(trials, (*TERMS, *FURTHER)):
        if len(stratum.rows) < MIN_TRIALS:
            left_out[stratum.where] = f"there are fewer than {MIN_TRIALS} scored trials"
        elif why := why_uninformative(trials[["participant", "first_s", "second_s", "y"]].iloc[stratum.rows]):
            left_out[stratum.where] = why
        else:
            usable.append(stratum)
    return usable, left_out


def climb(
    trials: pd.DataFrame, responses: Sequence[tuple[np.ndarray, Stratum]], rungs: Rungs | None = None
) -> Iterator[Ladder]:
    """Begin a ladder for each set of responses: these rungs, or else all that the trials allow."""
    plans, jobs = [], []
    for y, stratum in responses:
        table = _table(trials, y, stratum)
        against = rungs or _whole_ladder(table)
        cut = len(against) - 3 if len(against) > 8 else len(against)  # into two chains of about equal work
        chains = [chain for chain in (list(against)[:cut], list(against)[cut:]) if chain]
        jobs += [partial(fit_chain, table, chain) for chain in chains]
        plans.append((stratum, against, dict(table[list(stratum.terms)].std()), len(chains)))
    if plans:
        log.info(f"Fitting {sum(len(rungs) for _, rungs, _, _ in plans)} mixed models")
    results = workers.start(jobs, "Fitting mixed models")

    def wait() -> Iterator[Ladder]:
        done = iter(results())
        for stratum, against, spreads, chains in plans:
            yield Ladder(stratum, {fit.formula: fit for _ in range(chains) for fit in next(done)}, against, spreads)

    return wait()


def effects(trials: pd.DataFrame) -> dict[str, float]:
    """Wald tests in the paper's best model."""
    found = {}
    for stratum in strata(trials):
        table = _table(trials, trials["y"].to_numpy(), stratum)
        (fit,) = fit_chain(table, list(_whole_ladder(table))[-1:])
        p = dict(fit.wald["p"]) if fit.usable else {}
        found |= {within(stratum.where, term): p.get(term, np.nan) for term in MEANINGS if term in stratum.terms}
    return found

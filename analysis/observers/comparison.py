"""Fit observers to one task's trials, and weigh them against each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...models import Model, StaticPrior, find_observer, fitting
from ...models.data import Choices, Floats, Trials
from ...models.fitting import Fit
from ...models.gain_link import GainLink, gain_link
from ...models.observers import IRM2
from ...models.simulation import respond
from .. import workers
from ..design import cell_numbers, cells
from ..information import informative, why_uninformative
from ..settings import AnalysisSettings
from ..task import Prediction
from ..tasks import TASKS

DECISIVE_BIC = 6  # a Bayes factor of 20
MIN_LINKED = 8  # participants
MIN_TRIALS = 20
_BATCH_CELLS = 1_000_000
_MOST_CELLS = 10_000_000  # of simulated responses; larger studies vary less, and get fewer simulations


class Units(NamedTuple):
    """Those who have parameters of their own: `keys` says who they are."""

    keys: pd.DataFrame
    trials: Trials


@dataclass(frozen=True)
class Comparison:
    task: str
    units: pd.DataFrame
    fits: Sequence[Fit]
    link: GainLink | None = None
    predictions: Sequence[Prediction] = ()

    @property
    def ranked(self) -> list[Fit]:
        return sorted(self.fits, key=lambda each: each.bic)

    def shares(self, fit: Fit) -> pd.Series:
        """Each participant's part of a model's BIC. They share the cost of the shared parameters equally."""
        bic = fit.n_params * math.log(fit.n_obs) / len(self.units) - 2 * fit.logliks
        return pd.Series(bic).groupby(self.units["participant"].to_numpy(), sort=False).sum()

    def doubt(self, rival: Fit) -> str:
        """Why the best model has not beaten this one, or nothing if it has."""
        best = self.ranked[0]
        margin = self.shares(rival) - self.shares(best)
        if not (best.converged and rival.converged):
            return "a fit did not converge"
        if margin.sum() < DECISIVE_BIC:
            return f"ΔBIC = {margin.sum():.1f}"
        if len(margin) > 1 and margin.sum() - margin.max() < DECISIVE_BIC:
            return (
                f"ΔBIC = {margin.sum():.1f}, but {margin.sum() - margin.max():.1f} "
                f"without participant {margin.idxmax()}"
            )
        # BIC's penalty alone would crown the simplest model wherever the data say nothing.
        if rival.n_params > best.n_params and 2 * (best.loglik - rival.stated_loglik) < DECISIVE_BIC:
            return f"ΔBIC = {margin.sum():.1f}, but only through the penalty for its parameters"
        return ""

    @property
    def winner(self) -> Fit | None:
        best, *rivals = self.ranked
        return None if any(map(self.doubt, rivals)) else best

    def table(self) -> pd.DataFrame:
        best = self.ranked[0]
        return pd.DataFrame(
            {"task": self.task, "model": fit.model.name, "loglik": fit.loglik, "n_params": fit.n_params, "bic": fit.bic}
            | {
                "delta_bic": fit.bic - best.bic,
                "n_obs": fit.n_obs,
                "converged": fit.converged,
                "label": fit.model.label,
            }
            for fit in self.ranked
        )

    def parameters(self) -> pd.DataFrame:
        parts = []
        for fit in self.fits:
            for name, (value, low, high, at_bound, shared) in fit.estimates.items():
                whose = pd.DataFrame([dict.fromkeys(self.units, "")]) if shared else self.units.astype(str)
                values = {"parameter": name, "estimate": value, "ci_low": low, "ci_high": high, "at_bound": at_bound}
                parts.append(whose.assign(task=self.task, model=fit.model.name, label=fit.model.label, **values))
        table = pd.concat(parts, ignore_index=True)
        return table[["task", "model", *table.columns.drop(["task", "model"])]]


def units_of(task: str, trials: pd.DataFrame, settings: AnalysisSettings) -> Units:
    by = ["participant", *settings.observers.separate]
    unit = cell_numbers(trials, by)
    keys = trials[by].iloc[np.unique(unit, return_index=True)[1]].reset_index(drop=True)
    return Units(keys, TASKS[task].for_observers(trials, unit))


def candidates(task: str, settings: AnalysisSettings, own: Sequence[str | Model] = ()) -> list[Model]:
    """The settings' models for the task, and the user's own, which replace any of the same name."""
    models = (find_observer(each) for each in (*settings.observers.models.get(task, ()), *own))
    return list({model.name: model for model in models}.values())


def why_not_fitted(task: str, trials: pd.DataFrame, models: Sequence[Model]) -> str:
    """What keeps these observers from being fitted to these coded trials, or nothing."""
    scored = trials[trials["scored"]]
    if not models:
        return f"none is named for {task}"
    if len(scored) < MIN_TRIALS:
        return f"there are fewer than {MIN_TRIALS} scored trials"
    if not scored["earlier"].any() and not all(isinstance(model, StaticPrior) for model in models):
        return "no trial has a known trial before it"
    if TASKS[task].responses:
        return why_uninformative(scored)
    return "" if scored.groupby("participant")["y"].nunique().max() > 1 else "nobody's reproductions vary"


def link_of(task: str, units: Units, fitted: Fit) -> GainLink | None:
    """The test rests on the fit of IRM2, and on enough participants whose errors show their noise."""
    trials = units.trials
    if not (fitted.model.name == IRM2.name and TASKS[task].tests_gain_link and isinstance(trials, Choices)):
        return None
    people = pd.DataFrame({"participant": units.keys["participant"].to_numpy()[trials.unit]})
    difference = trials.durations_s[:, 1] - trials.durations_s[:, 0]
    telling = [informative(difference[rows], trials.response[rows]) for _, rows in cells(people, ["participant"])]
    return gain_link(trials, fitted) if np.sum(telling) >= MIN_LINKED else None


def start_comparison(
    task: str, trials: pd.DataFrame, models: Sequence[Model], settings: AnalysisSettings, predict: bool = True
) -> Callable[[], Comparison]:
    """Begin to fit each model to coded trials, and to simulate the study from each fit. Call the result to wait."""
    units = units_of(task, trials, settings)
    jobs = [partial(_fit_and_predict, task, trials, units, model, settings, predict) for model in models]
    results = workers.start(jobs, "Fitting observers")

    def wait() -> Comparison:
        fits, links, predictions = zip(*results(), strict=True)
        return Comparison(task, units.keys, fits, next(filter(None, links), None), list(filter(None, predictions)))

    return wait


def _fit_and_predict(
    task: str, trials: pd.DataFrame, units: Units, model: Model, settings: AnalysisSettings, predict: bool
) -> tuple[Fit, GainLink | None, Prediction | None]:
    fitted = fitting.fit(model, units.trials, settings.observers.lapse)
    return (fitted, link_of(task, units, fitted), _predict(task, trials, units, fitted, settings) if predict else None)


def _predict(task: str, trials: pd.DataFrame, units: Units, fitted: Fit, settings: AnalysisSettings) -> Prediction:
    model = fitted.model
    rng = np.random.default_rng([settings.seed, *model.name.encode()])
    total = min(settings.observers.simulations, max(20, _MOST_CELLS // len(trials)))
    batch, answered = max(1, _BATCH_CELLS // len(trials)), trials["y"].notna().to_numpy()
    example: Floats | None = None
    parts = []
    for done in range(0, total, batch):
        responses = np.where(
            answered, respond(model, fitted.values, units.trials, rng, min(batch, total - done)), np.nan
        )
        example = responses[0].copy() if example is None else example
        parts.append(TASKS[task].statistics(trials, responses))
    assert example is not None
    statistics = {statistic: np.concatenate([part[statistic] for part in parts]) for statistic in parts[0]}
    return Prediction(model.name, model.label, example, statistics)

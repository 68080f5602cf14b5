"""Reproduction, analysed as by Cicchini et al. (2012)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ....models.data import Floats, Integers, Reproductions
from ....models.model import Range
from ...design import cell_numbers, cells, label, levels, varying
from ...inference import mean_of
from ...report.section import Section
from ...report.wording import listing, within
from ...settings import AnalysisSettings
from ...task import Context, Statistic, TaskAnalysis
from .estimates import CELL, estimate, measure
from .priors import priors_section
from .samples import each_sample, sample_means, samples_section
from .slips import find_slips
from .tendency import tendency_section

_DESCRIBED = {"regression_index": "Regression index", "previous_trial": "Previous sample (slope)", "cv": "CV"}


class Reproduction(TaskAnalysis):
    durations = ("sample_s",)
    caveats = (
        "Static priors have normal scatter in seconds, and the other observers in log seconds. Between the two kinds, "
        "BIC weighs the shape of the scatter too, and not the prior alone.",
    )

    def code(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        """A `context` is a set of samples that one prior is about: a named range, or failing that a session."""
        unnamed = trials["session"].cat.codes.where(trials["range"] == "", -1)
        context = cell_numbers(trials.assign(unnamed=unnamed), ["participant", *CELL, "unnamed"])
        return trials.assign(
            y=trials["reproduced_s"].where(trials["reproduced_s"] > 0),
            context=context,
            typical_s=np.exp(pd.Series(np.log(trials["sample_s"])).groupby(context).transform("mean")),
            level_s=levels(trials, trials["sample_s"]),
            slip=find_slips(trials, settings.screening.slip_sds),
        )

    def for_observers(self, trials: pd.DataFrame, unit: Integers) -> Reproductions:
        context = pd.factorize(trials["context"])[0]
        samples = trials["sample_s"].groupby(context)
        ranges = Range(
            *(np.array(each) for each in (samples.min(), samples.max(), samples.mean(), samples.std(ddof=0)))
        )
        return Reproductions(*self._arrays(trials, unit, ["sample_s"]), range=context, ranges=ranges)

    def statistics(self, trials: pd.DataFrame, y: Floats) -> dict[Statistic, Floats]:
        """Means over participants and their ranges."""
        keys, measures = measure(trials, y)
        by, found = varying(keys, ["group", *CELL[:-1]]), {}
        for name, words in _DESCRIBED.items():
            for key, rows in cells(keys, by):
                if len(known := rows[np.isfinite(measures[name][0, rows])]):
                    statistic = Statistic(words, label(key, by), headline=name == "regression_index")
                    found[statistic] = measures[name][:, known].mean(axis=1)
        return found

    def effects(self, trials: pd.DataFrame) -> dict[str, float]:
        keys, measures = measure(trials, trials["y"].to_numpy()[None])
        by, found = varying(keys, CELL[:-1]), {}
        for key, rows in cells(keys, by):
            for name, words in (("regression_index", "central tendency"), ("previous_trial", "previous sample")):
                each = pd.Series(measures[name][0, rows]).groupby(keys["participant"].to_numpy()[rows]).mean()
                found[within(label(key, by), words)] = mean_of(each).p
        return found

    def sections(self, context: Context) -> list[Section]:
        estimates, each = estimate(context.trials), each_sample(context.trials)
        means = sample_means(each)
        return [
            tendency_section(context, estimates, means),
            samples_section(each, means),
            priors_section(context, estimates),
        ]

    def procedure(self, protocol: Mapping[str, Any]) -> str:
        ranges = listing(
            [f"{min(each['durations_s']):g}–{max(each['durations_s']):g}" for each in protocol["ranges"]], joiner="or"
        )
        order = "in random order" if protocol["order"] == "shuffled" else "in the order of a random walk"
        return (
            f"Participants reproduced each sample by holding a key down. A session's samples came {order} from one "
            f"range ({ranges} s), and the ranges' order was shuffled for each participant."
            + f" A reproduction within {100 * protocol['tolerance']:g}% of the sample counted as right."
            * protocol["feedback"]
        )

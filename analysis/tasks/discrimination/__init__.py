"""Duration discrimination, analysed as by de Jong, Akyürek & van Rijn (2021)."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import pandas as pd

from ....models.data import Floats
from ...report.section import Section
from ...report.wording import listing
from ...settings import AnalysisSettings
from ...task import Context, Exclusion, Statistic, TaskAnalysis
from . import coding, individuals, ladder, performance, staircases, standards
from .context_effects import context_sections

_ORDERS = {"first": "followed", "second": "preceded", "mixed": "followed or preceded"}


class Discrimination(TaskAnalysis):
    durations = ("first_s", "second_s")
    responses = ("shorter", "longer")
    tests_gain_link = True

    def code(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        return coding.code(trials.assign(y=self._choices(trials), range=""))

    def screen(self, trials: pd.DataFrame, settings: AnalysisSettings) -> list[Exclusion]:
        return staircases.screen(trials, settings.screening)

    def curves(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        return standards.fit_standards(trials, settings.psychometric)

    def statistics(self, trials: pd.DataFrame, y: Floats) -> dict[Statistic, Floats]:
        return individuals.statistics(trials, y)

    def effects(self, trials: pd.DataFrame) -> dict[str, float]:
        return ladder.effects(trials) | individuals.effects(trials)

    def sections(self, context: Context) -> Iterable[Section]:
        effects = context_sections(context)  # first, so that the workers fit while the rest is written
        return chain([performance.accuracy_section(context), *standards.standards_sections(context)], effects)

    def procedure(self, protocol: Mapping[str, Any]) -> str:
        durations, rule = listing([f"{each:g}" for each in protocol["standards_s"]], joiner="or"), protocol["staircase"]
        order = _ORDERS[protocol["standard_position"]]
        if protocol["constant_deltas"]:
            method = f"Δd took the values {listing([f'{each:g}' for each in protocol['constant_deltas']])}."
        else:
            method = (
                f"One staircase started Δd at {rule['start']:g}, lowered it by {rule['step']:g} after {rule['n_down']} "
                f"correct in a row (to at least {rule['floor']:g}), and raised it after {rule['n_up']} wrong."
            )
        return (
            f"A standard of {durations} s was {order}, with a gap of {protocol['gap_s']:g} s, by a comparison longer "
            f"or shorter by a factor of 1 + Δd. Participants judged the second duration. {method}"
        )

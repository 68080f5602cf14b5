"""What the analysis needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..config import UserError
from ..models.data import Choices, Floats, Integers, Trials
from .report.section import Section
from .settings import AnalysisSettings


class Exclusion(NamedTuple):
    participant: str
    session: str  # empty for all of them
    reason: str
    rule: str  # the reason without this person's numbers, by which the methods count them
    protocol: str | None = None  # None for all of them

    @property
    def unit(self) -> str:
        if self.session:
            return "session"
        return "participant" if self.protocol is None else "participant's protocol"


class Statistic(NamedTuple):
    """Something to describe in data and in simulations alike. A headline one gets a sentence of its own."""

    name: str
    where: str = ""
    headline: bool = False


class Prediction(NamedTuple):
    """What one observer does on the study's own trials."""

    name: str
    label: str
    example: Floats  # the responses of one simulated study
    statistics: Mapping[Statistic, Floats]  # each over all simulated studies

    def range_of(self, statistic: Statistic) -> Floats:
        """The median and the central 95%, over the simulated studies that have this statistic."""
        return np.array(pd.Series(self.statistics[statistic]).quantile([0.5, 0.025, 0.975]), np.float64)


@dataclass(frozen=True)
class Context:
    task: str
    trials: pd.DataFrame  # coded, and without those excluded
    everyone: pd.DataFrame  # the same with them
    study: Mapping[str, pd.DataFrame]  # the kept trials of every task
    settings: AnalysisSettings
    predictions: Sequence[Prediction] = ()
    order_assumed: bool = False  # some trials had no number, and are in the order of their rows

    @property
    def order_proviso(self) -> str:
        """For every finding on the trial before."""
        return "if the rows are in the order of the trials" if self.order_assumed else ""


class TaskAnalysis(ABC):
    durations: ClassVar[tuple[str, ...]]
    responses: ClassVar[tuple[str, ...]] = ()  # the labels of a choice, the longer one last
    shared_marker: ClassVar[bool] = False
    tests_gain_link: ClassVar[bool] = False
    caveats: ClassVar[tuple[str, ...]] = ()  # on what its trials can say about observers

    @property
    def required(self) -> tuple[str, ...]:
        return *self.durations, "response" if self.responses else "reproduced_s"

    @abstractmethod
    def code(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        """Add `y` (the response as a number), `typical_s` (where a reference starts) and the task's own columns.

        A task of choices also has `first_s` and `second_s`, as the observers see them.
        """

    def screen(self, trials: pd.DataFrame, settings: AnalysisSettings) -> list[Exclusion]:
        """The task's own rules. The column `finished` has 1 or 0 from a session's record, and NaN without one."""
        return []

    def curves(self, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
        """Each participant's psychometric functions."""
        raise UserError("This task has no choices, and so no psychometric function.")

    def for_observers(self, trials: pd.DataFrame, unit: Integers) -> Trials:
        return Choices(*self._arrays(trials, unit, ["first_s", "second_s"]), shared_marker=self.shared_marker)

    @abstractmethod
    def statistics(self, trials: pd.DataFrame, y: Floats) -> dict[Statistic, Floats]:
        """The descriptive analysis of each of several sets of responses, given as sets × rows."""

    @abstractmethod
    def effects(self, trials: pd.DataFrame) -> dict[str, float]:
        """The p value of each effect that the design can show, or NaN where its fit failed."""

    @abstractmethod
    def sections(self, context: Context) -> Iterable[Section]:
        """They are not read until those of every task have been asked for, so some may still be in the works."""

    @abstractmethod
    def procedure(self, protocol: Mapping[str, Any]) -> str:
        """The task as a paper's methods give it."""

    def _choices(self, trials: pd.DataFrame) -> Floats:
        return np.where(trials["response"] == "", np.nan, trials["response"] == self.responses[1])

    @staticmethod
    def _arrays(trials: pd.DataFrame, unit: Integers, durations: list[str]) -> tuple[Any, ...]:
        return (
            unit,
            trials["earlier"].to_numpy(),
            trials["typical_s"].to_numpy(),
            trials[durations].to_numpy(),
            trials["standard_position"].to_numpy(np.int64),
            trials["y"].where(trials["scored"]).to_numpy(),
        )

"""Hold a key for as long as the sample lasted."""

from collections.abc import Sequence
from statistics import geometric_mean, linear_regression, median
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ...config.protocol import Key, Keys, Name, Protocol, Seconds
from ...config.settings import Settings
from ...models.questions import Reproduce
from ..instructions import duration, feedback_meaning
from ..trial import Row, Trial
from .base import Task, balanced


class HoldKeys(Keys):
    hold: Key


class SampleRange(Settings):
    name: Name
    durations_s: Annotated[list[Seconds], Field(min_length=1, max_length=10_000)]


class ReproductionProtocol(Protocol):
    ranges: Annotated[list[SampleRange], Field(min_length=1)]
    order: Literal["shuffled", "random-walk"]
    tolerance: Annotated[float, Field(gt=0, lt=1)]
    show_performance: bool
    keys: HoldKeys

    @model_validator(mode="after")
    def _distinct_ranges(self) -> Self:
        if len({each.name for each in self.ranges}) < len(self.ranges):
            raise ValueError("each of the ranges needs a name of its own")
        return self

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.counterbalance_keys:
            raise ValueError("counterbalance_keys should be false: reproduction has only one key")
        return self


class Reproduction(Task[ReproductionProtocol]):
    protocol_type = ReproductionProtocol
    preset = "reproduction-visual"
    columns = ("range", "level", "planned_sample_s", "sample_s", "reproduced_s")
    hold = True

    def prepare(self) -> None:
        ranges = self.protocol.ranges
        self.stimuli.require("ranges.durations_s", min(min(each.durations_s) for each in ranges))
        order = balanced(ranges, self.protocol.sessions, np.random.default_rng(self.seed))
        self._range = order[self.session - 1]
        self._durations_s = tuple(self._range.durations_s)

    def durations_s(self) -> Sequence[float]:
        return [seconds for each in self.protocol.ranges for seconds in each.durations_s]

    def typical_s(self) -> float:
        return geometric_mean(self._durations_s)

    def cells(self, count: int, practice: bool) -> list[float]:
        samples = balanced(self._durations_s, count, self.rng)
        if self.protocol.order == "random-walk" and not practice:
            # The same durations as when shuffled, in the rank order of a Wiener process.
            ranks = self.rng.standard_normal(count).cumsum().argsort().argsort()
            return np.sort(samples)[ranks].tolist()
        return samples

    def trial(self, cell: float, practice: bool) -> Trial:
        ticks = self.stimuli.ticks(cell)
        question = Reproduce(self.stimuli.seconds(ticks), self._durations_s)
        return self._trial({"sample_s": ticks}, question, {"range": self._range.name, "level": f"{cell:g}"})

    def explanation(self) -> str:
        return (
            f"Each trial has one duration: {duration(self.protocol.stimulus)}.\n\n"
            "When it has ended, hold {hold} down for just as long. Please do not count."
        )

    def explain_feedback(self, practice: bool) -> str:
        return feedback_meaning(self.protocol.feedback_tones, right="close", wrong="too far off")

    def score(self, row: Row, response: float | None) -> Row:
        if response is None:
            return {"reproduced_s": None, "correct": None}
        correct = abs(response / row["sample_s"] - 1) <= self.protocol.tolerance
        return {"reproduced_s": round(response, 6), "correct": int(correct)}

    def summary(self, rows: Sequence[Row]) -> list[str]:
        samples, holds = [row["sample_s"] for row in rows], [row["reproduced_s"] for row in rows]
        lines = [f"Range {self._range.name}: median sample {median(samples):.2f} s, hold {median(holds):.2f} s."]
        if len(set(samples)) > 1:
            lines.append(f"Regression index, slips included: {1 - linear_regression(samples, holds).slope:.2f}.")
        return lines

    def points(self, rows: Sequence[Row]) -> list[tuple[float, float]]:
        return [(row["sample_s"], row["reproduced_s"]) for row in rows if self.protocol.show_performance]

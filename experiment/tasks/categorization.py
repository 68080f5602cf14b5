"""The classic temporal bisection: is the sample nearer the short anchor or the long one?"""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...config.protocol import Key, Keys, Protocol, Seconds
from ...models.questions import Categorize
from ..trial import Row, Trial
from .base import Task, balanced


class CategoryKeys(Keys):
    short: Key
    long: Key


class CategorizationProtocol(Protocol):
    short_s: Seconds
    long_s: Seconds
    probes_s: Annotated[list[Seconds], Field(min_length=2, max_length=1000)]
    keys: CategoryKeys

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.short_s >= self.long_s:
            raise ValueError("short_s should be less than long_s")
        if not self.short_s <= min(self.probes_s) <= max(self.probes_s) <= self.long_s:
            raise ValueError("probes_s should lie between the anchors short_s and long_s")
        return self


class Categorization(Task[CategorizationProtocol]):
    protocol_type = CategorizationProtocol
    preset = "categorization"
    columns = ("level", "planned_sample_s", "sample_s", "response")

    def prepare(self) -> None:
        self.stimuli.require("short_s", self.protocol.short_s)

    def durations_s(self) -> Sequence[float]:
        return [self.protocol.short_s, *self.protocol.probes_s, self.protocol.long_s]

    def typical_s(self) -> float:
        return (self.protocol.short_s * self.protocol.long_s) ** 0.5

    def cells(self, count: int, practice: bool) -> list[float]:
        anchors = self.protocol.short_s, self.protocol.long_s
        return balanced(anchors if practice else self.protocol.probes_s, count, self.rng)

    def trial(self, cell: float, practice: bool) -> Trial:
        ticks = self.stimuli.ticks(cell)
        question = Categorize(self.typical_s(), self.stimuli.seconds(ticks))
        return self._trial({"sample_s": ticks}, question, {"level": f"{cell:g}"})

    def score(self, row: Row, response: str | None) -> Row:
        """Only the training has right answers, and so only the training has feedback."""
        right = "long" if row["planned_sample_s"] > self.typical_s() else "short"
        return {"response": response, "correct": int(response == right) if row["practice"] and response else None}

    def summary(self, rows: Sequence[Row]) -> list[str]:
        return [f"Called long: {fmean(row['response'] == 'long' for row in rows):.0%}."]

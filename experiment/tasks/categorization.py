"""The classic temporal bisection: is the sample nearer the short anchor or the long one?"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...config.protocol import Key, Keys, Protocol, Seconds
from ...config.settings import Settings
from ...models.questions import Categorize
from ..instructions import duration
from ..layout import lay_out
from ..stimuli import whole
from ..trial import Phase, Row, Screen, Timeline, Trial
from .base import Task, balanced

_AFTER_ANCHOR_S = 0.7  # so that the next text does not mask the end of a demonstrated anchor


class CategoryKeys(Keys):
    short: Key
    long: Key


class Demonstration(Settings):
    times: Annotated[int, Field(ge=0, le=20)]
    short: str
    long: str
    after: str


class CategorizationProtocol(Protocol):
    short_s: Seconds
    long_s: Seconds
    probes_s: Annotated[list[Seconds], Field(min_length=2, max_length=1000)]
    demonstration: Demonstration
    keys: CategoryKeys

    @property
    def gives_feedback(self) -> bool:
        return self.feedback and self.practice_trials > 0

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

    def explanation(self) -> str:
        protocol = self.protocol
        if protocol.demonstration.times:
            question = "First you will learn a SHORT and a LONG one. Then say which of the two each is more like."
        else:
            question = "Say whether each is SHORT or LONG."
        return (
            f"Each trial has one duration: {duration(protocol.stimulus)}.\n{question}\n\n"
            "After each, press {short} for SHORT and {long} for LONG."
        )

    def explain_feedback(self, practice: bool) -> str:
        return f"{super().explain_feedback(practice)} This is only in the practice." if practice else ""

    def explain_main_trials(self) -> str:
        question = "From now on, say whether each duration is more like the SHORT one or the LONG one."
        return f"{question} You will not be told whether you were right." if self.protocol.feedback else question

    def introduction(self, practice: bool) -> Iterator[Screen | Timeline]:
        yield from super().introduction(practice)
        protocol, demonstration = self.protocol, self.protocol.demonstration
        for _ in range(demonstration.times):
            yield self.screen(demonstration.short)
            yield self._anchor(protocol.short_s)
            yield self.screen(demonstration.long)
            yield self._anchor(protocol.long_s)
        if demonstration.times:
            yield self.screen(demonstration.after)

    def _anchor(self, seconds: float) -> Timeline:
        """Its fixation is not drawn at random, so that the trials are the same with a demonstration and without."""
        stimuli, refresh_hz = self.stimuli, self.stimuli.rates.refresh_hz
        fixation = max(1, whole(fmean(self.protocol.fixation_s) * refresh_hz))
        timeline, _ = lay_out(stimuli, fixation, (("sample_s", stimuli.ticks(seconds)),))
        wait = Phase(whole(_AFTER_ANCHOR_S * refresh_hz), timeline.after)
        return timeline._replace(phases=(*timeline.phases, wait))

    def score(self, row: Row, response: str | None) -> Row:
        """Only the training has right answers, and so only the training has feedback."""
        right = "long" if row["planned_sample_s"] > self.typical_s() else "short"
        return {"response": response, "correct": int(response == right) if row["practice"] and response else None}

    def summary(self, rows: Sequence[Row]) -> list[str]:
        return [f"Called long: {fmean(row['response'] == 'long' for row in rows):.0%}."]

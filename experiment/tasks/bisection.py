"""Three markers bound two intervals: was the second shorter or longer than the first?"""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from ...config.protocol import Protocol, Seconds
from ...models.questions import Compare
from ..instructions import markers
from ..quest import Quest
from ..trial import Row, Trial
from .base import Task, balanced
from .discrimination import CompareKeys

_PRACTICE_OFFSET = 0.2  # of the whole interval, from its middle


class BisectionProtocol(Protocol):
    total_s: Seconds
    margin_s: Seconds
    procedure: Literal["joint", "quest"]
    keys: CompareKeys

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.stimulus.filled:
            raise ValueError("stimulus.filled should be false: markers bound the intervals of a bisection")
        if self.margin_s > 0.4 * self.total_s:
            raise ValueError("margin_s should be at most 0.4 of total_s")
        return self


class Bisection(Task[BisectionProtocol]):
    protocol_type = BisectionProtocol
    preset = "bisection-visual"
    columns = ("planned_first_s", "planned_second_s", "first_s", "second_s", "response")

    def prepare(self) -> None:
        self.stimuli.require("margin_s", self.protocol.margin_s)
        self._quest = Quest.joint() if self.protocol.procedure == "joint" else Quest.plain()

    def durations_s(self) -> Sequence[float]:
        return [self.protocol.total_s]

    def typical_s(self) -> float:
        return self.protocol.total_s / 2

    def cells(self, count: int, practice: bool) -> list[int]:
        """The side of the PSE on which the middle marker falls."""
        return balanced((-1, 1), count, self.rng)

    def trial(self, cell: int, practice: bool) -> Trial:
        stimuli = self.stimuli
        total, margin = stimuli.ticks(self.protocol.total_s), stimuli.ticks(self.protocol.margin_s)
        share = 0.5 + cell * _PRACTICE_OFFSET if practice else self._quest.place(cell)
        first = min(max(stimuli.ticks(share * stimuli.seconds(total)), margin), total - margin)
        question = Compare(stimuli.seconds(first), stimuli.seconds(total - first), shared_marker=True)
        return self._trial({"first_s": first, "second_s": total - first}, question, {})

    def explanation(self) -> str:
        return (
            f"Three {markers(self.protocol.stimulus)} will mark two intervals.\n\n"
            "After the third, press\n{shorter} if the FIRST interval was longer,\n{longer} if the SECOND was longer."
        )

    def update(self, row: Row) -> None:
        self._quest.update(row["first_s"] / (row["first_s"] + row["second_s"]), row["response"] == "shorter")

    recall = update

    def summary(self, rows: Sequence[Row]) -> list[str]:
        line = f"Running estimates: PSE {self._quest.pse * self.protocol.total_s:.3f} s"
        joint = self.protocol.procedure == "joint"
        return [f"{line}, Weber fraction {2 * self._quest.sigma:.2f}." if joint else f"{line}."]

"""Was the second duration shorter or longer than the first?"""

from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from ...config.protocol import Key, Keys, Protocol, Seconds
from ...models.questions import Compare
from ..instructions import duration
from ..layout import GAP
from ..staircase import Proportion, Staircase, StaircaseSettings
from ..trial import Row, Trial
from .base import Task, balanced

MAX_DELTA = 1.0  # de Jong et al. excluded a participant whose staircase passed this
_POSITIONS = {"first": [1], "second": [2], "mixed": [1, 2]}


class CompareKeys(Keys):
    shorter: Key
    longer: Key


class DiscriminationProtocol(Protocol):
    standards_s: Annotated[list[Seconds], Field(min_length=1, max_length=100)]
    standard_position: Literal["first", "second", "mixed"]
    gap_s: Seconds
    constant_deltas: Annotated[list[Proportion], Field(max_length=100)]
    staircase: StaircaseSettings
    keys: CompareKeys


class Cell(NamedTuple):
    standard_s: float
    longer: bool  # the comparison, than the standard
    position: int  # of the standard
    delta: float | None  # None where the staircase sets it


class Discrimination(Task[DiscriminationProtocol]):
    protocol_type = DiscriminationProtocol
    preset = "discrimination"
    columns = (
        *("level", "standard_position", "staircase_delta", "planned_first_s", "planned_second_s"),
        *("planned_gap_s", "first_s", "second_s", "gap_s", "response"),
    )

    def prepare(self) -> None:
        self._staircase = Staircase(self.protocol.staircase)
        self.stimuli.require("standards_s", min(self.protocol.standards_s), spare=1)
        self.stimuli.require("gap_s", self.protocol.gap_s, spare=1 - self.stimuli.shortest)

    def durations_s(self) -> Sequence[float]:
        return self.protocol.standards_s

    def cells(self, count: int, practice: bool) -> list[Cell]:
        protocol, rng = self.protocol, self.rng
        positions = _POSITIONS[protocol.standard_position]
        if practice:
            easy = max(protocol.constant_deltas, default=None)
            others = balanced(list(product((False, True), positions)), count, rng)
            standards = balanced(protocol.standards_s, count, rng)
            return [Cell(standard, *other, easy) for standard, other in zip(standards, others, strict=True)]
        design = product(protocol.standards_s, (False, True), positions, protocol.constant_deltas or [None])
        return balanced([Cell(*cell) for cell in design], count, rng)

    def trial(self, cell: Cell, practice: bool) -> Trial:
        stimuli = self.stimuli
        ratio = 1 + (cell.delta or self._staircase.delta)
        standard = stimuli.ticks(cell.standard_s)
        if cell.longer:
            comparison = max(stimuli.ticks(cell.standard_s * ratio), standard + 1)
        else:
            comparison = max(min(stimuli.ticks(cell.standard_s / ratio), standard - 1), stimuli.shortest)
        first, second = (standard, comparison) if cell.position == 1 else (comparison, standard)
        ticks = {"first_s": first, GAP: stimuli.ticks(self.protocol.gap_s), "second_s": second}
        labels = {
            "level": f"{cell.standard_s:g}",
            "standard_position": cell.position,
            "staircase_delta": None if cell.delta else self._staircase.delta,
        }
        question = Compare(stimuli.seconds(first), stimuli.seconds(second), cell.position)
        return self._trial(ticks, question, labels)

    def explanation(self) -> str:
        return (
            f"Each trial has two durations. Each is {duration(self.protocol.stimulus)}.\n\n"
            "When the second has ended, press\n{shorter} if it was SHORTER than the first,\n{longer} if it was LONGER."
        )

    def update(self, row: Row) -> None:
        self._staircase.update(bool(row["correct"]))

    def summary(self, rows: Sequence[Row]) -> list[str]:
        if self.protocol.constant_deltas:
            return []
        deltas = [row["staircase_delta"] for row in rows]
        rule = "MET" if max(deltas) > MAX_DELTA else "not met"
        return [
            f"Threshold: Δd = {fmean(deltas[len(deltas) // 2 :]):.2f}, the mean over the second half.",
            f"Exclusion rule (Δd above {MAX_DELTA:g}): {rule}. The highest was {max(deltas):g}.",
        ]

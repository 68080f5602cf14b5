"""The course of one session: its blocks, practice, repeats and rests. It is a function of its seed and rows."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..config import Protocol, UserError
from .counterbalancing import keys_swapped, order_of
from .instructions import fill
from .tasks import TASKS, Task
from .trial import Outcome, Rates, Row, Screen, Timeline, Trial

_LEADING = ("participant", "group", "task", "protocol", "session", "segment", "source", "trial", "practice")


class Slot(NamedTuple):
    cell: Any
    practice: bool
    attempt: int = 0


@dataclass
class Block:
    condition: str
    task: Task
    slots: deque[Slot]
    scored: list[Row] = field(default_factory=list)


def is_scored(row: Row) -> bool:
    return bool(row["valid"] and (row.get("response") or row.get("reproduced_s")))


class Schedule:
    """Call `next` and `record` in turn until it is `finished`.

    `place` is the participant's in the counterbalancing, and `earlier` has the rows of their earlier sessions.
    """

    def __init__(
        self,
        conditions: Mapping[str, Protocol],
        rates: Rates,
        seed: int,
        session: int = 1,
        place: int = 0,
        earlier: Iterable[Row] = (),
    ) -> None:
        self._rates = rates
        self._rng = np.random.default_rng([seed, session])
        self._counterbalance_keys = any(protocol.counterbalance_keys for protocol in conditions.values())
        swapped = keys_swapped(place, self._counterbalance_keys)
        self.blocks = [
            self._block(name, conditions[name], seed, session, swapped)
            for name in order_of(list(conditions), place, session, self._counterbalance_keys)
        ]
        tasks = {block.condition: block.task for block in self.blocks}
        for row in earlier:
            if is_scored(row) and not row["practice"] and row["condition"] in tasks:
                tasks[row["condition"]].recall(row)
        self.columns = (*_LEADING, "valid", "condition", "modality", *self.blocks[0].task.columns)
        self.columns += ("correct", "rt_s", "missed_refreshes")
        if self._counterbalance_keys:  # otherwise the record's protocol has everyone's keys
            self.columns += ("planned_keys",)
        self.rows: list[Row] = []
        self.total = sum(protocol.trials for protocol in conditions.values())
        self.done = 0  # places in the design that are settled
        self.abandoned = 0  # those of them that ran out of repeats
        self._waiting = deque(self.blocks)
        self._trial: Trial | None = None
        self._last: tuple[Block, Slot] | None = None
        self._rested = 0

    @property
    def finished(self) -> bool:
        return not self._waiting

    def screens(self, resumed: bool = False) -> Iterator[Screen | Timeline]:
        """What to read, and any demonstration, before the next trial."""
        block = self._waiting[0]
        protocol = block.task.protocol
        if resumed or self._last is None or self._last[0] is not block:
            if self._last and not resumed:
                yield self._rest(block.task)
            self._rested = self.done
            yield from block.task.introduction(block.slots[0].practice)
        elif self._last[1].practice and not block.slots[0].practice:
            yield block.task.after_practice()
        elif protocol.rest_every and self.done - self._rested >= protocol.rest_every:
            self._rested = self.done
            yield self._rest(block.task)

    def next(self) -> Trial:
        if self._trial is None:
            block = self._waiting[0]
            self._trial = block.task.trial(block.slots[0].cell, block.slots[0].practice)
        return self._trial

    def score(self, outcome: Outcome) -> Row:
        """The row for the trial that `next` gave, less the columns that say whose it is."""
        trial, row = self.next(), self._planned()
        planned = trial.timeline.phases
        off = [phase for phase, shown in zip(planned, outcome.frames, strict=True) if shown != phase.frames]
        for column, planned_s, phases in trial.spans:
            row[column] = planned_s
            if off and phases:
                row[column] = round(sum(outcome.frames[index] for index in phases) / self._rates.refresh_hz, 6)
        mistimed = not outcome.trusted or any(phase.judged for phase in off)
        row["valid"] = int(not mistimed and not outcome.interrupted)
        row["rt_s"] = None if outcome.rt_s is None else round(outcome.rt_s, 6)
        row["missed_refreshes"] = outcome.missed
        return row | self._waiting[0].task.score(row, outcome.response)

    def record(self, row: Row) -> Timeline | None:
        """Move on, and give the trial's feedback if it has any."""
        block = self._waiting[0]
        slot, protocol = block.slots.popleft(), block.task.protocol
        self.rows.append(row)
        self._trial, self._last = None, (block, slot)
        if is_scored(row):
            if not slot.practice:
                block.task.update(row)
                block.scored.append(row)
                self.done += 1
        elif slot.attempt < protocol.max_repeats:
            # At a random later place, so that it cannot be foreseen; practice stays among the practice.
            later = sum(other.practice == slot.practice for other in block.slots)
            block.slots.insert(
                int(self._rng.integers(min(1, later), later + 1)), slot._replace(attempt=slot.attempt + 1)
            )
        elif not slot.practice:
            self.done += 1
            self.abandoned += 1
        if not block.slots:
            self._waiting.popleft()
        if protocol.feedback and row["correct"] is not None:
            return block.task.feedback[row["correct"]]
        return None

    def replay(self, rows: Sequence[Row]) -> None:
        """Come to the state that followed these saved rows."""
        for number, row in enumerate(rows, start=1):
            planned = {} if self.finished else self._planned()
            wrong = [column for column, value in planned.items() if row[column] != value]
            if wrong or not planned:
                what = f"{wrong[0]} is {row[wrong[0]]}, not {planned[wrong[0]]}" if wrong else "it is one too many"
                raise UserError(f"Trial {number} does not follow from the session's record: {what}.")
            self.record(row)

    def closing(self) -> Screen:
        points = [point for block in self.blocks for point in block.task.points(block.scored)]
        text = self.blocks[-1].task.protocol.text
        return Screen(text.finished, tuple(points), (text.plot_sample, text.plot_reproduction))

    def paused(self) -> Screen:
        task = (self._waiting or self.blocks)[0].task
        return task.screen(task.protocol.text.paused)

    def _rest(self, task: Task) -> Screen:
        return task.screen(fill(task.protocol.text.rest, {"done": self.done, "total": self.total}))

    def _block(self, condition: str, protocol: Protocol, seed: int, session: int, swapped: bool) -> Block:
        task = TASKS[protocol.task](protocol, self._rates, seed, session, self._rng, swapped)
        counts = (protocol.practice_trials, True), (protocol.trials, False)
        slots = deque(Slot(cell, practice) for count, practice in counts for cell in task.cells(count, practice))
        return Block(condition, task, slots)

    def _planned(self) -> Row:
        trial, block = self.next(), self._waiting[0]
        row = {
            "trial": len(self.rows) + 1,
            "practice": int(block.slots[0].practice),
            "condition": block.condition,
            "modality": trial.modality,
            **trial.labels,
            **{f"planned_{span.column}": span.planned_s for span in trial.spans},
        }
        if self._counterbalance_keys:
            row["planned_keys"] = " ".join(f"{response}={key}" for response, key in block.task.keys.items())
        return row

"""What every task is: the logic of one block of trials, with no window, clock or file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from statistics import geometric_mean
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ...config import Protocol
from ...config.protocol import AUTO
from ...models.questions import Question
from ..instructions import feedback_meaning, fill, key_name
from ..layout import lay_out
from ..stimuli import Stimuli, feedback, whole
from ..trial import Rates, Row, Screen, Timeline, Trial

P = TypeVar("P", bound=Protocol)
T = TypeVar("T")


class Task(ABC, Generic[P]):
    """A cell is one place in the design, such as a standard and a direction. Its type is the task's own."""

    protocol_type: ClassVar[type[Protocol]]
    preset: ClassVar[str]  # which holds the defaults
    columns: ClassVar[tuple[str, ...]]
    hold: ClassVar[bool] = False

    def __init__(
        self, protocol: P, rates: Rates, seed: int, session: int, rng: np.random.Generator, swapped: bool = False
    ) -> None:
        """`seed` is the participant's, and the same in all their sessions."""
        self.protocol, self.seed, self.session, self.rng = protocol, seed, session, rng
        self.stimuli = Stimuli.of(protocol, rates)
        self.feedback = feedback(protocol, self.stimuli)
        self.keys: dict[str, str] = protocol.model_dump(include={"keys"})["keys"]
        if swapped:
            self.keys = dict(zip(self.keys, reversed(self.keys.values()), strict=True))
        self._responses = {key: response for response, key in self.keys.items()}
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Set up, and refuse a protocol that cannot be presented at these rates."""

    @abstractmethod
    def durations_s(self) -> Sequence[float]:
        """The durations that the protocol names."""

    @abstractmethod
    def cells(self, count: int, practice: bool) -> list[Any]:
        """That many cells, in the order of their trials."""

    @abstractmethod
    def trial(self, cell: Any, practice: bool) -> Trial: ...

    @abstractmethod
    def explanation(self) -> str:
        """What a trial is and how to answer it, for the instructions."""

    def explain_feedback(self, practice: bool) -> str:
        return feedback_meaning(self.protocol.feedback_tones)

    def explain_main_trials(self) -> str:
        """How they differ from the practice, if they do."""
        return ""

    def introduction(self, practice: bool) -> Iterator[Screen | Timeline]:
        """What begins a block, or takes it up again. `practice` says whether the next trial is one."""
        own = self.protocol.instructions
        yield self.screen(self._instructions(practice) if own == AUTO else own)

    def after_practice(self) -> Screen:
        own = self.protocol.text.after_practice
        usual = _paragraphs("That was the practice.", self.explain_main_trials(), "Press the space bar to go on.")
        return self.screen(usual if own == AUTO else own)

    def screen(self, text: str) -> Screen:
        """The text with this participant's keys in it."""
        return Screen(fill(text, {response: key_name(key, self.protocol) for response, key in self.keys.items()}))

    def score(self, row: Row, response: Any) -> Row:
        """The response's columns. By default, it says whether the second duration was the longer."""
        tied = row["first_s"] == row["second_s"] or response is None
        correct = None if tied else int((response == "longer") == (row["second_s"] > row["first_s"]))
        return {"response": response, "correct": correct}

    def update(self, row: Row) -> None:
        """Learn from a scored trial of this session."""

    def recall(self, row: Row) -> None:
        """Learn from a scored trial of an earlier session."""

    def summary(self, rows: Sequence[Row]) -> list[str]:
        """Lines for the experimenter about this session's scored trials."""
        return []

    def points(self, rows: Sequence[Row]) -> list[tuple[float, float]]:
        """A plot for the participant at the end."""
        return []

    def typical_s(self) -> float:
        """Where a simulated observer's reference starts."""
        return geometric_mean(self.durations_s())

    def _instructions(self, practice: bool) -> str:
        protocol = self.protocol
        limit = "1 second" if protocol.timeout_s == 1 else f"{protocol.timeout_s:g} seconds"
        return _paragraphs(
            "Keep your eyes on the dot." if protocol.display.shows_dot else "",
            self.explanation(),
            f"You have {limit} to press the key." if protocol.timeout_s else "",
            "The first trials are practice." if practice else "",
            self.explain_feedback(practice) if protocol.feedback else "",
            "Press the space bar to begin.",
        )

    def _trial(self, ticks: Mapping[str, int], question: Question, labels: Row) -> Trial:
        """`ticks` has each duration or gap in turn, under its column's name."""
        protocol, (shortest, longest) = self.protocol, self.protocol.fixation_s
        fixation_s = shortest + (longest - shortest) * self.rng.random()
        frames = max(1, whole(fixation_s * self.stimuli.rates.refresh_hz))
        timeline, spans = lay_out(self.stimuli, frames, tuple(ticks.items()))
        modality = protocol.stimulus.modality
        return Trial(timeline, spans, question, self._responses, self.hold, protocol.timeout_s, modality, labels)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def balanced(cells: Sequence[T], count: int, rng: np.random.Generator) -> list[T]:
    """A shuffled list with each cell equally often, or as nearly so as `count` allows."""
    rounds, rest = divmod(count, len(cells))
    chosen = np.concatenate([np.tile(np.arange(len(cells)), rounds), rng.permutation(len(cells))[:rest]])
    return [cells[index] for index in rng.permutation(chosen)]

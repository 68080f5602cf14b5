"""The trial table's columns, which the booth writes and the analysis reads."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    kind: Literal["text", "label", "count", "duration", "number"]
    description: str
    labels: tuple[str, ...] = ()
    default: str | int | None = None  # for an empty cell or an absent column


SOURCES = ("booth", "rehearsal", "simulated")  # from the most real to the least

COLUMNS = {
    "participant": Column("text", "The participant's ID. It is text: 007 is not 7."),
    "group": Column("text", "The participant's group.", default=""),
    "task": Column("text", "The task performed."),
    "protocol": Column("text", "The protocol's name.", default=""),
    "session": Column("text", "The session, counted from 1 within a protocol.", default="1"),
    "segment": Column("text", "Counts from 1, and rises when a session is interrupted.", default="1"),
    "source": Column("label", "Whether the trial is real, rehearsed or simulated.", SOURCES, "booth"),
    "trial": Column("count", "Counts every presentation in the session, practice and repeats too."),
    "practice": Column("count", "1 for a practice trial.", ("0", "1"), 0),
    "valid": Column("count", "0 where the trial was mistimed, or may have been, or was interrupted.", ("0", "1"), 1),
    "condition": Column("text", "The experimental condition.", default=""),
    "modality": Column("text", "The sense through which durations were given.", default=""),
    "level": Column("text", "A label for the planned standard or sample.", default=""),
    "standard_position": Column("count", "Whether the standard came first or second.", ("1", "2"), 1),
    "staircase_delta": Column("number", "The staircase's proportional difference on this trial."),
    "planned_first_s": Column("duration", "The first duration as planned, in seconds."),
    "planned_second_s": Column("duration", "The second duration as planned, in seconds."),
    "first_s": Column("duration", "The first duration as shown, in seconds."),
    "second_s": Column("duration", "The second duration as shown, in seconds."),
    "planned_gap_s": Column("duration", "The gap between the two durations as planned, in seconds."),
    "gap_s": Column("duration", "The gap between the two durations as shown, in seconds."),
    "range": Column("text", "The name of the range from which samples were drawn.", default=""),
    "planned_sample_s": Column("duration", "The sample duration as planned, in seconds."),
    "sample_s": Column("duration", "The sample duration as shown, in seconds."),
    "reproduced_s": Column("number", "Seconds from the press of the key to its release."),
    "response": Column(
        "label",
        "The second duration seemed shorter or longer than the first, or the sample short or long.",
        ("shorter", "longer", "short", "long"),
    ),
    "planned_keys": Column("text", "The key for each response, where the keys were counterbalanced."),
    "correct": Column("count", "1 where the response was right.", ("0", "1")),
    "rt_s": Column("number", "Seconds from the end of the last stimulus to the key press."),
    "missed_refreshes": Column("count", "Refreshes during the trial that came without a new frame."),
}

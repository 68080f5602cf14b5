"""The default texts up to version 0.3.0, which `init` wrote into studies' files and which format 1 records hold."""

from copy import deepcopy
from typing import Any

from ..config.protocol import AUTO, Protocol

_AFTER_PRACTICE = "That was the practice.\n\nPress the space bar to start the experiment."
_INSTRUCTIONS = {
    "discrimination": (
        "Keep your eyes on the dot. Each trial has two durations.\n\nWhen the second has ended, press\n"
        "{shorter} if it was SHORTER than the first,\n{longer} if it was LONGER.\n\nPress the space bar to begin."
    ),
    "reproduction": (
        "Keep your eyes on the dot. Two brief signals will mark an interval.\n\n"
        "Then hold {hold} down for just as long. Please do not count.\n\nPress the space bar to begin."
    ),
    "bisection": (
        "Keep your eyes on the dot. Three brief signals will mark two intervals.\n\nAfter the third, press\n"
        "{shorter} if the FIRST interval was longer,\n{longer} if the SECOND was longer.\n\n"
        "Press the space bar to begin."
    ),
    "categorization": (
        "Keep your eyes on the dot. First you will learn a SHORT and a LONG duration.\n"
        "A high tone means that you were right, and a low one that you were wrong.\n\n"
        "After that the tones stop. Say which of the two each duration is more like.\n\n"
        "Press {short} for SHORT and {long} for LONG.\n\nPress the space bar to begin."
    ),
}


def misleads(block: Protocol) -> bool:
    """Whether its instructions are the former default, and say something false of its settings."""
    if not _same_words(block.instructions, _INSTRUCTIONS.get(block.task)):
        return False
    if not block.display.shows_dot:
        return True
    if block.task == "reproduction":
        return block.stimulus.filled
    if block.task == "categorization":
        high_is_right = block.feedback_tones.correct_hz > block.feedback_tones.incorrect_hz
        tones_stop = block.stimulus.modality == "visual"
        return not (block.gives_feedback and high_is_right and tones_stop)
    return False


def with_todays_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of a protocol, with "auto" in place of each former default."""
    settings = deepcopy(settings)
    for table in (settings, *settings["conditions"].values()):
        if _same_words(table.get("instructions", ""), _INSTRUCTIONS.get(settings["task"])):
            table["instructions"] = AUTO
    if _same_words(settings["text"]["after_practice"], _AFTER_PRACTICE):
        settings["text"]["after_practice"] = AUTO
    return settings


def _same_words(text: str, former: str | None) -> bool:
    """An editor may have changed the spaces and line ends."""
    return former is not None and text.split() == former.split()

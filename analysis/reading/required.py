"""The columns that make a table one of trials."""

from collections.abc import Collection

from ..tasks import TASKS

ALWAYS = ("participant", "task", "trial")
REQUIRED = {name: task.required for name, task in TASKS.items()}
CHOICES = list(dict.fromkeys(task.responses for task in TASKS.values() if task.responses))
TELLING = {*ALWAYS, *(column for columns in REQUIRED.values() for column in columns)}


def lacking(columns: Collection[str], task: str | None = None) -> list[str]:
    """What these columns lack for this task or, without one, for the task that they come nearest to."""

    def nearness(needed: tuple[str, ...]) -> tuple[bool, int]:
        present = [column for column in needed if column in columns]
        return len(present) == len(needed), len(present)

    needed = REQUIRED[task] if task in REQUIRED else max(REQUIRED.values(), key=nearness)
    return [column for column in (*ALWAYS, *needed) if column not in columns]

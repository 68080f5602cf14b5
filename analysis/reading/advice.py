"""Say why a table cannot be read as trials, and what to do about it."""

import re
from collections import Counter
from collections.abc import Sequence

from ...experiment.tables.header import is_number
from ...experiment.tables.sources import Source
from ..tasks import TASKS
from .mapping import ONE_ROW_PER_TRIAL, Mapping
from .required import CHOICES, REQUIRED, TELLING, lacking

_REPEATS = 4  # d1 and d2 are one trial's durations, but d1 to d4 are probably four trials'


def cause(source: Source, mapping: Mapping | None) -> str:
    """One sentence."""
    name, header = source.name, source.header
    if not header.written:
        return f"{name} is empty."
    if mapping and mapping.header and not mapping.fits_rows(header):
        return f"{name} does not have rows of {len(mapping.header)} cells with numbers, as the mapping's header says."
    if all(map(is_number, header.written)):
        return f"{name} has no header row."
    if mapping and (absent := mapping.absent(header.names)):
        return f"{name} has no column {absent[0]!r}, which the mapping names."
    if mapping:
        return f"{name} lacks the column {', '.join(lacking(mapping.gives(header.names), mapping.task))}."
    if len(TELLING & header.names) >= 3:
        return f"{name} lacks the column {', '.join(lacking(header.names))}."
    return f"{name} is not in timeprior's layout."


def way_out(header: Sequence[str], mapping: Mapping | None) -> str:
    if not header:
        return ""
    if all(map(is_number, header)):
        lines = [f'Name its {len(header)} columns in a --columns file, as in header = ["subject", "duration", …].']
    else:
        lines = [f"Its columns are: {', '.join(header)}."]
        if _is_wide(header):
            lines.append(f"If the numbered columns are different trials, the table is wide. {ONE_ROW_PER_TRIAL}")
    if mapping is None:
        lines += ["Fill in a file like this, and pass it with --columns:", "", *_template()]
    return "\n".join(lines)


def _is_wide(header: Sequence[str]) -> bool:
    stems = Counter(re.sub(r"\d+", "#", name) for name in header)
    return any(count >= _REPEATS and "#" in stem for stem, count in stems.items())


def _template() -> list[str]:
    """The task and the unit are left empty, since a guess that is left standing would give wrong results."""
    lines = [
        ('task = ""', ", ".join(TASKS)),
        ('unit = ""', '"s" or "ms"'),
        ("[columns]", "ours = theirs; take the # off the lines for your task"),
        ('participant = ""', "needed for every task"),
        ('trial = ""', "without this line, the order of the rows"),
    ]
    for column in dict.fromkeys(column for columns in REQUIRED.values() for column in columns):
        tasks = [task for task, columns in REQUIRED.items() if column in columns]
        lines.append((f'# {column} = ""', ", ".join(tasks)))
    lines.append(("[values.response]", "theirs = ours"))
    for responses in CHOICES:
        tasks = [name for name, task in TASKS.items() if task.responses == responses]
        for code, response in enumerate(responses, start=1):
            lines.append((f'# {code} = "{response}"', ", ".join(tasks)))
    return [f"{setting:<21}# {comment}" for setting, comment in lines]

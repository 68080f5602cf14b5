"""Check a table of trials as a whole, and put it in order."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...config import UserError
from ...config.columns import COLUMNS, SOURCES
from ...config.settings import unknown
from ...experiment.tables.values import READ
from ..history import SESSION, count_earlier
from ..tasks import TASKS
from .cells import Locate, parse
from .mapping import Mapping
from .order import number_apart, number_in_turn, outer_columns
from .twins import JOIN_THE_ID, refuse_in_two_files, refuse_twins

_DURATION_S = 0.002, 60.0  # outside these, the unit is probably wrong
_WRONG_UNIT = 30  # the ratio between typical reproductions and their samples that no person gives
_SUMMARIES = ("total", "grand total", "mean", "average")  # rows that people add in a spreadsheet
_NOT_A_DURATION = "a duration cannot be {}. If this is a difference, a --columns file can [compute] the duration."
_TOO_LONG = (
    '{} s is too long to take on trust. For milliseconds, put unit = "ms" in a --columns file, '
    'and if these really are seconds, unit = "s". For a DataFrame, give `prepare` that unit.'
)


def build(
    cells: dict[str, NDArray],
    origin: NDArray[np.int64],
    mapping: Mapping,
    mapped: NDArray[np.bool_],
    unnumbered: NDArray[np.bool_],
    locate: Locate,
) -> tuple[pd.DataFrame, dict[str, NDArray[np.int64]]]:
    """The trials in order, and for each reason the origins of the rows left out.

    An origin is a file's number. `mapped` marks the rows that the mapping is about, and `unnumbered` those of files
    without a trial column.
    """
    size, one = len(origin), np.ones(1)
    parsed = {}
    for column in READ:
        if column in cells:
            scale = np.where(mapped, mapping.scale(column), 1.0) if column.endswith("_s") else one
            parsed[column] = parse(column, cells[column], scale, locate)
        else:
            parsed[column] = parse(column, np.array([""], object), one, locate)[np.zeros(size, np.int8)]
    table = pd.DataFrame(parsed, copy=False).assign(origin=origin)
    if mapping.counts:
        table.loc[mapped, "trial"] = number_apart(table[mapped])
    elif outer_columns(mapping) and mapped.any():
        outer = [np.asarray(parse("trial", cells[column], one, locate)) for column in outer_columns(mapping)]
        table.loc[mapped, "trial"] = number_in_turn(table[mapped], [numbers[mapped] for numbers in outer])

    def refuse(faulty: pd.Series | NDArray, column: str, cause: str) -> None:
        if (faulty := np.asarray(faulty)).any():
            raise UserError(
                f"{locate(faulty, column)}: {cause.replace('{}', repr(str(table[column].iloc[faulty.argmax()]))[1:-1])}"
            )

    answered = (table["response"] != "") | (table["reproduced_s"] > 0)
    stimuli = [name for name in READ if COLUMNS[name].kind == "duration"]
    empty = ~answered & table[stimuli].isna().all(axis=1)
    for name in table["task"][~empty].unique():
        if name not in TASKS:
            refuse((table["task"] == name) & ~empty, "task", unknown("task", name, TASKS))
    table["scored"] = False
    for name, task in TASKS.items():
        own = (table["task"] == name) & ~empty
        if not own.any():
            continue
        if task.responses:
            strange = own & ~table["response"].isin([*task.responses, ""])
            refuse(strange, "response", _strange_response(table["response"][strange], task.responses))
        scored = own & (table["response"] != "" if task.responses else table["reproduced_s"] > 0)
        scored &= (table["valid"] == 1) & (table["practice"] == 0)
        table["scored"] |= scored
        for column in task.durations:
            refuse(scored & table[column].isna(), column, "the trial has a response, but this cell is empty.")
            refuse(scored & (table[column] <= 0), column, _NOT_A_DURATION)
            unit_known = table["missed_refreshes"].notna()  # our own files are in seconds
            if mapping.stated_unit(column):
                unit_known |= mapped
            refuse(own & (table[column] > _DURATION_S[1]) & ~unit_known, column, _TOO_LONG)
            refuse(scored & (table[column] < _DURATION_S[0]), column, "{} s is too short. Is the unit right?")
            empty |= own & ~(table[column] > 0)
    ratio = (table["reproduced_s"] / table["sample_s"]).where(table["scored"]).groupby(origin).transform("median")
    wrong_unit = table["scored"] & ((ratio > _WRONG_UNIT) | (ratio < 1 / _WRONG_UNIT))
    refuse(
        wrong_unit,
        "reproduced_s",
        "{} is not in the samples' unit, seconds or milliseconds. Set [units] in a --columns file.",
    )
    for column in ("participant", "trial"):
        refuse(~empty & (table[column].isna() | (table[column] == "")), column, "the cell is empty.")
    spellings: dict[str, str] = {}
    for name in table["participant"][~empty].unique():
        if name.casefold() in _SUMMARIES and table["participant"].nunique() > 1:
            refuse(table["participant"] == name, "participant", "'{}' is a summary, not a person. Delete its rows.")
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            refuse(
                table["participant"] == name,
                "participant",
                f"'{{}}' and {first!r} differ only in case. Is it one person?",
            )

    best = next((source for source in SOURCES if (table["source"][~empty] == source).any()), SOURCES[0])
    left_out = {"no stimulus": empty}
    left_out |= {
        f"{source}, beside {best} data": ~empty & (table["source"] == source) for source in SOURCES if source != best
    }
    kept = table[~empty & (table["source"] == best)].sort_values([*SESSION, "trial"], kind="stable")
    if unnumbered.any():
        refuse_in_two_files(kept[unnumbered[kept.index]], size, locate, counted=bool(mapping.counts))
    refuse_twins(kept, size, locate, renumbered=bool(outer_columns(mapping)))
    groups = kept[kept["group"] != ""].drop_duplicates(["participant", "group"])
    second = np.isin(np.arange(size), groups.index[groups.duplicated("participant")])
    refuse(second, "group", f"this participant is in '{{}}' here, and in another group elsewhere. {JOIN_THE_ID}")
    if len(groups):  # a group given once holds for all of a participant's trials
        known = dict(zip(groups["participant"], groups["group"], strict=True))
        kept["group"] = kept["participant"].map(lambda name: known.get(name, "")).astype(table["group"].dtype)
    kept = kept.reset_index(drop=True).astype({"trial": np.int64})
    kept["earlier"] = count_earlier(kept)
    return kept, {why: origin[rows] for why, rows in left_out.items() if rows.any()}


def _strange_response(strange: pd.Series, responses: tuple[str, ...]) -> str:
    first, second = responses
    cause = f"'{{}}' should be {first} or {second}. A --columns file can map other labels, under [values.response]."
    labels = strange.unique()
    if len(labels) > len(responses) and all(label.isdecimal() for label in labels):
        cause += (
            " But this column looks like counts of responses, where one row per trial is expected. To read counts, "
            f'take `response` out of [columns], and name their columns under [counts]: {second} = "…", '
            f'and {first} = "…" or total = "…".'
        )
    return cause

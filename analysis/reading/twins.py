"""Refuse trials that are found twice, and name the ways out."""

import numpy as np
import pandas as pd

from ...config import UserError
from ...experiment.tables.values import READ
from ..history import SESSION
from .cells import Locate

JOIN_THE_ID = (
    "If these are different people with the same ID, join it with what tells them apart, in a --columns file: "
    'participant = ["study", "their_id"] under [columns], where study is a column or a part of the file\'s name, '
    "such as study = '^([^_.]+)' under [file_name]."
)
_SESSIONS = "If they are one person's different sessions, give them a session column, or map one in a --columns file."
_RUNS = 'If the numbers restart in each run of a session, order by both: trial = ["run", "their_trial"].'


def refuse_twins(kept: pd.DataFrame, size: int, locate: Locate, renumbered: bool) -> None:
    """`kept` is in order, and its index has each row's place among the `size` rows read."""
    twins = kept[kept.duplicated([*SESSION, "trial"], keep=False)].head(2)
    if len(twins):
        trial = "A trial" if renumbered else f"Trial {twins['trial'].iloc[0]:.0f}"
        raise UserError(f"{trial} of {_found_twice(twins, 'trial', size, locate)} {_RUNS}")


def refuse_in_two_files(unnumbered: pd.DataFrame, size: int, locate: Locate, counted: bool) -> None:
    """Without trial numbers, a copy or another person's file shows as the same session, or counted level, in two."""
    same = SESSION
    if counted:
        same = [column for column in READ if column not in ("trial", "response", "group")]
    once = unnumbered.drop_duplicates([*same, "origin"]).sort_values([*same, "origin"])
    twins = once[once.duplicated(same, keep=False)].head(2)
    if len(twins):
        what = "A count of" if counted else "With no trial column to order it by,"
        raise UserError(f"{what} {_found_twice(twins, 'participant', size, locate)}")


def _found_twice(twins: pd.DataFrame, column: str, size: int, locate: Locate) -> str:
    here, there = (locate(np.arange(size) == index, column) for index in twins.index)
    first = twins.iloc[0]
    return (
        f"participant {first['participant']}'s session {first['session']} is found twice: in {here}, and in {there}. "
        f"If one is a copy, remove it. {JOIN_THE_ID} {_SESSIONS}"
    )

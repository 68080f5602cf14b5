"""Number trials that have no single number of their own. History runs only between numbers that are 1 apart."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..history import SESSION
from .mapping import Mapping

_GAP = 2


def outer_columns(mapping: Mapping) -> list[str]:
    """Our names for all but the last of the columns that order the trials. The last is `trial` itself."""
    return [f"trial {place}" for place in range(1, len(mapping.columns.get("trial", [])))]


def number_apart(trials: pd.DataFrame) -> NDArray[np.float64]:
    """1, 3, 5 and so on in each session, so that no trial has history, however often that is worked out again."""
    return np.asarray(1 + _GAP * trials.groupby(SESSION).cumcount(), np.float64)


def number_in_turn(trials: pd.DataFrame, outer: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Count each session's trials in the order of `outer` and then `trial`, with a gap wherever one may be missing."""
    places = pd.DataFrame(np.column_stack([*outer, trials["trial"]]))
    places.insert(0, "session", trials.groupby(SESSION).ngroup().to_numpy())
    places = places.dropna().sort_values(list(places.columns))
    session = places.pop("session")
    before = places.groupby(session).shift()
    lowest, highest = places.groupby(session).transform("min"), places.groupby(session).transform("max")

    # As on an odometer: one column goes up by 1, those before it stay, and those after it start again or count on.
    stays, rises = places == before, places == before + 1
    restarts = (before == highest) & (places == lowest) & (lowest <= 1)
    # In a column that ever starts again, a rise from one run to the next means that trials are missing.
    counts_on = rises & ~(places < before).groupby(session).transform("any")
    follows = before.isna().all(axis=1)  # a session's first trial
    for column in range(places.shape[1]):
        outer_stay = stays.iloc[:, :column].all(axis=1)
        inner_go_on = (restarts | counts_on).iloc[:, column + 1 :].all(axis=1)
        follows |= outer_stay & rises.iloc[:, column] & inner_go_on

    step = pd.Series(np.where(follows, 1, _GAP), places.index)
    step[stays.all(axis=1)] = 0  # twins keep one number, and are refused for it
    return np.asarray(step.groupby(session).cumsum().reindex(range(len(trials))), np.float64)

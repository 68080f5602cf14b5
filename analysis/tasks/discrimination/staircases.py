"""Accuracy and staircase thresholds, and the exclusions that follow from staircases."""

import numpy as np
import pandas as pd

from ...design import STRATUM
from ...history import SESSION
from ...information import correct
from ...settings import Screening
from ...task import Exclusion

BY = ["group", *STRATUM]
BLOCK = [*SESSION, "modality", "condition"]  # the trials of one staircase
_SETTLED_BY = 0.35  # of the block. A staircase that first reaches its threshold later is still on its way
_MANY_REVERSALS = 12  # in the first half, after which a staircase is wandering and not descending
_LEAST_STEPS = 30  # trials, without which a staircase cannot get far from its start
_MOST_AT_FLOOR = 1 / 4  # of the second half
_LEAST_ALIKE = 3  # sessions, to say how long such a session usually is


def screen(trials: pd.DataFrame, rules: Screening) -> list[Exclusion]:
    """Both rules are about staircases, and so need `staircase_delta`."""
    main = trials[trials["practice"] == 0]
    sessions = main.groupby([*SESSION, "group"], as_index=False).agg(
        delta=("staircase_delta", "max"), n=("scored", "sum"), finished=("finished", "min")
    )
    sessions = sessions.dropna(subset="delta")
    if not len(sessions):
        return []
    protocols = main.groupby("participant")["protocol"].nunique()
    found = []
    for row in sessions.groupby(["participant", "protocol"], as_index=False).agg({"delta": "max"}).to_dict("records"):
        if rules.max_delta and row["delta"] > rules.max_delta + 1e-9:
            reason = f"the staircase reached Δd = {row['delta']:g}, above {rules.max_delta:g}"
            rule = f"the staircase passed Δd = {rules.max_delta:g}"
            protocol = row["protocol"] if protocols[row["participant"]] > 1 else None
            found.append(Exclusion(row["participant"], "", reason, rule, protocol))
    for row in sessions.assign(usual=_usual_length(sessions, main)).to_dict("records") if rules.min_share else ():
        if row["finished"] == 0:
            reason, rule = f"unfinished: stopped after {row['n']} trials", "unfinished"
        elif np.isnan(row["finished"]) and row["n"] < rules.min_share * row["usual"]:
            reason = f"unfinished: {row['n']} trials, where the median session has {row['usual']:g}"
            rule = f"under {100 * rules.min_share:g}% of the median session's trials"
        else:
            continue
        found.append(Exclusion(row["participant"], row["session"], reason, rule, row["protocol"]))
    return found


def _usual_length(sessions: pd.DataFrame, trials: pd.DataFrame) -> pd.Series:
    """The protocol's median number of trials, or less where a group, session or condition is shorter by design."""
    named = trials[[*SESSION, "condition"]].drop_duplicates().astype({"condition": str}).sort_values("condition")
    conditions = named.groupby(SESSION)["condition"].sum()  # their names, run together
    sessions = sessions.join(conditions, on=SESSION)
    usual = sessions.groupby("protocol")["n"].transform("median")
    for column in ("group", "session", "condition"):
        alike = sessions.groupby(["protocol", column])["n"]
        # Sessions that were broken off share no length, as those that are shorter by design do.
        as_long = (sessions["n"] / alike.transform("median")).between(0.9, 1.1)
        planned = as_long.groupby([sessions["protocol"], sessions[column]]).transform("sum") >= _LEAST_ALIKE
        usual = usual.clip(upper=alike.transform("median").where(planned, np.inf))
    return usual


def estimate(trials: pd.DataFrame) -> pd.DataFrame:
    """Each participant's accuracy in each cell, and their threshold: the mean Δd over each block's second half."""
    scored = trials[trials["scored"]]
    steps = scored[scored["staircase_delta"].notna()]
    delta, block = steps["staircase_delta"], steps.groupby(BLOCK).ngroup()
    place = delta.groupby(block).cumcount() / delta.groupby(block).transform("size")
    late = place >= 1 / 2
    each = scored[["participant", *BY, "y"]].assign(
        right=correct(scored),
        late=delta[late],
        settled=_settled(delta, block, place, late)[late].astype(float),
        at_floor=_at_floor(delta, block, steps["protocol"])[late].astype(float),
    )
    table = each.groupby(["participant", *BY], as_index=False).agg(
        n_trials=("right", "size"),
        accuracy=("right", "mean"),
        threshold=("late", "mean"),
        responses=("y", "nunique"),
        settled=("settled", "mean"),
        at_floor=("at_floor", "mean"),
    )
    doubts = {
        "the staircase sat at its lowest step": table.pop("at_floor") > _MOST_AT_FLOOR,
        "the staircase had not settled in time": table.pop("settled") <= 1 / 2,
    }
    table["threshold"] = table["threshold"].where(table.pop("responses") > 1)
    return table.assign(threshold_doubt=np.select(list(doubts.values()), list(doubts), ""))


def _settled(delta: pd.Series, block: pd.Series, place: pd.Series, late: pd.Series) -> pd.Series:
    """For each trial, whether its staircase was done descending in time. `place` runs from 0 to 1 in each block."""
    above_threshold = delta - delta.where(late).groupby(block).transform("mean")
    reached = above_threshold * above_threshold.groupby(block).transform("first") <= 0
    reached_early = place.where(reached).groupby(block).transform("min") <= _SETTLED_BY
    long_enough = delta.groupby(block).transform("size") >= _LEAST_STEPS
    moves = delta.groupby(block).diff().replace(0, np.nan).dropna()
    reversals = (moves * moves.groupby(block).shift() < 0).reindex(delta.index, fill_value=False)
    wandering = (reversals & ~late).groupby(block).transform("sum") >= _MANY_REVERSALS
    return (reached_early & long_enough) | wandering


def _at_floor(delta: pd.Series, block: pd.Series, protocol: pd.Series) -> pd.Series:
    """The lowest Δd is a floor only if a staircase stays there for longer than any stays at another step."""
    stay = delta.groupby([block, (delta.diff() != 0).cumsum()]).transform("size")
    lowest = delta == delta.groupby(protocol).transform("min")
    return lowest & (stay[lowest].max() > stay[~lowest].max())

"""The paper's predictors, and the trials that have them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ....models.data import Floats, Integers
from ...curves import stimulus_longer
from ...design import STRATUM, cells, geometric_mean, label, levels, varying
from ...history import lag

# In the order in which the paper's ladder adds them.
TERMS = ("delta", "standard", "delta:standard", "feedback_lag1", "standard_lag1", "delta_lag1")
FURTHER = ("standard_lag2", "delta_lag2", "standard_lag3")


def code(trials: pd.DataFrame) -> pd.DataFrame:
    flip, first, second = trials["standard_position"] == 2, trials["first_s"], trials["second_s"]
    standard, comparison = first.mask(flip, second), second.mask(flip, first)
    level = levels(trials, standard)
    typical = geometric_mean(trials, level, STRATUM)
    delta = np.where(comparison > standard, comparison / standard - 1, 1 - standard / comparison)
    coded = {"delta": delta, "standard": (standard - typical).to_numpy()}
    coded["delta:standard"] = delta * coded["standard"]
    for term in (*TERMS[4:], *FURTHER):
        name, back = term.split("_lag")
        coded[term] = lag(trials, coded[name], int(back))
    return trials.assign(
        flip=flip, stimulus_s=comparison, standard_s=standard, level_s=level, typical_s=typical, **coded
    )


def feedback(trials: pd.DataFrame, longer: Floats) -> Floats:
    """0 after a right answer or none. After an error, +1 if the comparison was longer and −1 if shorter."""
    direction = np.sign(trials["delta"].to_numpy())
    return lag(trials, np.where(direction * (longer - 0.5) < 0, direction, 0))


def predictors(trials: pd.DataFrame, y: Floats) -> pd.DataFrame:
    """`longer` says that the comparison was judged longer, whichever came first."""
    longer = stimulus_longer(trials, y)
    return trials.assign(longer=longer, feedback_lag1=feedback(trials, longer))


class Stratum(NamedTuple):
    """Trials that one regression may pool, and the terms that vary within their participants."""

    key: dict[str, Any]
    where: str
    rows: Integers
    terms: tuple[str, ...]
    people: int


def strata(trials: pd.DataFrame, wanted: tuple[str, ...] = TERMS) -> Iterator[Stratum]:
    """Only scored trials whose history reaches as far as any term does, so that all models see the same rows."""
    by = [*STRATUM, "standard_position"]
    shown, earlier, scored = varying(trials, by), trials["earlier"].to_numpy(), trials["scored"].to_numpy()
    for key, rows in cells(trials, by):
        rows = rows[scored[rows]]
        if not len(rows):
            continue
        standards = trials[["participant", "level_s"]].iloc[rows].groupby("participant")["level_s"].nunique()
        roving = standards.median() > 1
        reach = {
            term: int(term.partition("_lag")[2] or 0) for term in (*TERMS, *FURTHER) if roving or "standard" not in term
        }
        # Where history is mostly broken, a lag would cost more trials than it is worth.
        reach = {term: back for term, back in reach.items() if np.mean(earlier[rows] >= back) >= 0.5}
        terms = tuple(term for term in wanted if term in reach)
        yield Stratum(key, label(key, shown), rows[earlier[rows] >= max(reach.values())], terms, len(standards))

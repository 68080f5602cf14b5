"""Who is left out of a task's analysis, and why."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..config import UserError
from ..experiment.record import Record, bare_id
from ..models.model import Values
from .settings import AnalysisSettings
from .task import Exclusion
from .tasks import TASKS

_FAR_BELOW = 0.35
_FAR_Z = 3.3
_SILENT = "no scored trials"


def screen(
    task: str, trials: pd.DataFrame, records: Mapping[int, Record], settings: AnalysisSettings
) -> tuple[pd.DataFrame, list[Exclusion]]:
    """The coded trials that are kept, and the exclusions."""
    finished = (
        trials["origin"].map({origin: float(record.finished) for origin, record in records.items()}).astype(float)
    )
    found = [
        Exclusion(named.participant, named.session or "", named.reason, named.reason)
        for named in settings.exclude
        if named.task in (None, task) and _rows(trials, named.participant, named.session).any()
    ]
    if TASKS[task].responses:
        found += _below_chance(task, trials[~_excluded(trials, found)])
    found += TASKS[task].screen(trials.assign(finished=finished), settings)
    answered = trials.groupby("participant")["scored"].any()
    found += [Exclusion(str(name), "", _SILENT, _SILENT) for name in answered.index[~answered]]
    return trials[~_excluded(trials, found)], found


def absent_exclusions(trials: pd.DataFrame, settings: AnalysisSettings) -> list[str]:
    """Those named for exclusion who are not in these data, which may be only a part of the study.

    A near miss is refused, since it would leave its participant in.
    """
    present, absent = {bare_id(name): name for name in trials["participant"].unique()}, []
    for named in settings.exclude:
        if not _rows(trials, named.participant, named.session).any():
            absent.append(f"participant {named.participant}" + (f", session {named.session}" if named.session else ""))
            near = present.get(bare_id(named.participant), named.participant)
            if near != named.participant and not _rows(trials, named.participant, None).any():
                raise UserError(
                    f'The settings exclude {absent[-1]}, but the data have {near}. IDs are text: write "{near}".'
                )
    return absent


def _rows(trials: pd.DataFrame, participant: str, session: str | None, protocol: str | None = None) -> pd.Series:
    rows = trials["participant"] == participant
    if session:
        rows &= trials["session"].isin([session, session.lstrip("0")])
    return rows if protocol is None else rows & (trials["protocol"] == protocol)


def _excluded(trials: pd.DataFrame, exclusions: list[Exclusion]) -> pd.Series:
    rows = trials["participant"].isin([each.participant for each in exclusions if not each.session])
    for each in (each for each in exclusions if each.session):
        rows |= _rows(trials, each.participant, each.session, each.protocol)
    return rows


def _below_chance(task: str, trials: pd.DataFrame) -> list[Exclusion]:
    """One person may have swapped the keys. Where most have, the coding is reversed."""
    judged = trials[trials["scored"] & (trials["first_s"] != trials["second_s"])]
    right = (
        (judged["y"] == (judged["second_s"] > judged["first_s"])).groupby(judged["participant"]).agg(["mean", "size"])
    )

    def far_below(share: Values, n: Values) -> Values:
        return (share < _FAR_BELOW) & ((0.5 - share) * 2 * np.sqrt(n) > _FAR_Z)

    overall = (right["mean"] * right["size"]).sum() / max(right["size"].sum(), 1)
    if far_below(overall, right["size"].sum()):
        first, second = TASKS[task].responses
        raise UserError(
            f"Only {overall:.0%} of the {task} responses are correct, far below chance. "
            "The coding is probably reversed: "
            f"check which response is {first!r} and which {second!r}, and which duration came first."
        )
    swapped = right["mean"][far_below(right["mean"], right["size"])]
    return [
        Exclusion(str(name), "", f"{share:.0%} correct, far below chance: were the keys swapped?", "far below chance")
        for name, share in swapped.items()
    ]

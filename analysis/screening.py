"""Who is left out of a task's analysis, and why."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..config import UserError
from ..config.settings import unknown
from ..experiment.record import Record, bare_id
from .information import correct
from .settings import AnalysisSettings, NamedExclusion
from .task import Exclusion
from .tasks import TASKS

_FAR_BELOW = 0.35
_FAR_Z = 3.3
_SILENT = "no scored trials"


def screen(
    task: str, trials: pd.DataFrame, records: Mapping[int, Record], settings: AnalysisSettings
) -> tuple[pd.DataFrame, list[Exclusion]]:
    """The coded trials that are kept, and the exclusions. Each rule sees only what the rules before it have kept."""
    found = [exclusion for named in settings.exclude for exclusion in _matches(trials, named)]
    kept = _without(trials, found)
    if TASKS[task].responses:
        found += _below_chance(task, kept)
        kept = _without(trials, found)
    finished = kept["origin"].map({origin: float(record.finished) for origin, record in records.items()})
    found += TASKS[task].screen(kept.assign(finished=finished.astype(float)), settings)
    answered = _without(trials, found).groupby("participant")["scored"].any()
    found += [Exclusion(str(name), "", _SILENT, _SILENT) for name in answered.index[~answered]]
    return _without(trials, found), found


def absent_exclusions(trials: pd.DataFrame, settings: AnalysisSettings) -> list[str]:
    """A warning for each named exclusion that matches nothing in these data, which may be only a part of the study.

    A near miss is refused, since it would leave its trials in.
    """
    present, warnings = {bare_id(name): name for name in trials["participant"].unique()}, []
    protocols = {name.casefold(): name for name in trials["protocol"].unique()}
    for named in settings.exclude:
        if _named_rows(trials, named).any():
            continue
        parts = named.model_dump(include={"participant", "task", "protocol", "session"}, exclude_none=True)
        what = "The settings exclude " + ", ".join(f"{part} {value}" for part, value in parts.items())
        near = present.get(bare_id(named.participant), named.participant)
        if near != named.participant and not (trials["participant"] == named.participant).any():
            raise UserError(f'{what}, but the data have {near}. IDs are text: write "{near}".')
        if named.protocol and protocols.get(named.protocol.casefold(), named.protocol) != named.protocol:
            raise UserError(f"{what}: {unknown('protocol', named.protocol, protocols.values())}")
        warnings.append(f"{what}, which matches nothing in these data.")
    return warnings


def _rows(trials: pd.DataFrame, participant: str, session: str | None, protocol: str | None) -> pd.Series:
    rows = trials["participant"] == participant
    if session:
        rows &= trials["session"].isin([session, session.lstrip("0")])
    return rows if protocol is None else rows & (trials["protocol"] == protocol)


def _named_rows(trials: pd.DataFrame, named: NamedExclusion) -> pd.Series:
    rows = _rows(trials, named.participant, named.session, named.protocol)
    return rows if named.task is None else rows & (trials["task"] == named.task)


def _matches(trials: pd.DataFrame, named: NamedExclusion) -> list[Exclusion]:
    """Each protocol counts its sessions from 1, so a session's number can match in several."""
    protocols = list(trials["protocol"][_named_rows(trials, named)].unique())
    if protocols and not named.session and named.protocol is None:
        return [Exclusion(named.participant, "", named.reason, named.reason)]
    return [Exclusion(named.participant, named.session or "", named.reason, named.reason, each) for each in protocols]


def _without(trials: pd.DataFrame, exclusions: list[Exclusion]) -> pd.DataFrame:
    rows = trials["participant"].isin([each.participant for each in exclusions if each.unit == "participant"])
    for each in exclusions:
        if each.unit != "participant":
            rows |= _rows(trials, each.participant, each.session, each.protocol)
    return trials[~rows] if rows.any() else trials


def _below_chance(task: str, trials: pd.DataFrame) -> list[Exclusion]:
    """One person may have swapped the keys, perhaps in one session only. Where most have, the coding is reversed."""
    right = correct(trials[trials["scored"]]).dropna()
    if len(right) and _far_below(right.mean(), len(right)):
        first, second = TASKS[task].responses
        raise UserError(
            f"Only {right.mean():.0%} of the {task} responses are correct, far below chance. "
            "The coding is probably reversed: "
            f"check which response is {first!r} and which {second!r}, and which duration came first."
        )
    by = ["participant", "protocol", "session"]
    sessions = trials.loc[right.index, by].assign(right=right).groupby(by, as_index=False)["right"].agg(["sum", "size"])
    suspects, found = sessions["participant"][sessions["sum"] < _FAR_BELOW * sessions["size"]], []
    for participant, own in sessions[sessions["participant"].isin(suspects)].groupby("participant"):
        swapped = _far_below(own["sum"] / own["size"], own["size"])
        if swapped.any() and not swapped.all():
            for row in own[swapped].to_dict("records"):
                found.append(_swapped(str(participant), row["sum"] / row["size"], row["session"], row["protocol"]))
        elif _far_below(overall := own["sum"].sum() / own["size"].sum(), own["size"].sum()):
            found.append(_swapped(str(participant), overall))
    return found


def _far_below(share: Any, n: Any) -> Any:
    return (share < _FAR_BELOW) & ((0.5 - share) * 2 * np.sqrt(n) > _FAR_Z)


def _swapped(participant: str, share: float, session: str = "", protocol: str | None = None) -> Exclusion:
    reason = f"{share:.0%} correct, far below chance: were the keys swapped?"
    return Exclusion(participant, session, reason, "far below chance", protocol)

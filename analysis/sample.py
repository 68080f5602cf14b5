"""The report's account of the data: who took part, and what was left out."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ..experiment.record import Record
from .history import SESSION
from .procedure import changes, procedure
from .reading import Reading
from .report.section import Section, Table
from .report.wording import count, listing
from .task import Exclusion

_EXCLUSION_COLUMNS = ["participant", "task", "session", "reason", "protocol"]


def files_section(reading: Reading, absent: Sequence[str]) -> Section:
    files = reading.files
    unused, rows = files[files["trials"] == 0], files["rows"].sum()
    note = f"{count(len(files) - len(unused), 'file')} gave {count(len(reading.trials), 'trial')}."
    findings = []
    if rows > len(reading.trials) or len(unused):
        note += (
            f" Left out: {count(rows - len(reading.trials), 'row')}, "
            f"and {count(len(unused), 'file')} with no trials to read."
        )
        findings.append(note)
    noted = files["left_out"] != ""
    shown = {"file": "File", "rows": "Rows", "trials": "Trials", "left_out": "Left out"}
    tables = [
        Table("files", "Files with something left out", files[noted], shown),
        Table("files", "Files read whole", files[~noted]),
    ]
    warnings = [f"The settings exclude {who}, who is not in these data." for who in absent]
    return Section("Files", findings, [note], warnings, tables=tables)


def exclusion_table(task: str, exclusions: list[Exclusion]) -> pd.DataFrame:
    return pd.DataFrame([each._asdict() | {"task": task} for each in exclusions], columns=pd.Index(_EXCLUSION_COLUMNS))


def sample_section(
    task: str, everyone: pd.DataFrame, kept: pd.DataFrame, exclusions: list[Exclusion], records: Mapping[int, Record]
) -> Section:
    people, scored = everyone["participant"].nunique(), kept["scored"].sum()
    finding = (
        f"{kept['participant'].nunique()} of {count(people, 'participant')} kept, with {count(scored, 'scored trial')}."
    )
    main = kept[kept["practice"] == 0]
    unscored = (
        f"Not scored, but kept as history: {len(kept) - len(main):,} practice, "
        f"{(main['valid'] == 0).sum():,} mistimed or "
        f"invalid, and {((main['valid'] == 1) & ~main['scored']).sum():,} unanswered trials."
    )
    table = exclusion_table(task, exclusions)
    reasons = [
        f"{each.participant}{f', session {each.session}' * bool(each.session)} ({each.reason})" for each in exclusions
    ]
    own = [records[origin] for origin in kept["origin"].unique() if origin in records]
    warnings = changes(own)
    if stopped := [f"{record.participant} ({record.session})" for record in own if not record.finished]:
        warnings.append(f"Unfinished sessions are included: {listing(stopped)}.")
    if resumed := (kept.groupby(SESSION)["segment"].nunique() > 1).sum():
        unscored += f" History does not cross the interruption in {count(resumed, 'resumed session')}."
    methods = [*procedure(own, main), finding + (f" Excluded: {listing(reasons)}." if reasons else "")]
    shown = {"participant": "Participant", "session": "Session", "reason": "Reason"}
    return Section(
        "Participants",
        [finding],
        [unscored],
        warnings,
        tables=[Table("exclusions", "Exclusions", table, shown)],
        methods=methods,
    )

"""The report's account of the data: who took part, and what was left out."""

from collections import Counter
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
_IF_SORTED = (
    "If the rows were sorted in another way, then every effect of the trial before, staircase threshold and observer "
    'fit is wrong. A --columns file can give the order: trial = "their_trial", or trial = ["run", "place"].'
)


def files_section(reading: Reading, warnings: Sequence[str]) -> Section:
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
    if reading.order_assumed:
        findings.append(_order_assumed(reading))
    return Section("Files", findings, [note], [*reading_warnings(reading), *warnings], tables=tables)


def reading_warnings(reading: Reading) -> list[str]:
    if not reading.order_assumed:
        return reading.warnings
    return [*reading.warnings, f"{_order_assumed(reading)} {_IF_SORTED}"]


def _order_assumed(reading: Reading) -> str:
    names = listing(reading.order_assumed, most=3)
    return f"Row order was assumed to be trial order, since there is no trial column in {names}."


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
    unscored = {
        "practice": len(kept) - len(main),
        "mistimed or invalid": (main["valid"] == 0).sum(),
        "unanswered": ((main["valid"] == 1) & ~main["scored"]).sum(),
    }
    note = finding
    if kinds := [f"{number:,} {kind}" for kind, number in unscored.items() if number]:
        note += f" Not scored, but kept as history: {listing(kinds)} trials."
    table = exclusion_table(task, exclusions)
    own = [records[origin] for origin in kept["origin"].unique() if origin in records]
    warnings = changes(own)
    if stopped := [f"{record.participant} ({record.session})" for record in own if not record.finished]:
        warnings.append(f"Unfinished sessions are included: {listing(stopped)}.")
    if resumed := (kept.groupby(SESSION)["segment"].nunique() > 1).sum():
        note += f" History does not cross the interruption in {count(resumed, 'resumed session')}."
    methods = [*procedure(own, main), _exclusion_method(people, kept, exclusions)]
    shown = {"participant": "Participant", "protocol": "Protocol", "session": "Session", "reason": "Reason"}
    return Section(
        "Participants",
        [finding],
        [note],
        warnings,
        tables=[Table("exclusions", "Exclusions", table, shown)],
        methods=methods,
    )


def _exclusion_method(people: int, kept: pd.DataFrame, exclusions: list[Exclusion]) -> str:
    rules = Counter((each.unit, each.rule) for each in exclusions)
    left_out = listing([f"{count(number, unit)} ({rule})" for (unit, rule), number in rules.items()], most=len(rules))
    trials = count(kept["scored"].sum(), "scored trial")
    if not exclusions:
        return f"The analysis used {trials} from {count(people, 'participant')}, and excluded nobody."
    left = count(kept["participant"].nunique(), "participant")
    return f"From the data of {count(people, 'participant')} we excluded {left_out}, which left {trials} from {left}."

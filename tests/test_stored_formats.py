"""Sessions as each released format wrote them, in the folders format_1, format_2 and so on."""

import csv
import json
import logging
import shutil
from pathlib import Path

import pytest
from support import ROOT
from windowless import KEEP_ALL, methods_of, sit

from timeprior.analysis import analyze, read_trials
from timeprior.experiment.migration import FORMAT
from timeprior.experiment.trial import Outcome, Timeline

FORMATS = sorted(ROOT.glob("tests/format_*"))
UNBROKEN = sorted(ROOT.glob("tests/format_*/unbroken/*.csv"))
FORMAT_1 = ROOT / "tests/format_1"
TASKS = {"discrimination", "reproduction", "bisection", "categorization"}


def rows_of(path):
    """The whole lines, read without timeprior."""
    return list(csv.DictReader(path.read_text("utf-8").split("\n")[:-1]))


def record_of(path):
    return json.loads(path.with_suffix(".json").read_text("utf-8"))


def warnings_of(report):
    return [warning for section in report.sections for warning in section.warnings]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_every_task_is_analysed_whole_and_told_as_it_was_run(folder):
    files = sorted(folder.glob("study/data/*.csv"))
    records, rows = [record_of(path) for path in files], [row for path in files for row in rows_of(path)]
    assert {f"format_{record['timeprior_format']}" for record in records} == {folder.name}
    assert records[0]["timeprior_format"] <= FORMAT
    for finished in (True, False):
        assert {record["protocol"]["task"] for record in records if record["finished"] == finished} == TASKS

    reading = read_trials(folder / "study/data")
    assert reading.files["trials"].tolist() == [len(rows_of(path)) for path in files]
    columns = ["task", "participant", "group", "session", "condition", "modality", "response"]
    assert sorted(map(tuple, reading.trials[columns].to_numpy())) == sorted(
        tuple(row.get(column, "") for column in columns) for row in rows
    )
    for column in ("first_s", "second_s", "sample_s", "reproduced_s", "valid", "practice"):
        assert reading.trials[column].sum() == pytest.approx(sum(float(row.get(column, 0)) for row in rows))

    report = analyze(folder / "study/data", config=KEEP_ALL)
    told = methods_of(report)
    assert not [warning for warning in warnings_of(report) if "differ in" in warning]
    for task in TASKS:
        scored = sum((row["task"], row["valid"], row["practice"]) == (task, "1", "0") for row in rows)
        assert f" {scored} scored trials from" in told
    protocols = [record["protocol"] for record in records]
    assert ("demonstrated" in told) == any("demonstration" in protocol for protocol in protocols)
    assert ("swapped" in told) == any("planned_keys" in row for row in rows)
    assert ("within each group" in told) == records[0].get("placed_within_group", False)
    order = dict.fromkeys(row["condition"] for row in rows if row["condition"] and row["group"] == "control")
    assert f"in the group control, 1 had {' then '.join(order)}" in told
    assert "The keys were C for short and M for long." in told


@pytest.mark.parametrize("unbroken", UNBROKEN, ids=lambda path: f"{path.parents[1].name}-{path.name.split('_')[1]}")
def test_an_unfinished_session_resumes_to_the_trials_of_an_unbroken_one(unbroken):
    shutil.copytree(unbroken.parents[1] / "study", "study")
    path = Path("study/data", unbroken.name)
    begun, protocol, expected = rows_of(path), record_of(path)["protocol"], rows_of(unbroken)
    to_come = iter(expected[len(begun) :])

    def as_unbroken(trial):
        row, frames = next(to_come), [phase.frames for phase in trial.timeline.phases]
        frames[1] += int(row["missed_refreshes"])
        response = float(row["reproduced_s"]) if trial.hold else row["response"]
        return Outcome(tuple(frames), response, float(row["rt_s"]), int(row["missed_refreshes"]))

    sitting = sit(f"study/protocols/{protocol['name']}.toml", "sim02", answer=as_unbroken, resume=True)
    assert rows_of(path) == begun + [row | {"segment": "2"} for row in expected[len(begun) :]]
    assert record_of(path)["finished"]
    if protocol["instructions"] != "auto":
        assert sitting.texts[0].startswith(protocol["instructions"].split("{")[0])
    anchors = [step for step in sitting.met if isinstance(step, Timeline) and not step.tones]
    assert bool(anchors) == ("demonstration" in protocol)


def test_the_first_stored_session_opens_whole():
    (path,) = FORMAT_1.glob("*.csv")
    reading = read_trials(path)
    assert reading.files[["rows", "trials"]].to_numpy().tolist() == [[12, 12]]
    assert reading.records[0].protocol["standards_s"] == [0.3, 0.6, 1.2, 2.4]
    assert "A standard of 0.3, 0.6, 1.2 or 2.4 s" in methods_of(analyze(path, config=KEEP_ALL))


def test_an_older_study_that_goes_on_is_told_only_of_real_changes(caplog):
    shutil.copytree(FORMAT_1 / "study", "study")
    caplog.set_level(logging.INFO, "timeprior")
    for path in sorted(Path("study/protocols").iterdir()):
        sit(path, "sim03", group="patient")
    notes = [line for line in caplog.text.splitlines() if "CHANGED" in line]
    assert [note.partition(": ")[2] for note in notes] == ["demonstration.times (0 to 3).", "instructions."]

    report = analyze("study/data", config=KEEP_ALL)
    # Its reproduction is filled, of which the instructions used to say something false.
    assert sorted(warning for warning in warnings_of(report) if "differ in" in warning) == [
        "Sessions of categorization that are pooled here differ in demonstration.times (0 to 3): sim03 (1).",
        "Sessions of reproduction-visual that are pooled here differ in instructions: sim03 (1).",
    ]
    old, new = methods_of(report).split("As run in ")[1:]
    assert (old.startswith("2 sessions"), "demonstrated" in old) == (True, False)
    assert (new.startswith("1 session"), "demonstrated" in new) == (True, True)

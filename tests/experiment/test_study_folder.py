"""A data folder as people treat it: `status`, the analysis and the booth agree, and none is misled."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from stand_in import assert_same, contents, copy_pair, edit, session, stopped, trials
from support import timeprior

from timeprior.analysis import read_trials
from timeprior.config import UserError
from timeprior.experiment import status, void

pytestmark = pytest.mark.usefixtures("booth")


def finished():
    return {line.participant: line.finished for line in status()}


def left_out(paths="data"):
    return read_trials(paths).files.set_index("file")["left_out"].to_dict()


def refused(message):
    """The analysis stops, and `status` says the same."""
    with pytest.raises(UserError, match=message) as error:
        read_trials("data")
    assert "\n\n".join(status().problems) == str(error.value)
    return str(error.value)


def voided(participant="02", mark=True):
    """Without a mark, as the first releases left it."""
    path = session(participant)
    void("bisection-visual", participant, 1, "fire alarm")
    if not mark:
        path.with_suffix(".void").unlink(missing_ok=True)
    return path


def sheet(*paths):
    """As a spreadsheet has them: the ID 02 is 2."""
    return pd.concat(map(pd.read_csv, paths))


def anonymise(path):
    Path("data/shared").mkdir()
    sheet(path).assign(participant="A").to_csv(f"data/shared/{path.name.replace('-02_', '-A_')}", index=False)


COPIES = {
    "anonymous": anonymise,
    "workbook": lambda path: sheet(path).to_excel("data/mine.xlsx", index=False),
    "workbook of its name": lambda path: sheet(path).to_excel(path.with_suffix(".xlsx"), index=False),
    "other name": lambda path: sheet(path).to_csv("data/mine.csv", index=False, sep=";", decimal=","),
    "fewer rows and columns": lambda path: sheet(path)[3:].drop(columns=["session", "rt_s"]).to_csv("data/mine.csv"),
    "ID taken for a date": lambda path: sheet(path).assign(participant="02-Jan").to_csv("data/mine.csv"),
    "with a mean below": lambda path: pd.concat([sheet(path), pd.DataFrame({"first_s": [0.5]})]).to_csv("data/m.csv"),
    "(1)": lambda path: copy_pair(path, "data/{} (1)", [".csv"]),
    "pair": lambda path: copy_pair(path, "data/{} - Copy"),
    "record": lambda path: copy_pair(path, "data/{} (Ann's conflicted copy 2026-01-04)", [".json"]),
    "backup": lambda path: copy_pair(path, "data/backup/{}"),
    "backup of the table": lambda path: copy_pair(path, "data/backup/{}", [".csv"]),
    "leftover draft": lambda path: path.with_suffix(".tmp").write_text('{"timeprior_format": 2, "part'),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_changes_nothing(copy):
    path = session("02")
    clean, before = trials(), set(contents())
    COPIES[copy](path)
    assert_same(trials(), clean)
    (new, *_) = sorted(set(contents()) - before)
    if new.suffix in (".csv", ".xlsx"):
        assert f"copy of {path.name}" in left_out()[new.relative_to("data").as_posix()]
    assert finished() == {"02": [1]}
    assert session("02").name.endswith("session-02_data.csv")


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_from_before_a_void_does_not_bring_it_back(copy):
    session("03")
    clean = trials()
    COPIES[copy](session("02"))
    void("bisection-visual", "02", 1, "fire alarm")
    assert_same(trials(), clean)
    assert_same(trials(list(Path("data").glob("*.csv"))), clean)
    assert finished() == {"02": [], "03": [1]}


def test_one_sheet_of_the_whole_study_is_a_copy_but_can_be_analysed_by_itself(booth):
    paths = [voided()]
    booth.quickest_s = 0.3
    paths += [session("02"), session("02"), session("2"), session("ab", "reproduction-visual")]
    clean = trials()
    assert set(clean["participant"]) == {"02", "2", "ab"}
    sheet(*paths).to_excel("data/all.xlsx", index=False)
    assert_same(trials(), clean)
    Path("data/all.xlsx").unlink()
    pd.concat(pd.read_csv(path, dtype=str) for path in paths).to_csv("data/all.csv", index=False)
    assert_same(trials("data/all.csv"), clean)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.round(2),
        lambda table: table.assign(valid=0),
        lambda table: table.assign(response=["longer", "shorter", *table["response"][2:]]),
    ],
    ids=["rounded", "valid", "response"],
)
def test_an_edited_copy_is_refused_but_stops_no_session(change):
    path = session("02")
    change(sheet(path)).to_excel("data/mine.xlsx", index=False)
    refused(f"mine.xlsx seems to hold the session in .*{path.name}, but differs")
    assert "session-02" in session("02").name


@pytest.mark.parametrize("participant", ["02", "2"])
def test_a_void_file_under_another_name_does_not_count(participant):
    session("03")
    path = voided()
    edit(path, lambda table: table.assign(participant=participant))
    path.rename("data/bad session.csv")
    refused("bad session.csv seems to hold a void session")


def test_a_deleted_rehearsal_stops_no_analysis_and_leads_to_no_void():
    session("02")
    clean = trials()
    session("02", windowed=True).unlink()
    assert_same(trials(), clean)
    (problem,) = status().problems
    assert "delete the files of this rehearsal" in problem


def test_a_real_2_beside_02_is_another_person():
    session("02")
    shutil.move(session("2", data="elsewhere"), "data/from the laptop.csv")
    assert set(trials()["participant"]) == {"02", "2"}


LOSSES = {
    "missing": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:300]),
    "zeros": lambda path: path.write_bytes(bytes(2000)),
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("evidence", ["mark", "second attempt"])
def test_a_void_outlasts_its_record(loss, evidence):
    path = voided(mark=evidence == "mark")
    session("02" if evidence == "second attempt" else "03")
    clean = trials()
    LOSSES[loss](path.with_suffix(".json"))
    assert_same(trials(), clean)
    assert status()[0].void == [1]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("backup", [None, "data/backup/{}", "data/{} (1)"])
def test_a_session_that_may_be_void_is_refused(loss, backup):
    session("03")
    path = session("02")
    if backup:
        copy_pair(path, backup)
    LOSSES[loss](path.with_suffix(".json"))
    refused(f"{path.stem}.*timeprior void")
    with pytest.raises(UserError, match=path.stem):
        read_trials(path)
    with pytest.raises(UserError, match=path.stem):
        session("02")
    void("bisection-visual", "02", 1, "unsure")
    assert set(trials()["participant"]) == {"03"}
    assert "attempt-2" in session("02").name


def test_a_session_whose_record_is_lost_for_good_can_be_kept():
    session("03")
    path = session("02")
    clean = trials()
    path.with_suffix(".json").write_bytes(b"")
    refused("into a new subfolder")
    Path("data/kept").mkdir()
    shutil.move(path, "data/kept")
    assert_same(trials(), clean)
    assert finished() == {"02": [1], "03": [1]}
    assert "session-02" in session("02").name


def test_an_archive_without_records_is_analysed_without_its_first_attempts():
    paths = [voided(), session("02"), session("2")]
    clean = trials()
    for path in paths:
        copy_pair(path, "archive/{}", [".csv"])
    sheet(paths[1]).to_csv(f"archive/{paths[1].name}", index=False)
    assert_same(trials("archive"), clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_record_saved_by_notepad_is_read(encoding):
    session("03", group="Köln")
    clean = trials()
    voided(mark=False)
    for record in Path("data").glob("*.json"):
        record.write_text(record.read_text("utf-8"), encoding, newline="\r\n")
    assert_same(trials(), clean)
    assert [(line.group, line.void) for line in status()] == [("", [1]), ("Köln", [])]


@pytest.mark.parametrize("after", [3, 99], ids=["unfinished", "finished"])
def test_a_record_without_its_trials_is_neither_done_nor_run_over(booth, after):
    session("03")
    path = stopped(booth, after, "02")
    path.unlink()
    refused(f"{path.name} is missing.*timeprior void")
    assert finished() == {"02": [], "03": [1]}
    with pytest.raises(UserError, match="is missing"):
        session("02", resume=None)
    void("bisection-visual", "02", 1, "lost")
    assert "session-01_attempt-2" in session("02").name
    assert finished() == {"02": [1], "03": [1]}


@pytest.mark.parametrize("rows", [slice(-1), slice(1, None), slice(0)], ids=["last", "first", "all"])
def test_a_finished_session_that_lost_rows_is_refused(rows):
    session("03")
    path = session("02")
    edit(path, lambda table: table[rows])
    refused(f"{path.name} has lost rows")
    record = path.with_suffix(".json")
    record.write_text(record.read_text("utf-8").replace('"finished": true', '"finished": false'), "utf-8")
    assert read_trials("data").files["trials"][0] == len(pd.read_csv(path))


@pytest.mark.parametrize(("label", "message"), [("Total", "several IDs: 02, Total"), ("02", "more than the 1. trials")])
def test_an_added_row_is_no_trial(label, message):
    edit(session("02"), lambda table: pd.concat([table, table[-1:].assign(participant=label, trial=120)]))
    refused(message)


def test_lost_rows_show_without_a_count_in_the_record():
    path = session("02")
    record = json.loads(path.with_suffix(".json").read_bytes())
    record.pop("rows", None)
    path.with_suffix(".json").write_text(json.dumps(record))
    assert len(trials()) > 12
    edit(path, lambda table: table[:11])
    refused("trial 12 is missing")


def test_a_stale_file_gives_way_to_the_finished_copy(booth):
    path = stopped(booth, 3, "02")
    copy_pair(path, "stale")
    session("02", resume=True)
    clean = trials()
    copy_pair(path, "data/{} (conflicted copy)")
    copy_pair(Path("stale.csv"), f"data/{path.stem}")
    assert_same(trials(), clean)
    assert finished() == {"02": [1]}


def test_trials_that_only_a_copy_has_are_not_run_again(booth):
    path = stopped(booth, 6, "02")
    copy_pair(path, "data/{} (1)", [".csv"])
    edit(path, lambda table: table[:3])
    with pytest.raises(UserError, match=r"\(1\).csv seems to hold"):
        session("02", resume=True)


@pytest.mark.parametrize("place", ["data/b/{}", "data/{} (1)"])
@pytest.mark.parametrize("number", [1, 2])
def test_two_people_under_one_id_are_never_pooled(place, number):
    session("07")
    copy_pair([session("07", data="laptop") for _ in range(number)][-1], place)
    message = refused("Two people have the ID 07.*timeprior rename 07 NEW")
    assert not re.search("remove|delete|copy", message)


def test_two_people_show_in_their_groups_too():
    session("07", group="patients")
    session("07", "categorization", group="controls", data="data/b")
    refused("Two people have the ID 07")
    with pytest.raises(UserError, match="Two people"):
        session("07", "discrimination")


def test_another_persons_problem_is_only_a_note(booth):
    session("02").with_suffix(".json").write_text('{"timeprior_format": 1, "part')
    session("03").unlink()
    assert session("04", "categorization", confirm=True).exists()
    assert any("PROBLEM with the files of 02, 03" in text for text in booth.screens)
    result = timeprior("status")
    assert (result.returncode, result.stdout.count("PROBLEM: "), result.stderr) == (0, 2, "")
    assert re.search(r"04 +categorization +1 of 1", result.stdout)


def test_the_confirmation_notes_a_missing_group(booth):
    for participant, group in (("1", None), ("2", "drummers"), ("3", None)):
        session(participant, "categorization", group=group, confirm=True)
    (note,) = [text for text in booth.screens if "NO GROUP" in text]
    assert "3 has NO GROUP, though others are in drummers" in note

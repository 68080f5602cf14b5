"""The booth, after a spreadsheet has saved a session's file or while another program holds one."""

import io
import json
import os
import re
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_in import assert_same, contents, edit, rows_of, save_rows, session, stopped, trials

from timeprior.config import UserError
from timeprior.experiment import status

pytestmark = pytest.mark.usefixtures("rig")
PRESETS = ["discrimination", "reproduction-visual", "bisection-visual", "categorization"]
HABITS = ["comma", "bare ID", "notes", "reordered", "sorted", "no last line end", "title", "zeros", "capitals"]
resaving = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "ending": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
        "habits": st.sets(st.sampled_from(HABITS)),
    }
)


def resave(path, delimiter=",", ending="\n", encoding="utf-8", habits=()):
    def typed(cell):
        if re.fullmatch(r"\d+\.\d+", cell):
            cell += "0" if "zeros" in habits else ""
            return cell.replace(".", ",") if "comma" in habits else cell
        return "2" if cell == "02" and "bare ID" in habits else cell

    header, *body = [[typed(cell) for cell in row] for row in rows_of(path)]
    rows = [[name.upper() for name in header] if "capitals" in habits else header]
    rows += reversed(body) if "sorted" in habits else body
    if "reordered" in habits:
        rows = [row[::-1] for row in rows]
    if "notes" in habits:
        rows = [[*row, {0: "notes", 1: "sneezed; twice, é"}.get(index, "")] for index, row in enumerate(rows)]
    if "title" in habits:
        rows = [["My session"], [], *rows]
    save_rows(path, rows, encoding, delimiter=delimiter, lineterminator=ending)
    if "no last line end" in habits:
        path.write_bytes(path.read_bytes().decode(encoding).removesuffix(ending).encode(encoding))


@settings(max_examples=25)
@given(preset=st.sampled_from(PRESETS), after=st.integers(3, 11), how=resaving)
def test_a_resaved_session_resumes_as_an_untouched_one(rig, preset, after, how):
    untouched, data = tempfile.mkdtemp(dir="."), tempfile.mkdtemp(dir=".")
    for folder in (untouched, data):
        path = stopped(rig, after, "02", preset, "practice_trials=1", data=folder, group="Köln")
    resave(path, **how)
    saved = path.read_bytes()
    assert_same(trials(data), trials(untouched))
    for folder in (untouched, data):
        session("02", preset, data=folder, resume=True)
    assert_same(trials(data), trials(untouched))
    assert any(content.startswith(saved) for content in contents(data).values())


@settings(max_examples=15)
@given(how=resaving)
def test_the_next_session_follows_from_a_resaved_one(how):
    untouched, data = tempfile.mkdtemp(dir="."), tempfile.mkdtemp(dir=".")
    for folder in (untouched, data):
        path = session("02", data=folder)
    resave(path, **how)
    saved = path.read_bytes()
    assert session("02", data=data).read_bytes() == session("02", data=untouched).read_bytes()
    assert path.read_bytes() == saved


@pytest.mark.parametrize("after", [5, 99], ids=["unfinished", "finished"])
def test_a_workbook_can_take_the_place_of_the_csv(rig, after):
    for folder in ("untouched", "data"):
        path = stopped(rig, after, "02", data=folder)
    pd.read_csv(path).to_excel(path.with_suffix(".xlsx"), index=False)
    path.unlink()
    saved = path.with_suffix(".xlsx").read_bytes()
    for folder in ("untouched", "data"):
        session("02", data=folder, resume=None)
    assert_same(trials(), trials("untouched"))
    assert saved in contents().values()


def test_columns_that_the_analysis_does_without_do_not_block_the_next_session():
    expected = [session(data="untouched") for _ in range(2)][1].read_bytes()
    edit(session(), lambda table: table.drop(columns=["group", "condition", "rt_s"]).assign(correct="right"))
    assert session().read_bytes() == expected


@pytest.mark.parametrize("column", ["rt_s", "planned_first_s", "correct", "participant", "missed_refreshes"])
def test_a_deleted_column_is_named_and_nothing_is_written(rig, column):
    path = stopped(rig, 5)
    edit(path, lambda table: table.drop(columns=column))
    before = contents()
    with pytest.raises(UserError, match=f"{path.name} lacks the column {column}.*timeprior void"):
        session(resume=True)
    assert contents() == before


def test_a_file_with_cr_line_ends_is_not_begun_afresh(rig):
    path = stopped(rig, 5)
    resave(path, ending="\r")
    with pytest.raises(UserError, match="stopped after 5 trials"):
        session()


def test_a_whole_last_row_needs_no_line_end(rig):
    path = stopped(rig, 5)
    path.write_bytes(path.read_bytes().rstrip())
    assert len(trials()) == 5
    session(resume=True)
    assert trials()["segment"].tolist()[4:6] == ["1", "2"]


@pytest.mark.parametrize("cut", [b"07,K\xc3", b"07,K\xc3\xb6ln,bisection,bisection-visual,1,1,booth,6,0,1,,visual,0.4"])
@pytest.mark.parametrize("resaved", [False, True])
def test_half_a_row_is_no_trial(rig, cut, resaved):
    path = stopped(rig, 5, group="Köln")
    clean = trials()
    path.write_bytes(path.read_bytes() + cut)
    if resaved:
        pd.read_csv(path, dtype=str, encoding_errors="replace").to_csv(path, index=False, sep=";")
    assert_same(trials(), clean)
    session(resume=True)
    assert_same(trials()[:5], clean)
    assert trials()["segment"][5] == "2"


def test_the_description_lists_the_columns_of_a_resaved_file():
    path = session(protocol="reproduction-visual")
    columns = set(rows_of(path)[0])
    resave(path, delimiter=";")
    session("08")
    described = json.loads(Path("dataset_description.json").read_bytes())["variableMeasured"]
    assert columns < {each["name"] for each in described}


@pytest.fixture
def hold(monkeypatch):
    """As on Windows, a held file can be read, but not replaced or written to. It is let go after so many refusals."""
    refusals, replace, open_file = {}, os.replace, io.open

    def refuse(path):
        for ending, left in refusals.items():
            if str(path).endswith(ending) and left:
                refusals[ending] -= 1
                raise PermissionError(13, "Access is denied", str(path))

    def held_replace(source, target):
        refuse(target)
        replace(source, target)

    def held_open(path, mode="r", *arguments, **options):
        if "r" not in mode:
            refuse(path)
        return open_file(path, mode, *arguments, **options)

    monkeypatch.setattr(os, "replace", held_replace)
    monkeypatch.setattr(io, "open", held_open)
    return refusals


def from_the_first_trial(rig, action):
    present = rig.present

    def first(trial):
        action()
        rig.present = present
        return present(trial)

    rig.present = first


def test_a_record_held_for_a_moment_fails_neither_start_nor_end(rig, hold):
    hold["_data.json"] = 1
    from_the_first_trial(rig, lambda: hold.update({"_data.json": 1}))
    assert json.loads(session().with_suffix(".json").read_bytes())["finished"]
    assert hold == {"_data.json": 0}


def test_a_record_that_stays_held_loses_nothing(rig, hold):
    from_the_first_trial(rig, lambda: hold.update({"_data.json": 999}))
    path = session("07", "bisection-visual", "sessions=1", 'text.finished="Thank you"', confirm=True)
    assert rig.screens[-2] == "Thank you"
    assert re.search(f"{path.stem}.json is open in another program.*Close it", rig.screens[-1])
    assert status()[0].finished == [1]
    hold.clear()
    assert "session-02" in session().name
    assert json.loads(path.with_suffix(".json").read_bytes())["finished"]
    assert not list(Path("data").glob("*.tmp"))


def test_a_record_held_from_the_start_is_named_and_leaves_nothing_in_the_way(hold):
    hold["_data.json"] = 999
    with pytest.raises(UserError, match=r"_data\.json is open in another program"):
        session()
    hold.clear()
    assert "session-01_data" in session().name
    assert status().problems == []


def test_a_file_open_in_excel_is_named_at_resume(rig, hold):
    path = stopped(rig, 5)
    before = contents()
    hold["_data.csv"] = 999
    with pytest.raises(UserError, match=f"{path.name} is open in another program.*Close it in Excel"):
        session(resume=True)
    assert contents() == before


def test_a_held_description_stops_no_session(hold, caplog):
    hold["dataset_description.json"] = 999
    session()
    assert status()[0].finished == [1]
    assert "dataset_description.json is open in another program" in caplog.text

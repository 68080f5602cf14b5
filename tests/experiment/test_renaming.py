"""`timeprior rename`."""

import itertools
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from stand_in import assert_same, contents, copy_pair, edit, session, stopped, trials
from typer.testing import CliRunner

from timeprior import experiment
from timeprior.cli.app import app
from timeprior.config import UserError
from timeprior.experiment import status, void

pytestmark = pytest.mark.usefixtures("booth")


def finished():
    return {line.participant: line.finished for line in status()}


def follow_advice(pattern, new="08"):
    """Run the command that the analysis's message gives."""
    with pytest.raises(UserError, match=pattern) as error:
        trials()
    (command,) = re.findall(f"`timeprior (rename \\w+ (?:{new}|NEW) .*?)`", str(error.value))
    result = CliRunner().invoke(app, shlex.split(command.replace("NEW", new).replace("\\", "/")))
    assert result.exit_code == 0, result.output


def test_names_rows_and_records_change_together_and_the_originals_stay(booth):
    session(group="Köln")
    void("bisection-visual", "07", 1, "fire alarm")
    edit(session(group="Köln"), lambda table: table.assign(notes="tired, a little"))
    stopped(booth, 4)
    before, clean = contents(), trials()
    written = experiment.rename("07", "08")
    assert sorted(written) == sorted(Path("data").resolve().rglob("*.csv"))
    assert_same(trials(), clean.assign(participant="08"))
    assert set(before.values()) <= set(contents("data/originals").values())
    assert not list(Path("data").glob("subject-07*"))
    assert {tuple(json.loads(path.with_suffix(".json").read_bytes())["renamed_from"]) for path in written} == {("07",)}
    assert "tired, a little" in written[1].read_text("utf-8")
    session("08", resume=True)
    assert [tuple(line) for line in status()] == [("08", "Köln", "bisection-visual", "booth", 2, [1, 2], [], [1])]


@pytest.mark.parametrize("suffixes", [[".csv"], [".csv", ".json"]])
def test_a_backup_under_the_old_id_is_a_copy_and_the_id_is_free_again(suffixes):
    copy_pair(session(), "data/backup/{}", suffixes)
    clean = trials()
    experiment.rename("07", "08")
    assert_same(trials(), clean.assign(participant="08"))
    session()
    assert finished() == {"07": [1], "08": [1]}
    assert_same(trials().query("participant == '08'").reset_index(drop=True), clean.assign(participant="08"))


@pytest.mark.parametrize("right", ["07", "08"])
@pytest.mark.parametrize("changed", [".csv .json", ".csv", ".json", "column", ".csv column", ".csv .json column"])
def test_a_rename_by_hand_is_refused_with_a_command_that_mends_it(changed, right):
    path = session()
    clean = trials()
    if "column" in changed:
        edit(path, lambda table: table.assign(participant="08"))
    for suffix in {".csv", ".json"} & set(changed.split()):
        path.with_suffix(suffix).rename(str(path.with_suffix(suffix)).replace("subject-07", "subject-08"))
    follow_advice("more than one ID.*07, 08", right)
    assert_same(trials(), clean.assign(participant=right))
    assert (finished(), len(list(Path("data").glob("subject*")))) == ({right: [1]}, 2)


@pytest.mark.parametrize(("place", "number"), [("data/b/{}", 1), ("data/{}", 2)])
def test_two_booths_people_are_parted_as_the_message_says(place, number):
    session()
    first = trials()
    copy_pair([session(data="laptop") for _ in range(number)][-1], place)
    with pytest.raises(UserError, match="Two people have the ID 07"):
        experiment.rename("07", "08")
    follow_advice("Two people")
    assert finished() == {"07": [1], "08": [number]}
    assert_same(trials().query("participant == '07'"), first)


def test_the_other_booths_file_that_was_renamed_by_hand_is_the_one_meant():
    session()
    first, other = trials(), session(data="laptop")
    copy_pair(other, f"data/{other.stem.replace('07', '08')}")
    experiment.rename("07", "08")
    assert finished() == {"07": [1], "08": [1]}
    assert_same(trials().query("participant == '07'"), first)


def test_a_session_under_a_mistyped_id_joins_the_persons_others():
    first = session("07", "reproduction-visual", group="drummers")
    session("70", "reproduction-visual")
    with pytest.raises(UserError, match="--as-session 2"):
        experiment.rename("70", "07", session=1)
    experiment.rename("70", "07", session=1, as_session=2)
    third = session("07", "reproduction-visual")
    assert finished() == {"07": [1, 2, 3]}
    assert set(trials()[["participant", "group", "session"]].agg("-".join, axis=1)) == {
        f"07-drummers-{number}" for number in (1, 2, 3)
    }
    assert len({json.loads(path.with_suffix(".json").read_bytes())["seed"] for path in (first, third)}) == 1


def test_one_person_who_began_in_two_booths_can_be_joined():
    session(), session(data="data/b")
    experiment.rename("07", "07", session=1, as_session=2, data="data/b")
    assert (finished(), set(trials()["session"])) == ({"07": [1, 2]}, {"1", "2"})


def test_a_session_can_take_the_place_of_a_void_one():
    session()
    void("bisection-visual", "07", 1, "fire alarm")
    session("70")
    clean = trials()
    (path,) = experiment.rename("70", "07", protocol="bisection-visual")
    assert "attempt-2" in path.name
    assert_same(trials(), clean.assign(participant="07"))


def test_a_session_run_under_anothers_id_leaves_their_place_free():
    session(), session()
    experiment.rename("07", "08", session=2, as_session=1)
    session()
    assert finished() == {"07": [1, 2], "08": [1]}
    assert trials().groupby(["participant", "session"]).ngroups == 3


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("07", "ab", {}, "ab is in use"),
        ("09", "07", {"data": "data/b"}, "07 is in use"),
        ("07", "AB", {}, "differs only in case"),
        ("07", "ab", {"session": 1}, "has a session 1 already"),
        ("07", "../x", {}, "ID cannot be"),
        ("7", "08", {}, "no such session"),
        ("07", "08", {"as_session": 2}, "needs --session"),
        ("09", "07", {"session": 1, "as_session": 2}, "is unfinished"),
        ("07", "08", {}, "is in the way"),
    ],
)
def test_a_clash_changes_nothing(booth, old, new, options, message):
    path = session()
    session("ab")
    stopped(booth, 2, "09", data="data/b")
    Path(str(path).replace("subject-07", "subject-08")).write_text("precious")
    before = contents()
    with pytest.raises(UserError, match=message):
        experiment.rename(old, new, **options)
    assert contents() == before


def test_an_interruption_at_any_point_loses_nothing_and_misleads_nobody(monkeypatch):
    session(), session()
    clean, before, replace = trials(), contents(), Path.replace
    shutil.copytree("data", "untouched")
    for point in itertools.count():
        calls = itertools.count()

        def failing(source, target, calls=calls, point=point):
            if next(calls) == point:
                raise KeyboardInterrupt
            return replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                experiment.rename("07", "08")
                break
            except KeyboardInterrupt:
                pass
        if status().problems:
            for command in (trials, session, lambda: session("08")):
                with pytest.raises(UserError, match=r"interrupted.*timeprior rename 07 08"):
                    command()
        else:
            assert finished() == {"07": [1, 2]}
        experiment.rename("07", "08")
        assert_same(trials(), clean.assign(participant="08"))
        assert set(before.values()) <= set(contents().values())
        shutil.rmtree("data")
        shutil.copytree("untouched", "data")
    assert point > 8

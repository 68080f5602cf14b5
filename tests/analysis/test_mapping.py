"""What a --columns file can say."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from timeprior.analysis import prepare, psychometric_fits, read_trials, reproduction_estimates
from timeprior.analysis.history import count_earlier
from timeprior.analysis.reading import files
from timeprior.analysis.reading.read import from_table
from timeprior.config import UserError

COLUMNS = {"participant": "who", "sample_s": "shown", "reproduced_s": "made"}


def read(text, mapping):
    Path("t.csv").write_text(text, "utf-8")
    return read_trials("t.csv", mapping)


def reproduction(**columns):
    return {"task": "reproduction", "columns": COLUMNS | columns}


def folder(**texts):
    Path("lab").mkdir()
    for name, text in texts.items():
        Path(f"lab/{name}.csv").write_text(text, "utf-8")
    return "lab"


@pytest.mark.parametrize("part", ["study", "group"])
def test_ids_that_restart_in_each_file_are_joined_with_its_name(part):
    text = "who,n,shown,made\n1,1,1,1\n2,1,1,1"
    lab = folder(a_young=text, b_old=text)
    with pytest.raises(UserError, match=r"twice: in a_young.*different people.*\[file_name\].*different sessions"):
        read_trials(lab, reproduction(trial="n"))
    parts = {"study": "^([^_.]+)", "group": r"_(\w+)"} if part == "study" else {"group": r"_(\w+)"}
    trials = read_trials(lab, reproduction(trial="n", participant=[part, "who"]) | {"file_name": parts}).trials
    assert trials.groupby("group")["participant"].nunique().to_dict() == {"old": 2, "young": 2}
    assert trials["participant"].nunique() == 4


def test_an_id_in_two_files_without_trial_numbers_is_not_pooled():
    lab = folder(a="who,shown,made\n1,1,1\n2,1,1", b="who,shown,made\n2,1,1\n3,1,1")
    with pytest.raises(UserError, match=r"participant 2's session 1 is found twice: in a\.csv, row 3.*b\.csv, row 2"):
        read_trials(lab, reproduction())


def test_a_joined_id_keeps_its_group_and_needs_all_its_parts():
    text, mapping = "group,who,shown,made\nold,1,1,1\nyoung,1,1,1", reproduction(participant=["group", "who"])
    trials = read(text, mapping).trials
    assert trials[["participant", "group"]].to_numpy().tolist() == [["old / 1", "old"], ["young / 1", "young"]]
    with pytest.raises(UserError, match="row 4, column group and who: the cell is empty"):
        read(text + "\nold,,1,1", mapping)


def test_a_part_of_the_name_can_be_joined_into_its_own_column():
    mapping = reproduction(session=["session", "run"]) | {"file_name": {"session": "^(t)"}}
    assert read("who,run,shown,made\na,1,1,1\na,2,1,1", mapping).trials["session"].tolist() == ["t / 1", "t / 2"]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("sizes", [(60, 2), (12, 11), (4, 5, 6), (20, 2, 2)], ids=str)
def test_history_through_several_columns_is_that_of_one_count(sizes, first):
    rng = np.random.default_rng(first)
    names = ["day", "run", "place"][-len(sizes) :]
    table = pd.DataFrame(itertools.product(*(range(first, first + size) for size in sizes)), columns=names)
    table = table.assign(who="a", count=np.arange(len(table)), shown=1 + np.arange(len(table)) / 1000, made=1)
    lost = rng.random(len(table)) < 0.25
    lost[[0, -1]] = False
    text = table[~lost].sample(frac=1, random_state=rng).to_csv(index=False)
    several, one = read(text, reproduction(trial=names)), read(text, reproduction(trial="count"))
    pd.testing.assert_frame_equal(several.trials.drop(columns="trial"), one.trials.drop(columns="trial"))
    assert count_earlier(several.trials).tolist() == one.trials["earlier"].tolist()
    assert several.order_assumed == []


@pytest.mark.parametrize(
    ("places", "earlier"),
    [
        ("1,1 1,2 2,3 2,4", [0, 1, 2, 3]),  # the count goes on
        ("1,1 1,2 2,1 3,2", [0, 1, 2, 0]),  # here it does not, and two trials are missing
        ("1,1 1,2 3,1 3,2", [0, 1, 0, 1]),  # a run is missing
        ("1,2 1,3 2,2 2,3", [0, 1, 0, 1]),  # and so is each run's first trial
        ("1,1 2,1 2,2 3,1", [0, 0, 1, 2]),  # a short run may have lost its end
    ],
)
def test_history_between_runs(places, earlier):
    text = "run,place,who,shown,made\n" + "\n".join(f"{place},a,1,1" for place in places.split())
    assert read(text, reproduction(trial=["run", "place"])).trials["earlier"].tolist() == earlier


def test_rows_that_are_not_kept_leave_a_gap_only_if_they_have_a_number_of_their_own():
    text = "run,place,who,shown,made,event\n1,1,a,1,1,go\n1,1,a,,,cue\n1,2,a,1,1,go\n1,3,a,,,rest\n1,4,a,1,1,go"
    trials = read(text, reproduction(trial=["run", "place"]) | {"keep": {"event": "go"}}).trials
    assert trials["earlier"].tolist() == [0, 1, 0]


def test_history_can_end_with_each_run():
    text = "run,place,who,shown,made\n1,1,a,1,1\n1,2,a,1,1\n2,1,a,1,1\n2,2,a,1,1"
    assert read(text, reproduction(trial=["run", "place"], segment="run")).trials["earlier"].tolist() == [0, 1, 0, 1]


def test_runs_can_be_files():
    lab = folder(run10="who,n,shown,made\na,1,3,1\na,2,4,1", run9="who,n,shown,made\na,1,1,1\na,2,2,1")
    trials = read_trials(lab, reproduction(trial=["run", "n"]) | {"file_name": {"run": r"(\d+)"}}).trials
    assert trials[["sample_s", "earlier"]].to_numpy().tolist() == [[1, 0], [2, 1], [3, 2], [4, 3]]


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,1", "A trial of participant a's session 1 is found twice"), (",2", "is empty"), ("B,2", "not a number")],
)
def test_a_place_in_the_order_is_needed_once(row, message):
    with pytest.raises(UserError, match=message):
        read(f"run,place,who,shown,made\n1,1,a,1,1\n{row},a,1,1", reproduction(trial=["run", "place"]))


def test_an_assumed_order_is_told():
    lab = folder(a="who,shown,made\na,1,1", b="who,trial,shown,made\nb,1,1,1")
    assert read_trials(lab, reproduction()).order_assumed == ["a.csv"]


LONG = "who,shown,made\na,30,48\na,75,75\na,120,102"


@pytest.mark.parametrize("stated", [{"unit": "s"}, {"units": {"sample_s": "s"}}])
def test_long_durations_are_read_where_the_unit_is_stated(stated):
    trials = read(LONG, reproduction() | stated).trials
    assert trials["sample_s"].tolist() == [30, 75, 120]
    pd.testing.assert_frame_equal(prepare(trials), trials)
    pd.testing.assert_frame_equal(from_table(trials).trials, trials)


def test_long_durations_without_a_unit_are_refused_with_both_ways_out():
    with pytest.raises(UserError, match=r'75\.0 s is too long.*unit = "ms".*unit = "s"'):
        read(LONG, reproduction() | {"units": {"rt_s": "s"}})
    table = pd.read_csv("t.csv").set_axis(list(COLUMNS), axis=1).assign(task="reproduction", trial=[1, 2, 3])
    with pytest.raises(UserError, match="too long"):
        prepare(table)
    assert reproduction_estimates(prepare(table, unit="s"))["n_trials"].tolist() == [3]
    assert prepare(table, unit="ms")["sample_s"].tolist() == [0.03, 0.075, 0.12]


def computed(formula, rows="450,10,2,3,j", **changes):
    mapping = {
        "task": "discrimination",
        "unit": "ms",
        "constants": {"participant": "a"},
        "columns": {"first_s": "base", "response": "key"},
        "compute": {"second_s": formula},
        "values": {"response": {"j": "longer"}},
    }
    return read(f"base,percent,key_resp.rt,Step (ms),key\n{rows}", mapping | changes).trials["second_s"].tolist()


@pytest.mark.parametrize(
    ("formula", "ms"),
    [
        ("base * (1 + percent / 100)", 495),
        ("BASE - -key_resp.rt ** 3", 458),
        ("base + `Step (ms)` * `key_resp.rt`", 456),
        ("base * 2 ** -1", 225),
    ],
)
def test_a_formula_gives_its_duration_in_the_mappings_unit(formula, ms):
    assert computed(formula) == [ms * 0.001]


def test_a_formula_sees_only_kept_rows_and_no_missing_codes():
    rows = "450,10,2,3,j\nwelcome,,,,space\n450,-999,2,3,"
    assert computed("base + percent", rows, keep={"key": ["j", ""]}, missing=[-999]) == [0.46]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('pathlib').Path('touched').touch()", "only columns, numbers"),
        *((text, "only columns") for text in ("base ^ 2", "base[0]", "base > 1", "base +", "base + 'a'", "base # 2")),
        ("base.__class__", "has no column 'base.__class__'"),
        ("base + precent", "has no column 'precent'.*Its columns are: base, percent"),
        ("450", r"\[constants\]"),
        ("-" * 5000 + "base", "longer than"),
        ("base + 1 / 9 ** 9 ** 9 ** 9", "row 2.*too large"),
        ("base / (percent - 10)", "row 2, column base and percent.*divides by 0"),
        ("base + key", "row 2, column key: 'j' is not a number"),
        ("percent - base", r"column second_s = percent - base: a duration cannot be -0\.44"),
    ],
    ids=lambda value: value[:20],
)
def test_a_formula_is_arithmetic_or_is_refused(formula, message):
    with pytest.raises(UserError, match=message):
        computed(formula)
    assert not Path("touched").exists()


def test_a_formula_tells_a_thousands_mark_from_a_ratio():
    assert computed("base * percent", "400,1.250,2,3,j") == [0.5]
    with pytest.raises(UserError, match=r"row 3, column percent: '1\.250' ms could have a thousands mark"):
        computed("base + percent", "400,800,2,3,j\n400,1.250,2,3,j")


def keys(rows, values=None, **changes):
    mapping = {
        "task": "categorization",
        "constants": {"participant": "a"},
        "columns": {"response": "key"},
        "values": {"response": values or {"f": "short", "j": "long"}},
    }
    return read(f"sample_s;key;rt_s\n{rows}", mapping | changes).trials


@pytest.mark.parametrize("values", [{"f": "short", "j": "long"}, {"['f']": "short", "['j']": "long"}])
def test_a_list_of_one_item_is_that_item(values):
    trials = keys("[0.4];['f'];[0.512]\n0.8;j;0.3\n1.6;[\"j\"];[np.float64(0.25)]\n0.8;[];[]", values)
    assert trials["response"].tolist() == ["short", "long", "long", ""]
    assert trials[["sample_s", "rt_s"]].fillna(0).to_numpy().tolist() == [
        [0.4, 0.512],
        [0.8, 0.3],
        [1.6, 0.25],
        [0.8, 0],
    ]
    assert prepare(trials.assign(rt_s=[[0.5], [0.6], [0.7], []]))["rt_s"].fillna(0).tolist() == [0.5, 0.6, 0.7, 0]


@pytest.mark.parametrize(
    ("row", "changes"),
    [("1;['f', 'j'];1", {}), ("1;f;[0.5, 0.7]", {}), ("1;f;[0,512]", {}), ("1;['x', 'j'];1", {"keep": {"key": "j"}})],
)
def test_a_list_of_several_items_is_refused(row, changes):
    with pytest.raises(UserError, match=r"row 2, column .* is a list of several items"):
        keys(row, **changes)


def counted(task="discrimination", **counts):
    durations = {"columns": {"second_s": "ms"}, "constants": {"participant": "a", "first_s": 1000}}
    if task == "categorization":
        durations = {"columns": {"sample_s": "ms"}, "constants": {"participant": "a"}}
    return {"task": task, "unit": "ms", "counts": counts} | durations


@pytest.mark.parametrize(
    ("task", "counts"),
    [
        ("discrimination", {"shorter": "no", "longer": "yes"}),
        ("bisection", {"longer": "yes", "total": "n"}),
        ("categorization", {"short": "no", "total": "n"}),
    ],
)
def test_counts_become_trials_without_history(task, counts):
    table = pd.DataFrame({"ms": [700, 850, 1000, 1150, 1300, 1450], "n": [100] * 5 + [0]})
    table["yes"] = (table["n"] * norm.cdf(table["ms"], 940, 150)).round()
    reading = read(table.assign(no=table["n"] - table["yes"], trial=1).to_csv(index=False), counted(task, **counts))
    trials, stimulus = reading.trials, "sample_s" if task == "categorization" else "second_s"
    assert (
        trials["response"].str.startswith("long").groupby(trials[stimulus]).sum().tolist() == table["yes"].tolist()[:5]
    )
    assert reading.files.iloc[0].tolist() == ["t.csv", 501, 500, "1 with no counts"]
    assert (reading.order_assumed, reading.warnings) == ([], [])
    assert not trials["earlier"].any()
    assert not prepare(trials)["earlier"].any()
    if task == "categorization":
        assert psychometric_fits(trials, task)["pse_s"].iloc[0] == pytest.approx(0.94, abs=0.015)


def test_counts_in_two_files_must_differ_in_more_than_the_file():
    lab, mapping = folder(a="ms,k,n\n900,1,2\n900,1,2", b="ms,k,n\n900,2,3"), counted(longer="k", total="n")
    with pytest.raises(UserError, match=r"A count of participant a's session 1 is found twice: in a\.csv.*b\.csv"):
        read_trials(lab, mapping)
    trials = read_trials(lab, mapping | {"file_name": {"condition": "^(.)"}}).trials
    assert (trials.groupby("condition").size().tolist(), trials["earlier"].max()) == ([4, 3], 0)


def test_a_row_of_totals_is_not_one_more_person():
    mapping = counted(longer="k", total="n") | {"constants": {"first_s": 1000}}
    with pytest.raises(UserError, match="row 4, column participant: 'Total' is a summary"):
        read("participant,ms,k,n\na,900,1,2\nb,900,1,3\nTotal,900,2,5", mapping)
    assert len(read("participant,ms,k,n\nTotal,900,2,5", mapping).trials) == 5


def test_the_row_limit_holds_for_counts_over_all_files(monkeypatch):
    monkeypatch.setattr(files, "MAX_TRIALS", 10)
    with pytest.raises(UserError, match="more than 10 counted trials"):
        read_trials(folder(a="ms,k,n\n900,1,6", b="ms,k,n\n950,1,6"), counted(longer="k", total="n"))


@pytest.mark.parametrize(
    ("row", "mapping", "message"),
    [
        ("3,2", counted(longer="k", total="n"), "row 2, column k: '3' is more than the total"),
        ("0.75,20", counted(longer="k", total="n"), "column k: '0.75' should be a count"),
        ("-1,20", counted(longer="k", shorter="n"), "should be a count"),
        (",20", counted(longer="k", total="n"), "should be a count"),
        ("1,1e30", counted(longer="k", total="n"), "more than 10,000,000 counted trials"),
        ("1,2", counted(longer="k"), "needs two of shorter, longer and total"),
        ("1,2", counted(long="k", total="n"), "needs two of shorter, longer and total"),
        ("1,2", counted("reproduction", longer="k", total="n"), "for tasks of choices"),
        ("1,2", counted(longer="k", total="n") | {"columns": {"trial": "k"}}, "trial cannot be given beside"),
        (
            "1,9\n950,5,9\n990,8,9",
            counted() | {"columns": {"second_s": "ms", "response": "k"}},
            r"looks like counts.*under \[counts\]",
        ),
    ],
)
def test_faulty_counts_are_refused(row, mapping, message):
    with pytest.raises(UserError, match=message):
        read(f"ms,k,n\n900,{row}", mapping)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        (reproduction(sample_s=["shown", "made"]), "one row per trial"),
        (reproduction() | {"file_name": {"gruop": "(t)"}}, "Did you mean 'group'"),
        (reproduction() | {"file_name": {"who": "(t)"}}, "has a column 'who', and .* a part of that name"),
        (reproduction() | {"compute": {"sample_s": "shown * 2"}}, "sample_s is given in two places"),
        (reproduction(trial=""), "name a column of theirs"),
        (reproduction() | {"encoding": "hex"}, "should be an encoding"),
    ],
)
def test_a_mapping_that_cannot_be_meant_is_refused(mapping, message):
    with pytest.raises(UserError, match=message):
        read("who,shown,made\na,1,1", mapping)


@pytest.mark.parametrize("column", ["condition", "group", "range", "protocol", "session"])
def test_none_is_a_name_and_pythons_none_is_not(column):
    trials = read(f"who,shown,made,{column}\na,1,1,None\nb,1,1,Load\nc,1,1,", reproduction()).trials
    nothing = "1" if column == "session" else ""
    assert prepare(trials)[column].tolist() == trials[column].tolist() == ["None", "Load", nothing]
    for missing in (None, np.nan, pd.NA, pd.NaT):
        table = trials.assign(**{column: pd.Series(["None", "Load", missing], dtype=object)})
        assert prepare(table)[column].tolist() == ["None", "Load", nothing]


def test_na_beside_other_names_is_no_value_with_a_warning():
    text = "who,shown,made,group\na,1,1,NA\nb,1,1,PA"
    reading = read(text, reproduction())
    assert reading.trials["group"].tolist() == ["", "PA"]
    assert reading.warnings[0].startswith("'NA' was read as no group")
    assert read(text, reproduction() | {"values": {"group": {"NA": "negative"}}}).warnings == []
    assert read(text.replace("PA", "NA"), reproduction()).warnings == []

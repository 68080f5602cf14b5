import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NO_OBSERVERS, study

from timeprior.analysis import analyze, exclude, prepare, read_trials
from timeprior.analysis.history import lag
from timeprior.analysis.reading import files
from timeprior.config import UserError

HEADER = "participant,task,trial,first_s,second_s,response\n"
CLEAN = HEADER + "007,discrimination,1,0.3,0.48,longer\n007,discrimination,2,1.2,0.75,shorter\n"
NAMES = ("group", "condition", "range", "protocol")  # here, None is a name
PRESETS = ["discrimination", "reproduction-visual", "bisection-visual", "categorization"]


def read(text, columns=None, name="trials.csv"):
    Path(name).write_text(text, "utf-8")
    return read_trials(name, columns)


def sample(preset):
    """A clean table with a missing response, as text."""
    trials = (
        study(preset, 2, sessions=1, trials=6).drop(columns=["origin", "scored", "earlier"]).dropna(axis=1, how="all")
    )
    trials = trials.astype(object).assign(group="Schlagzeuger, Köln")
    trials.loc[3, "reproduced_s" if "reproduced_s" in trials else "response"] = None
    return list(csv.reader(io.StringIO(trials.to_csv(index=False))))


SAMPLES = {preset: sample(preset) for preset in PRESETS}


def save(rows, name="trials.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return read_trials(name).trials


@given(
    preset=st.sampled_from(PRESETS),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    missing=st.sampled_from(["", "NA", "None", "nan", "#N/A"]),
    case=st.sampled_from([str, str.upper, str.title]),
    habits=st.sets(
        st.sampled_from(["bom", "comma", "spaces", "title", "empty", "trailing", "quoted", "shuffled", "floats"])
    ),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(preset, delimiter, ending, missing, case, habits):
    header, *body = SAMPLES[preset]
    clean = save([header, *body])

    def typed(column, cell):
        cell = case(cell) if column in ("task", "response", "source", "modality") else cell
        cell += ".0" * ("floats" in habits and column in ("trial", "valid", "session"))
        cell = cell.replace(".", ",") if "comma" in habits and cell[:1].isdigit() else cell
        if not cell:
            return "" if missing == "None" and column in NAMES else missing
        return f" {cell} " if "spaces" in habits else cell

    body = [
        [typed(*pair) for pair in zip(header, row, strict=True)] for row in body[:: -1 if "shuffled" in habits else 1]
    ]
    rows = [[case(name) + " " * ("spaces" in habits) for name in header], *body]
    rows = [[*row, ""] for row in rows] if "trailing" in habits else rows
    rows = [*rows[:3], [], [""] * len(header), *rows[3:], []] if "empty" in habits else rows
    rows = [["My study; task, trial 1"], [], *rows] if "title" in habits else rows
    dialect = {
        "delimiter": delimiter,
        "lineterminator": ending,
        "quoting": csv.QUOTE_ALL if "quoted" in habits else csv.QUOTE_MINIMAL,
    }
    pd.testing.assert_frame_equal(save(rows, encoding="utf-8-sig" if "bom" in habits else "utf-8", **dialect), clean)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_workbook_reads_as_the_clean_file(preset):
    clean = save(SAMPLES[preset])
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="Notes")
        pd.read_csv("trials.csv").to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read_trials("book.xlsx").trials.drop(columns="origin"), clean.drop(columns="origin"))


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text(',;"\n\r\t-.e19 é\0', max_size=4))
def test_damage_gives_a_message_or_accounts_for_every_row(start, length, junk):
    try:
        reading = read(CLEAN[:start] + junk + CLEAN[start + length :])
    except UserError:
        return
    (file,) = reading.files.to_dict("records")
    assert file["rows"] == len(reading.trials) + sum(
        int(part.split()[0]) for part in file["left_out"].split("; ") if part
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.75", "O.75", "trials.csv, row 3, column second_s: 'O.75' is not a number"),
        ("0.3,0.48", "300,480", r"row 2, column first_s: 300.0 s is too long.*unit = \"ms\""),
        ("shorter", "left", "row 3, column response: 'left' should be shorter or longer"),
        ("0.75", "", "row 3, column second_s: the trial has a response, but this cell is empty"),
        ("0.75", "-0.75", "row 3, column second_s: a duration cannot be -0.75"),
        ("0.75", "0,75", "row 3 has 7 cells, but the header has 6"),
        ("0.3,", '"0.3,', "row 2: a quotation mark is opened and not closed"),
        (",2,", ",1,", "Trial 1 of participant 007's session 1 is found twice: in trials.csv, row 2.*row 3"),
        (",2,", ",2.5,", "'2.5' should be a whole number"),
        ("007,discrimination,2", ",discrimination,2", "row 3, column participant: the cell is empty"),
        ("discrimination,2", "discrim,2", "unknown task 'discrim'. Did you mean 'discrimination'"),
        ("second_s", "second", "lacks the column second_s"),
        ("response\n", "response,First_s\n", "two columns are called first_s"),
        (CLEAN, "sub;dur;key\n1;2;3", r"(?s)Its columns are: sub, dur, key.*\[columns\]"),
        (CLEAN, "", "trials.csv is empty"),
        (CLEAN, HEADER, "no trials"),
    ],
)
def test_a_fault_is_named_with_its_place(old, new, message):
    with pytest.raises(UserError, match=message):
        read(CLEAN.replace(old, new))


def test_our_own_longest_comparisons_are_not_taken_for_milliseconds():
    assert study("discrimination", 1, trials=2, standards_s=[60])["second_s"].max() > 60


def test_a_level_is_one_however_its_number_is_written():
    lines = zip(CLEAN.splitlines(), ["level", "1.2", "1.20E+00"], strict=True)
    assert set(read("\n".join(map(",".join, lines))).trials["level"]) == {"1.2"}


def test_ids_are_text():
    assert (
        read(CLEAN + "7,discrimination,1,1,2,longer\nNA,discrimination,1,1,2,longer").trials["participant"].nunique()
        == 3
    )
    with pytest.raises(UserError, match="differ only in case"):
        read(CLEAN + "ab,discrimination,1,1,2,longer\nAB,discrimination,2,1,2,longer")


def test_history_ends_at_a_session_a_segment_or_a_gap_and_nowhere_else():
    table = pd.DataFrame(
        {
            "session": [1, 1, 1, 1, 1, 1, 1, 2],
            "segment": [1, 1, 1, 1, 1, 2, 2, 2],
            "trial": [1, 2, 3, 4, 6, 7, 8, 9],
            "practice": [1, 0, 0, 0, 0, 0, 0, 0],
            "valid": [1, 0, 1, 1, 1, 1, 1, 1],
            "condition": list("aaabbbbb"),
            "reproduced_s": [1, 1, None, 1, 1, 1, 1, 1],
        }
    )
    trials = prepare(table.assign(participant="a", task="reproduction", sample_s=np.arange(1.0, 9)))
    assert trials["scored"].tolist() == [False] * 3 + [True] * 5
    assert np.nan_to_num(lag(trials, trials["sample_s"])).tolist() == [0, 1, 2, 3, 0, 0, 6, 0]


def test_a_folder_is_accounted_for_and_its_results_are_not_data():
    Path("lab/pilot").mkdir(parents=True)
    real = study("categorization", 2).assign(
        source="booth", participant=lambda table: table["participant"].str.replace("sim", "p")
    )
    real.to_csv("lab/real.csv", index=False)
    study("categorization", 1).to_csv("lab/pilot/simulated.csv", index=False)
    Path("lab/ages.csv").write_text("participant,age\np001,30")
    Path("lab/notes.docx").write_text("")
    before = Path("lab/real.csv").read_bytes()
    first, second = (analyze("lab", "lab/results", config=NO_OBSERVERS) for _ in range(2))
    assert first.tables["files"].set_index("file")["left_out"].to_dict() == {
        "ages.csv": "not a table of trials",
        "pilot/simulated.csv": "150 simulated, beside booth data",
        "notes.docx": "not a table",
        "real.csv": "",
    }
    assert "an earlier result" in set(second.tables["files"]["left_out"])
    pd.testing.assert_frame_equal(first.tables["psychometric"], second.tables["psychometric"])
    assert Path("lab/real.csv").read_bytes() == before
    Path("lab/copy.csv").write_bytes(before)
    with pytest.raises(UserError, match=r"twice: in copy\.csv.*and in real\.csv"):
        read_trials("lab")


def test_reversed_coding_is_refused_and_one_swapper_is_excluded():
    trials = study("discrimination", 5, trials=80)
    swapped = trials["response"].map({"shorter": "longer", "longer": "shorter"})
    with pytest.raises(UserError, match="far below chance"):
        exclude(prepare(trials.assign(response=swapped)))
    _, excluded = exclude(
        prepare(trials.assign(response=np.where(trials["participant"] == "sim002", swapped, trials["response"])))
    )
    assert excluded["participant"].tolist() == ["sim002"]


def test_a_named_exclusion_must_exist():
    trials = study("bisection-visual", 2)
    kept, _ = exclude(trials, {"exclude": [{"participant": "sim001", "session": 2, "reason": "alarm"}]})
    assert kept.groupby("participant").size().tolist() == [25, 50]
    with pytest.raises(UserError, match='write "sim001"'):
        exclude(trials, {"exclude": [{"participant": "sim1", "reason": "alarm"}]})
    report = analyze(trials, config=NO_OBSERVERS | {"exclude": [{"participant": 9, "reason": "alarm"}]})
    assert "The settings exclude participant 9, which matches nothing in these data." in report.warnings


def test_input_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_TRIALS", 1)
    with pytest.raises(UserError, match="more than 1 rows"):
        read(CLEAN)


REPRODUCTION = {"task": "reproduction", "constants": {"participant": "p1"}}
LAYOUTS = {
    "jsPsych": (
        '"trial_type","stimulus","dur","held"\n"instructions","<p>Hi,\nthere</p>","",""\n"hold","",500,"510"\n"hold","",1000,"null"\n"hold","",700,"650"',
        REPRODUCTION
        | {"unit": "ms", "columns": {"sample_s": "dur", "reproduced_s": "held"}, "keep": {"trial_type": "hold"}},
    ),
    "OpenSesame": (
        "subject_nr,dur,response_time\n3,0.5,510\n3,1,undefined\n3,0.7,650",
        {
            "task": "reproduction",
            "units": {"reproduced_s": "ms"},
            "columns": {"participant": "subject_nr", "sample_s": "dur", "reproduced_s": "response_time"},
        },
    ),
    "R": (
        '"d" "r"\n"1" 0.5 0.51\n"2" 1 NA\n"3" 0.7 0.65',
        REPRODUCTION | {"columns": {"sample_s": "d", "reproduced_s": "r"}},
    ),
    "MATLAB": (
        "   5.0000000e-01   5.1000000e-01\n   1.0000000e+00  -9.9900000e+02\n   7.0000000e-01   6.5000000e-01\n",
        {
            "task": "reproduction",
            "header": ["sample_s", "reproduced_s"],
            "missing": [-999],
            "file_name": {"participant": r"sub-(\d+)"},
        },
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_programs_layouts(layout):
    trials = read(*LAYOUTS[layout], name="sub-03.txt").trials
    assert trials[["trial", "sample_s", "reproduced_s"]].fillna(0).to_numpy() == pytest.approx(
        np.array([[1, 0.5, 0.51], [2, 1, 0], [3, 0.7, 0.65]])
    )


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("d;r\n500;1,200", {"unit": "ms"}, "thousands mark"),
        ("d,r\n0.5,510", {}, "column r: 510.0 is not in the samples' unit"),
        ("d,r\n0.5,0.5", {"unit": "ms"}, "too short"),
        ("d,x\n0.5,0.5", {}, "has no column 'r'"),
        ("d,r\n0.5,0.5", {"constants": {"particpant": "a"}}, "Did you mean 'participant'"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(text, changes, message):
    with pytest.raises(UserError, match=message):
        read(text, REPRODUCTION | {"columns": {"sample_s": "d", "reproduced_s": "r"}} | changes)

"""Encodings, folders with other files in them, and layouts that we do not know."""

import random
import re
from pathlib import Path

import pytest

from timeprior.analysis import read_trials
from timeprior.analysis.reading import files
from timeprior.analysis.tasks import TASKS
from timeprior.config import UserError

HEADER = "participant,task,trial,sample_s,reproduced_s,condition\n"
CLEAN = HEADER + "a,reproduction,1,1,1,x\n"
THEIRS = "who,shown,made\na,1,1\n"
MAPPING = {"task": "reproduction", "columns": {"participant": "who", "sample_s": "shown", "reproduced_s": "made"}}
NOISE = random.Random(1).randbytes(3000)


def lab(contents):
    for name, content in contents.items():
        path = Path("lab", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return "lab"


def condition_as_read(name, codec, plain_rows=0, columns=None):
    rows = "".join(f"a,reproduction,{trial},1,1,x\n" for trial in range(plain_rows))
    Path("t.csv").write_bytes(f"{HEADER}{rows}b,reproduction,1,1,1,{name}\n".encode(codec))
    return read_trials("t.csv", columns).trials["condition"].iloc[-1]


@pytest.mark.parametrize("codec", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize(("name", "plain_rows"), [("Köln", 0), ("é", 0), ("5 € – ñ", 0), ("Töne", 4000)])
def test_what_excel_saves_is_read(codec, name, plain_rows):
    assert condition_as_read(name, codec, plain_rows) == name


def test_a_person_is_one_across_encodings():
    names = ["José", "Müller", "Søren"]
    texts = {
        f"{codec}-{name}.csv": f"session,{HEADER}{codec},{name},reproduction,1,1,1,x\n".encode(codec)
        for codec in ("cp1252", "utf-16", "utf-8", "utf-8-sig")
        for name in names
    }
    assert read_trials(lab(texts)).trials["participant"].value_counts().to_dict() == dict.fromkeys(names, 4)


@pytest.mark.parametrize("name", ["ÄÖÜp0", "Ã©", "§±°µ×÷", "éÉéÉéÉ" * 20, "短い"], ids=range(5))
def test_utf_8_that_looks_like_a_mess_stays_utf_8(name):
    rows = "".join(f"{name},reproduction,{trial},1,1,x\n" for trial in range(20))
    assert set(read_trials(lab({"t.csv": HEADER + rows})).trials["participant"]) == {name}


def test_a_named_encoding_is_used():
    assert condition_as_read("Łódź", "cp1250", columns={"encoding": "cp1250"}) == "Łódź"
    with pytest.raises(UserError, match="not in the encoding expected"):
        condition_as_read("Köln", "cp1252", columns={"encoding": "utf-8"})


UNRELATED = {
    "eeg.dat": NOISE,
    "zeros.dat": bytes(300_000),
    "notes.txt": "メモ、メモ".encode("shift_jis"),
    "README.txt": "Each participant did one task and each trial had a response\nAsk me for more\n",
    "log.csv": 'a,b\n"' + "x" * 200_000,
    "ages.csv": "participant,who,age,age\na,a,30,30,extra\n",
    "empty.csv": "",
    "settings.json": '{"a": 1}',
    "old/timeprior-results.json": "{",
    "old/tables/copy.csv": CLEAN,
    "sub-01.psydat": NOISE,
}


@pytest.mark.parametrize(("text", "mapping"), [(CLEAN, None), (THEIRS, MAPPING)], ids=["ours", "mapped"])
def test_unrelated_files_neither_stop_the_reading_nor_warn(text, mapping):
    reading = read_trials(lab(UNRELATED | {"sub-01.csv": text}), mapping)
    assert (len(reading.trials), reading.warnings) == (1, [])
    assert set(reading.files["file"]) == {*UNRELATED, "sub-01.csv"}


def test_unrelated_files_do_not_count_towards_the_limits(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 200)
    monkeypatch.setattr(files, "MAX_TRIALS", 5)
    assert len(read_trials(lab({"t.csv": CLEAN, "gaze.txt": "1 2\n" * 100})).trials) == 1
    with pytest.raises(UserError, match="the limit is"):
        read_trials(lab({"t.csv": CLEAN + "\n" * 200}))


def test_without_a_header_only_tables_of_its_shape_are_trials():
    mapping = {"task": "reproduction", "header": ["participant", "sample_s", "reproduced_s"]}
    reading = read_trials(lab({"a.txt": "1;0,5;0,6\n1;0,7;0,8", "notes.txt": "ask me first", "b.txt": "2;1"}), mapping)
    assert reading.trials["reproduced_s"].tolist() == [0.6, 0.8]
    (warning,) = reading.warnings
    assert "b.txt does not have rows of 3 cells" in warning


@pytest.mark.parametrize(
    ("name", "content", "mapping", "message"),
    [
        ("late.csv", "who,shown,held\nb,1,1", MAPPING, "late.csv has no column 'made'"),
        ("late.csv", CLEAN.replace("sample_s", "sample"), None, "late.csv lacks the column sample_s"),
        ("late.csv", "id,trial_no,ms\n1,1,500", None, "late.csv is not in timeprior's layout"),
        ("sub-02.csv", "", None, "sub-02.csv is empty"),
        ("sub-02.csv", "x,y\n1,2", MAPPING, "sub-02.csv has no column 'who'"),
        ("broken.xlsx", NOISE, None, "broken.xlsx cannot be read as a table"),
        ("odd.csv", CLEAN.encode("utf-16-le"), None, "odd.csv is not text"),
        ("sub-02.mat", NOISE, None, "a MATLAB file, and skipped sub-02.mat.*writetable"),
        ("sub-02.json", '[{"rt": 1}]', None, "skipped sub-02.json"),
    ],
    ids=range(9),
)
def test_a_skipped_file_that_may_hold_trials_is_a_warning(name, content, mapping, message):
    reading = read_trials(lab({"sub-01.csv": THEIRS if mapping else CLEAN, name: content}), mapping)
    (warning,) = reading.warnings
    assert re.search(message, warning)
    with pytest.raises(UserError, match=name):
        read_trials(["lab/sub-01.csv", f"lab/{name}"], mapping)


def test_many_skipped_files_are_counted_and_not_all_named():
    warnings = read_trials(lab({f"sub-{number}.csv": "" for number in range(20)} | {"sub-99.csv": CLEAN})).warnings
    assert len(warnings) == 6
    assert "20 files that may hold trials were skipped" in warnings[-1]


@pytest.mark.parametrize(
    ("row", "message"),
    [("b,reproduction,1,one,1,x", "'one' is not a number"), ('b,"' + "x" * 200_000, "cannot be read as a table")],
    ids=["cell", "quote"],
)
def test_a_faulty_file_of_trials_in_a_folder_stops_the_reading(row, message):
    with pytest.raises(UserError, match=f"b.csv.*{message}"):
        read_trials(lab({"a.csv": CLEAN, "b.csv": HEADER + row}))


@pytest.mark.parametrize(("name", "message"), [("t.mat", "MATLAB.*writetable"), ("t.RData", "R file.*write.csv")])
def test_another_programs_file_is_named_with_its_way_out(name, message):
    for path in (lab({name: NOISE, "README.txt": "Our data"}), f"lab/{name}"):
        with pytest.raises(UserError, match=f"{name} is .*{message}"):
            read_trials(path)


def advice(text):
    with pytest.raises(UserError) as error:
        read_trials(lab({"README.txt": "Read me first", "t.csv": text}))
    return str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        '"","who","ms","key"\n"1","a",0.75,"f"\n"2","a",1,"j"',
        '"who" "ms" "key"\n"1" "a" 0.75 "f"\n"2" "a" 1 "j"',
        '"who","ms","key"\n"In this task each trial needs a response from the participant","",""\n"a",1,"f"\n"a",2,"j"',
        "Study of time, part one, run by us, in May\n\nwho;ms;key\na;0,5;f\na;0,7;j\na;0,9;j",
        "Study,,\nDate,2024,\nwho,ms,key\na,1,f\na,2,j\na,3,j",
        "A title with many words in it\nwho ms key\na 1 f\na 2 j",
    ],
    ids=["write.csv", "write.table", "jsPsych", "semicolons", "padded title", "spaces"],
)
def test_the_help_finds_the_header(text):
    assert "t.csv is not in timeprior's layout. Its columns are: who, ms, key.\n" in advice(text)


def test_the_help_lists_every_column_and_knows_a_wide_table():
    names = [f"shown{number}" for number in range(90)]
    message = advice(",".join(names) + "\n" + ",".join(["1"] * 90))
    assert ", ".join(names) in message
    assert "one row per trial" in message
    assert "one row per trial" not in advice("who,d1,d2\na,1,2")
    assert "has no header row. Name its 2 columns" in advice("0.5\t0.6\n0.7\t0.8")


@pytest.mark.parametrize("task", TASKS)
def test_the_template_filled_in_reads_each_task(task):
    template = advice("who,n,x,key\na,1,0.5,2").partition("--columns:\n")[2]
    Path("map.toml").write_text(template, "utf-8")
    with pytest.raises(UserError, match=r"(?s)task cannot be.*unit cannot be"):
        read_trials("lab", "map.toml")
    template = re.sub(rf"(?m)^# (.*#.*{task})", r"\1", template)
    for ours, theirs in {"task": task, "unit": "s", "participant": "who", "trial": "n", "response": "key"}.items():
        template = template.replace(f'{ours} = ""', f'{ours} = "{theirs}"')
    Path("map.toml").write_text(template.replace('_s = ""', '_s = "x"'), "utf-8")
    (trial,) = read_trials("lab", "map.toml").trials.to_dict("records")
    assert (trial["task"], trial["response"], trial["scored"]) == (task, ("", *TASKS[task].responses)[-1], True)

"""Results are replaced all at once or not at all."""

import io
import itertools
import os
import shutil
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from support import NO_OBSERVERS, study

from timeprior.analysis import analyze, booth_report, check, pilot, piloting, power, read_trials
from timeprior.analysis.planning import study as studies
from timeprior.analysis.report.page import Report
from timeprior.analysis.report.section import Chapter, Section, Table
from timeprior.config import UserError

TINY = {"overrides": ["trials=14"], "subjects": 1, "config": NO_OBSERVERS}


def report(*names):
    """Tables that would pass for trials, and no figure to wait for."""
    trials = pd.DataFrame(
        {"participant": ["1"], "task": "categorization", "trial": 1, "sample_s": 1, "response": "long"}
    )
    return Report(" ".join(names), [Chapter("All", [Section("All", tables=[Table(n, n, trials) for n in names])])])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def before_each_change(monkeypatch, action):
    """Call `action` with the paths of whatever is about to be moved or deleted."""

    def watched(change):
        def changing(*paths, **options):
            action(*paths)
            return change(*paths, **options)

        return changing

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))


@pytest.fixture
def excel(monkeypatch):
    """For how many seconds each file is open, as on Windows. Waiting for one takes no real time."""
    held, now = {}, time.monotonic
    waited = [0]

    def refuse(*paths):
        for path in paths:
            name = os.path.relpath(path).replace(os.sep, "/")
            if held.get(name, 0) > 0:
                held[name] -= 1
                waited[0] += 1
                raise PermissionError(13, "The file is being used by another process", str(path))

    before_each_change(monkeypatch, refuse)
    monkeypatch.setattr(time, "monotonic", lambda: now() + waited[0])
    return held


@pytest.mark.parametrize("name", ["tables/a.csv", "report.html", "timeprior-results.json"])
def test_an_open_file_is_named_and_the_old_results_stay_whole(excel, name):
    report("a", "b", "c").save("out")
    before, excel[f"out/{name}"] = contents("out"), 999
    with pytest.raises(UserError, match=f"{Path(name).name} is open in another program"):
        report("b", "d").save("out")
    assert contents("out") == before


def test_a_scanners_moment_is_waited_for(excel):
    report("a", "b").save("out")
    excel["out/tables/a.csv"] = 2
    report("b", "c").save("out")
    report("b", "c").save("fresh")
    assert contents("out") == contents("fresh")


def test_at_a_terminal_finished_work_waits_until_the_file_is_closed(excel, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def readline(self):
            excel.clear()
            return "\n"

    report("a").save("out")
    excel["out/tables/a.csv"], terminal = 999, Terminal()
    monkeypatch.setattr(sys, "stdin", terminal)
    monkeypatch.setattr(sys, "stdout", terminal)
    report("b").save("out")
    assert "a.csv is open" in terminal.getvalue()
    assert [path.name for path in Path("out/tables").iterdir()] == ["b.csv"]


@pytest.mark.parametrize(
    "work",
    [
        lambda: analyze("not read yet.csv", "out"),
        lambda: pilot("categorization", "out"),
        lambda: power("categorization", "out", workers=1),
        lambda: check(out="out"),
    ],
    ids=["analyze", "pilot", "power", "check"],
)
def test_an_open_table_is_found_before_the_work(excel, monkeypatch, work):
    for module, name in ((piloting, "save_study"), (studies, "run_study"), (booth_report, "measure_booth")):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("the work began"))
    report("a").save("out")
    excel["out/tables/a.csv"] = 999
    with pytest.raises(UserError, match=r"a\.csv is open"):
        work()


def test_simulated_studies_outlast_a_table_opened_meanwhile(excel, monkeypatch):
    report("a").save("power")
    original, begun = studies.run_study, []

    def opening_a_table(plan, replicate):
        begun.append(replicate)
        excel["power/tables/a.csv"] = 999
        return original(plan, replicate)

    monkeypatch.setattr(studies, "run_study", opening_a_table)
    options = {"participants": [2], "replicates": 2, "models": False, "workers": 1}
    with pytest.raises(UserError, match="studies are kept"):
        power("categorization", **options)
    excel.clear()
    power("categorization", **options)
    assert begun == [0, 1]


def test_a_pilots_data_and_results_are_replaced_together(excel, monkeypatch):
    pilot("categorization", **TINY)
    before, original = contents("pilot"), piloting.analyze

    def opening_the_trials(*arguments, **options):
        excel["pilot/data/subject-sim001_protocol-categorization_session-01_data.csv"] = 999
        return original(*arguments, **options)

    monkeypatch.setattr(piloting, "analyze", opening_the_trials)
    with pytest.raises(UserError, match=r"01_data\.csv is open"):
        pilot("categorization", seed=2, **TINY)
    assert contents("pilot") == before


def test_a_save_cut_short_at_any_step_harms_no_later_run(monkeypatch):
    report("a", "b").save("lab/results")
    report("b", "c").save("fresh")
    study("categorization", 1, trials=7).to_csv("lab/trials.csv", index=False)
    before, rows = contents("lab"), len(read_trials("lab").trials)

    def cut_short(*paths):
        if next(steps) == last:
            shutil.copytree("lab", f"crash{last}")  # what a kill would leave
            raise KeyboardInterrupt

    for last in itertools.count():
        steps = itertools.count()
        with monkeypatch.context() as patch:
            before_each_change(patch, cut_short)
            try:
                report("b", "c").save("lab/results")
                break
            except KeyboardInterrupt:
                pass
        shown = {path: content for path, content in contents("lab/results").items() if path.parts[0][0] != "."}
        if shown == contents("fresh"):  # only the tidying up was left
            break
        assert contents("lab") == before
        assert len(read_trials(f"crash{last}").trials) == rows
        report("b", "c").save(f"crash{last}/results")
        assert contents(f"crash{last}/results") == contents("fresh")
    assert last >= 4


def test_a_second_run_is_kept_out_of_a_pilot_in_the_making(monkeypatch):
    monkeypatch.setattr(piloting, "save_study", lambda *_: report("a").save("pilot"))
    with pytest.raises(UserError, match="Another run is writing"):
        pilot("categorization", **TINY)


@pytest.mark.parametrize(
    ("subjects", "overrides", "message"),
    [(10_000, ["sessions=20"], "limit of 10,000,000"), (1900, ["trials=5000", "name=" + "n" * 60], "GB")],
)
def test_a_pilot_too_large_to_analyse_is_refused_at_once(monkeypatch, subjects, overrides, message):
    monkeypatch.setattr(piloting, "save_study", lambda *_: pytest.fail("the simulation began"))
    with pytest.raises(UserError, match=message):
        pilot("discrimination", subjects=subjects, overrides=[*overrides, f"conditions.{'c' * 60}.feedback=true"])
    assert not Path("pilot").exists()

"""The study folder under Windows: files that other programs hold, code pages and launchers."""

import time
from contextlib import ExitStack
from pathlib import Path

from support import timeprior
from windows_booth import saved, session

from timeprior.experiment import init

BRIEF = 'task = "discrimination"\ntrials = 2\npractice_trials = 0\nfixation_s = 0.4\nstandards_s = [0.2]\ngap_s = 0.2'


def end_with_the_record_held(booth, seconds):
    """Another program opens the record in the last trial, and keeps it for `seconds`, or until the summary."""
    with ExitStack() as holder:

        def robot(event, detail, process):
            if event == "respond":
                holder.enter_context(booth.holding(next(Path("data").glob("*.json"))))
            booth.obedient(event, detail, process)
            if event == "respond" and seconds:
                time.sleep(seconds)
                holder.close()
            if event == "screen" and detail["text"].startswith("For the experimenter"):
                holder.close()

        return booth.run(*session("discrimination", "trials=1", "max_repeats=0"), robot=robot)


def test_a_record_held_for_a_moment_does_not_fail_the_session(booth):
    result = end_with_the_record_held(booth, seconds=1)
    assert result.code == 0, result.output
    assert ".json" not in result.output
    assert '"finished": true' in next(Path("data").glob("*.json")).read_text()


def test_a_record_held_for_long_is_named_and_loses_nothing(booth):
    result = end_with_the_record_held(booth, seconds=None)
    assert "_data.json is open in another program" in result.output
    assert "_data.json is open in another program" in result.screens[-1]
    assert saved("discrimination")["response"].tolist() == ["shorter"]
    assert "1 of 1" in booth.command("timeprior", "status").output


def test_a_table_open_in_excel_is_named_and_the_old_results_stay_whole(booth):
    def results():
        return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}

    timeprior("pilot", "categorization", "--subjects", 2, "--out", "pilot")
    timeprior("analyze", "pilot/data")
    before = results()
    with booth.holding("results/tables/files.csv"):
        refused = booth.command("timeprior", "analyze", "pilot/data")
    assert results() == before
    assert refused.code == 1
    assert r"results\tables\files.csv is open in another program" in refused.output


def test_piped_output_has_its_greek_letters(booth):
    result = booth.command("timeprior", "pilot", "discrimination", "--subjects", "3")
    assert result.code == 0, result.output
    assert "β" in result.output


def test_a_script_in_another_python_hands_over(booth):
    init("my study")
    script = Path("my study/run_bisection.py")
    script.write_text(script.read_text().replace('= "bisection-visual"', '= "bisection-edited"'))
    result = booth.attend([*booth.python, "-S", script])  # without site-packages, it lacks timeprior
    assert result.code == 1
    assert result.output.startswith("Error: unknown preset 'bisection-edited'")


def test_a_launcher_runs_a_session_in_a_folder_with_any_letters(booth):
    assert booth.command("timeprior", "init", "Łódź lab").code == 0
    Path("booth.toml").replace("Łódź lab/booth.toml")
    Path("Łódź lab/protocols/discrimination.toml").write_text(BRIEF)

    def robot(event, detail, process):
        if event == "ask":
            booth.keys("key 0 8 BackSpace 7 Return")
        else:
            booth.obedient(event, detail, process)

    result = booth.double_click("Łódź lab/launchers/Windows/run_discrimination.bat", robot=robot)
    assert "Traceback" not in result.output
    assert result.code == 0, result.output
    assert "Finished: 2 of 2" in result.output
    assert "Łódź lab\\data" in result.output
    assert set(saved("discrimination", "Łódź lab")["participant"]) == {7}

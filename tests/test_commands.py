"""The command line, as users call it."""

import json
import os
import re
from pathlib import Path

import pandas as pd
import pytest
from support import NO_OBSERVERS, timeprior

from timeprior.analysis import pilot
from timeprior.config import UserError

WITHOUT_PSYCHOPY = "import sys; sys.modules.update(psychopy=None, psychtoolbox=None, pyglet=None)"
TABLES = {
    "exclusions": "participant task session reason",
    "glmm_ladder": "model formula n_obs loglik bic bf01",
    "glmm_coefficients": "model term estimate se",
    "precision_bias": "source rho ci_low ci_high",
    "psychometric": "participant task condition pse_s sigma_s weber_fraction",
    "reproduction": "participant condition regression_index nbias cv nrmse",
    "observer_comparison": "task model loglik n_params bic",
    "observer_parameters": "task model participant parameter estimate ci_low ci_high",
    "gain_link": "beta ci_low ci_high",
}


@pytest.fixture(scope="module")
def piloted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pilot")
    headless = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    result = timeprior("pilot", "--out", folder, before=WITHOUT_PSYCHOPY, env=headless)
    assert result.returncode == 0, result.stderr
    assert result.stderr == ""
    return folder


def test_a_pilot_without_psychopy_covers_every_task_and_is_marked_simulated(piloted):
    for name, columns in TABLES.items():
        assert {*columns.split(), "data_source"} <= set(pd.read_csv(piloted / f"tables/{name}.csv"))
    assert pd.read_csv(piloted / "tables/observer_comparison.csv")["task"].nunique() == 4
    assert all(
        "Simulated data" in path.read_text("utf-8")
        for path in [piloted / "report.html", *piloted.glob("figures/*.svg")]
    )


def test_an_error_in_a_worker_is_the_only_message(piloted):
    Path("bad.toml").write_text('[observers.models]\ndiscrimination = ["bls"]')
    result = timeprior("analyze", piloted / "data", "--config", "bad.toml")
    assert (result.returncode, result.stderr) == (1, "Error: The observer bls can be fitted to reproductions only.\n")


def test_a_simulated_person_keeps_their_traits_across_tasks(piloted):
    records = [json.loads(path.read_bytes()) for path in piloted.glob("data/*.json")]
    assert len({(record["participant"], record["observer"]["noise"]) for record in records}) == 12
    fitted = pd.read_csv(piloted / "tables/observer_parameters.csv").query(
        "model == 'kalman' and parameter == 'noise' and modality == 'visual'"
    )
    assert (
        fitted.pivot(index="participant", columns="task", values="estimate")
        .corr()
        .loc["discrimination", "reproduction"]
        > 0.5
    )


def test_a_study_follows_the_rules_of_psych_ds(piloted):
    description = json.loads((piloted / "dataset_description.json").read_bytes())
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"]
    assert description["description"]
    columns = set()
    for path in piloted.glob("data/*.csv"):
        assert re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+_)+data\.csv", path.name)
        header, *rows = (line.split(",") for line in path.read_text("utf-8").splitlines())
        assert {len(row) for row in rows} == {len(set(header))}
        assert not set(json.loads(path.with_suffix(".json").read_bytes())) & set(
            description
        )  # a sidecar would override them
        columns.update(header)
    assert {each["name"] for each in description["variableMeasured"] if each["description"]} == columns


def test_the_same_seed_gives_the_same_trials():
    def trials(seed, *others):
        pilot(["categorization", *others], subjects=2, seed=seed, config=NO_OBSERVERS)
        return [path.read_bytes() for path in sorted(Path("pilot/data").glob("*categorization*.csv"))]

    assert trials(3, "bisection-visual") == trials(3) != trials(4)
    assert len(list(Path("pilot/data").glob("*.csv"))) == 2


def test_a_pilot_never_touches_real_data():
    Path("lab/data").mkdir(parents=True)
    Path("lab/data/real.csv").write_text("precious")
    with pytest.raises(UserError, match="not from a pilot"):
        pilot("categorization", "lab")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze", "absent.csv"], "no such file"),
        (["pilot", "discrim"], "Did you mean 'discrimination'"),
        (["pilot", "--observer", "kalman:q=-1"], "q cannot be -1"),
        (["run", "discrimination", "--participant", "1", "--yes"], "needs PsychoPy"),
        (["status"], "no data folder"),
        (["void", "discrimination", "--participant", "1", "--session", "1", "--note", "x"], "no standing session"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(arguments, message):
    result = timeprior(*arguments, before=WITHOUT_PSYCHOPY)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_status_lists_sessions(piloted):
    assert re.search(
        r"sim003 +reproduction-visual \(simulated\) +12 of 12", timeprior("status", "--data", piloted / "data").stdout
    )


def test_help_imports_nothing_heavy():
    result = timeprior("--help", before="import sys; sys.modules.update(numpy=None, pandas=None, pydantic=None)")
    assert all(command in result.stdout for command in ("pilot", "run", "analyze", "power", "void"))

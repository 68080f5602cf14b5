import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import study

from timeprior.analysis import power, recover
from timeprior.analysis.planning import study as studies
from timeprior.analysis.planning.runner import JOURNAL
from timeprior.analysis.tasks.discrimination import ladder
from timeprior.config import UserError
from timeprior.models import Population

SMALL = {"participants": [6], "trials": [64], "replicates": 6, "models": False}


def test_power_rises_with_the_study_and_false_alarms_are_rare():
    options = {
        "overrides": ["sessions=1"],
        "trials": [55],
        "models": False,
        "observer": "fixed-prior:width_s=0.3",
        "replicates": 40,
    }
    table = (
        power("reproduction-visual", participants=[2, 12], **options)
        .tables["power"]
        .set_index(["effect", "participants"])["power"]
    )
    assert table["central tendency", 2] < 0.5 < 0.85 < table["central tendency", 12]
    assert table["previous sample"].mean() < 0.13
    assert Path("power/figures/power.svg").exists()
    assert not Path("power", JOURNAL).exists()


def test_a_grid_of_trials_is_refused_where_a_condition_has_its_own():
    with pytest.raises(UserError, match=r"conditions\.long"):
        power("discrimination", overrides=["conditions.long.trials=400"], **SMALL)


def test_recovery_finds_the_true_model_and_its_parameter():
    report = recover("discrimination", participants=12, observers=["no-prior", "irm2:g=0.25"], replicates=4)
    assert report.tables["confusion"].query("true == picked")["share"].tolist() == [1, 1]
    recovery = report.tables["recovery"].set_index(["model", "parameter"])
    assert recovery.loc[("irm2", "g"), "estimate"] == pytest.approx(0.25, abs=0.02)
    assert recovery.loc[("irm2", "noise"), "r"] > 0.75


def test_the_result_is_the_same_on_one_worker_two_and_a_cluster():
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    options = {"participants": 3, "observers": ["irm2"], "replicates": 4, "overrides": ["trials=48"]}
    alone, together = (
        recover("discrimination", workers=workers, **options).tables["recovery_estimates"] for workers in (1, 2)
    )
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        remote = recover("discrimination", scheduler=cluster.scheduler_address, **options).tables["recovery_estimates"]
        assert cluster.scheduler.n_tasks >= 1
    pd.testing.assert_frame_equal(alone, together)
    pd.testing.assert_frame_equal(alone, remote)
    assert not alone.equals(recover("discrimination", seed=2, **options).tables["recovery_estimates"])


def test_an_interrupted_run_picks_up(monkeypatch):
    whole, original, calls = (power("discrimination", workers=1, **SMALL).tables["power"], studies.run_study, [])

    def interrupted(plan, replicate):
        calls.append(replicate)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return original(plan, replicate)

    monkeypatch.setattr(studies, "run_study", interrupted)
    with pytest.raises(KeyboardInterrupt):
        power("discrimination", workers=1, **SMALL)
    with Path("power", JOURNAL).open("a") as journal:
        journal.write('["half a li')
    pd.testing.assert_frame_equal(power("discrimination", workers=1, **SMALL).tables["power"], whole)
    assert calls == [0, 1, 2, 3, 3, 4, 5]


def test_failed_fits_are_counted_and_singular_ones_are_not_failed(monkeypatch):
    original, statuses = ladder.fit_chain, itertools.cycle(["not converged", "singular", "singular"])
    monkeypatch.setattr(
        ladder, "fit_chain", lambda *given: [replace(fit, status=next(statuses)) for fit in original(*given)]
    )
    report = power("discrimination", workers=1, observer="irm2:g=0.4", config={"screening": {"max_delta": 0}}, **SMALL)
    row = report.tables["power"].set_index("effect").loc["standard"]
    assert (row["n_studies"], row["n_failed"], row["power"]) == (6, 2, 1)
    assert "at least 2 of the studies" in report.warnings[0]


def test_power_can_use_observers_fitted_to_ones_own_data(monkeypatch):
    study("bisection-auditory", 8, "no-prior", Population(0.4, 0), trials=150).to_csv("own.csv", index=False)
    drawn, original = [], studies.simulate
    monkeypatch.setattr(
        studies, "simulate", lambda protocol, people, booth: drawn.extend(people) or original(protocol, people, booth)
    )
    report = power(
        "bisection-auditory", like="own.csv", observer="no-prior", participants=[10], replicates=2, workers=1
    )
    assert np.mean([person.traits.noise for person in drawn]) == pytest.approx(0.4, rel=0.12)
    assert "true model has the lowest BIC" in set(report.tables["power"]["effect"])

import itertools
import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import study

from timeprior.analysis import power, recover
from timeprior.analysis.planning import study as studies
from timeprior.analysis.planning.runner import JOURNAL
from timeprior.analysis.settings import load_settings
from timeprior.analysis.tasks.discrimination import ladder
from timeprior.config import UserError, load_booth
from timeprior.experiment import load_protocol
from timeprior.models import Observer, Parameter, Population, StaticPrior, Weights

SMALL = {"participants": [6], "trials": [64], "replicates": 6, "models": False}


def own(first=(0.8, 0.8, 1), second=(1, 0, 1), g=0.1):
    """An observer as a script would define it. Its name stays whatever its weights."""
    return Observer("own", "Own", {"g": Parameter(g, 0, 0.9)}, lambda noise, g: (Weights(*first), Weights(*second)))


def plan():
    return studies.Plan(load_protocol("discrimination"), load_booth(), 6, own(), Population(), load_settings(), [own()])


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
        n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        remote = recover("discrimination", scheduler=cluster.scheduler_address, **options).tables["recovery_estimates"]
        assert cluster.scheduler.n_tasks >= 1
    pd.testing.assert_frame_equal(alone, together)
    pd.testing.assert_frame_equal(alone, remote)
    assert not alone.equals(recover("discrimination", seed=2, workers=1, **options).tables["recovery_estimates"])


def test_a_clusters_queued_workers_are_waited_for(caplog, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:

        def leave_the_queue(record):
            if "Waiting" in record.getMessage():
                cluster.scale(1)
            return True

        caplog.set_level(logging.INFO, "timeprior")
        monkeypatch.setattr(caplog.handler, "filters", [leave_the_queue])
        report = power("discrimination", scheduler=cluster.scheduler_address, **SMALL)
        assert cluster.scheduler.n_tasks == 6  # even a lone worker gets them, and not this computer
    assert "has no workers yet" in caplog.text
    assert report.tables["power"]["n_studies"].max() == 6


def interrupt(monkeypatch, at):
    """Press Ctrl-C in that study. The list returned fills with the replicates that are begun."""
    original, calls = studies.run_study, []

    def interrupted(plan, replicate):
        calls.append(replicate)
        if len(calls) == at:
            raise KeyboardInterrupt
        return original(plan, replicate)

    monkeypatch.setattr(studies, "run_study", interrupted)
    return calls


def test_an_interrupted_run_picks_up(monkeypatch):
    whole = power("discrimination", workers=1, **SMALL).tables["power"]
    calls = interrupt(monkeypatch, at=4)
    with pytest.raises(KeyboardInterrupt):
        power("discrimination", workers=1, **SMALL)
    with Path("power", JOURNAL).open("a") as journal:
        journal.write('["half a li')
    pd.testing.assert_frame_equal(power("discrimination", workers=1, **SMALL).tables["power"], whole)
    assert calls == [0, 1, 2, 3, 3, 4, 5]


def test_a_resumed_run_keeps_nothing_from_another_rule(monkeypatch):
    options, calls = SMALL | {"replicates": 2, "workers": 1}, interrupt(monkeypatch, at=2)
    with pytest.raises(KeyboardInterrupt):
        power("discrimination", observer=own(), **options)
    power("discrimination", observer=own(second=(0.7, 0, 1)), **options)
    assert calls == [0, 1, 0, 1]


def test_whatever_changes_a_plans_results_changes_its_key():
    def only_at_high_g(noise, g):
        return Weights(0.8, 0.8), Weights(np.where(g > 0.8, 0.5, 1), 0)

    observers = [
        *(own(first=weights) for weights in [(0.7, 0.8, 1), (0.8, 0.7, 1), (0.8, 0.8, 0.5)]),
        *(own(second=weights) for weights in [(0.9, 0, 1), (1, 0.1, 1), (1, 0, 0.5)]),
        own(g=0.2),
        replace(own(), rule=only_at_high_g),
        StaticPrior("own", "Own", {}, lambda measured, sigma_l, span: measured),
        StaticPrior("own", "Own", {}, lambda measured, sigma_l, span: np.minimum(measured, span.high)),
    ]
    changes = [
        {},
        *({"observer": each} for each in observers),
        *({"candidates": [each]} for each in observers),
        {"population": Population(spread={"g": 0.1})},
        {"protocol": load_protocol("discrimination", ["standards_s=[0.5]"])},
        {"settings": load_settings({"observers": {"lapse": 0.02}})},
        {"seed": 2},
    ]
    base = plan()
    assert len({replace(base, **change).key() for change in changes}) == len(changes)


def test_a_plans_key_is_the_same_in_another_process():
    folders = os.pathsep.join(map(str, Path(__file__).parents[:2]))
    script = "from test_planning import plan; print(plan().key())"
    environment = os.environ | {"PYTHONPATH": folders, "PYTHONHASHSEED": "random"}
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment, check=True)
    assert other.stdout.strip() == plan().key()


def test_recovery_gives_a_spread_to_the_observers_that_have_its_parameter():
    options = {"participants": 2, "observers": ["irm2", "kalman"], "replicates": 1, "workers": 1}
    with pytest.raises(UserError, match=r"'gg'.* Allowed: g, q\."):
        recover("discrimination", population=Population(spread={"gg": 0.1}), **options)
    estimates = recover("discrimination", population=Population(spread={"g": 0.1}), **options).tables[
        "recovery_estimates"
    ]
    truth = estimates.set_index("parameter")["true"]
    assert truth["q"] == 0.18
    assert truth["g"] != 0.15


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

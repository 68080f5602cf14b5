"""Time timeprior beside its peers, on a quiet machine.

    python benchmarks/speed.py [ladder] [curves] [observer] [commands] [functions] [scale] [reading]

`ladder` needs R with lme4 and optimx, and TIMEPRIOR_TEST_DATA (see docs/validation.md). `curves` needs psignifit,
`observer` pybads, and `scale` and `reading` psutil.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import glmm
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor

from timeprior import analysis
from timeprior.analysis.observers.comparison import units_of
from timeprior.analysis.planning.study import Plan, run_study, simulate
from timeprior.analysis.psychometric import fit_curve, probability
from timeprior.analysis.settings import load_settings
from timeprior.analysis.tasks import TASKS
from timeprior.analysis.tasks.discrimination.coding import FURTHER, TERMS, predictors
from timeprior.config import load_booth
from timeprior.experiment import load_protocol
from timeprior.experiment.simulated import draw_people
from timeprior.models import OBSERVERS, Population
from timeprior.models.fitting import fit
from timeprior.models.likelihood import likelihood

HERE = Path(__file__).resolve().parent
TIMEPRIOR = str(Path(sys.executable).with_name("timeprior"))
KALMAN, TASK, SIGMA = OBSERVERS["kalman"], "discrimination", 0.2


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def command(*arguments: object, repeats: int = 1) -> float:
    return seconds(lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True), repeats)


def beside(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{what}: {ours:.3g} s; {peer}: {theirs:.3g} s; theirs / ours = {theirs / ours:.3g}", flush=True)


def study(people: int, preset: str = TASK, *overrides: str) -> pd.DataFrame:
    return simulate(load_protocol(preset, overrides), draw_people(people, KALMAN, Population(), [77]), load_booth())


def ladder() -> None:
    path = Path(os.environ["TIMEPRIOR_TEST_DATA"], "dejong2021/trials.csv")
    trials, _ = analysis.exclude(analysis.read_trials(path))
    get_reusable_executor().shutdown()  # an earlier part may have started them
    first = seconds(lambda: analysis.glmm_ladder(trials))
    ours, formulas = seconds(lambda: analysis.glmm_ladder(trials), 3), analysis.glmm_ladder(trials)[0]["formula"]
    coded = TASKS[TASK].code(trials, load_settings())
    table = predictors(coded, coded["y"].to_numpy())[["participant", "longer", *TERMS, *FURTHER]].dropna()
    table = table.rename(columns={"delta:standard": "both"}).astype({"participant": str})
    formulas = formulas.str.replace("delta:standard", "both")
    plain = seconds(lambda: [glmm.fit(table, formula, "binomial", link="probit") for formula in formulas], 3)
    beside("The ladder, with workers running", ours, "plain glmm", plain)
    beside("The ladder, starting its workers", first, "plain glmm", plain)
    whole = command(TIMEPRIOR, "analyze", path)
    plan = Plan(load_protocol(TASK), load_booth(), 46, KALMAN, Population(), load_settings(), effects=True)
    replicate = np.mean([seconds(partial(run_study, plan, n)) for n in range(20)])
    table.to_csv("ladder.csv", index=False)
    printed = subprocess.run(["Rscript", HERE / "ladder.R", "ladder.csv", *formulas], check=True, capture_output=True)
    lme4 = np.loadtxt(printed.stdout.splitlines())[:, 0]
    beside("The ladder, with workers running", ours, "lme4", lme4.sum())
    beside("All of analyze", whole, "lme4's ladder", lme4.sum())
    beside("One replicate of a power study", replicate, "lme4's fit of the best model", lme4[8])


def curves(sets: int = 200) -> None:
    """Both get the same sets. Each is timed on one core, and then psignifit's coverage is taken on all of them."""
    import psignifit

    def theirs(x: np.ndarray, yes: np.ndarray) -> bool:
        table = np.c_[np.unique(x), yes.reshape(7, -1).sum(1), [len(x) // 7] * 7]
        with warnings.catch_warnings(action="ignore"):
            fitted = psignifit.psignifit(table, experiment_type="equal asymptote", sigmoid="norm")
        low, high = np.array(fitted.confidence_intervals["width"]["0.95"]) / (2 * 1.644854)  # from 5% to 95%
        return low < SIGMA < high

    def ours(x: np.ndarray, yes: np.ndarray) -> bool:
        sigma = fit_curve(x, yes).sigma
        return sigma.low < SIGMA < sigma.high

    rng = np.random.default_rng(77)
    for trials in (56, 560):
        x = np.repeat(np.linspace(-0.45, 0.45, 7), trials // 7)
        answers = rng.random((sets, trials)) < probability(x, 0.03, SIGMA)
        own, peer = (np.median([seconds(partial(fit, x, yes)) for yes in answers[:9]]) for fit in (ours, theirs))
        beside(f"A curve from {trials} trials", own, "psignifit", peer)
        own, peer = (sum(Parallel(-1)(delayed(fit)(x, yes) for yes in answers)) for fit in (ours, theirs))
        print(f"  σ is covered in {own} of {sets} by us, and in {peer} by psignifit", flush=True)


def observer() -> None:
    from pybads import BADS

    for people in (1, 4, 9):
        trials = units_of(TASK, TASKS[TASK].code(study(people), load_settings()), load_settings()).trials
        loglik, fitted = likelihood(KALMAN, trials), fit(KALMAN, trials)

        def cost(x: np.ndarray, loglik: Callable = loglik) -> float:
            noise, bias = np.ravel(x)[2:].reshape(2, -1)
            return -loglik({"q": np.exp(x[0]), "lapse": x[1], "noise": np.exp(noise), "bias": bias}).sum()

        # The start, the bounds and the plausible bounds of log q, the lapse rate, log noise and bias.
        rows = [
            [-1.7, -9.2, 4.6, -4, 1],
            [0.02, 0.001, 0.5, 0.005, 0.1],
            [-1.9, -5.3, 1.1, -2.5, -1],
            [0, -0.95, 1.5, -0.1, 0.1],
        ]
        start = time.perf_counter()
        found = BADS(
            cost, *np.repeat(rows, [1, 1, people, people], axis=0).T, options={"display": "off", "random_seed": 1}
        ).optimize()
        theirs = time.perf_counter() - start
        beside(f"Kalman on {people} × 200", seconds(partial(fit, KALMAN, trials), 3), "PyBADS", theirs)
        print(f"  log-likelihood: ours {fitted.loglik:.5f}, theirs {-found['fval']:.5f}")


def commands() -> None:
    pandas = command(sys.executable, "-c", "import pandas", repeats=9)
    beside("--help", command(TIMEPRIOR, "--help", repeats=9), "importing pandas", pandas)
    beside("pilot", command(TIMEPRIOR, "pilot", repeats=3), "importing pandas", pandas)
    for line in (
        "pilot --subjects 1 --out small",
        "pilot --subjects 60 --out large",
        *(f"{name} {size}/data" for name in ("analyze", "status --data") for size in ("small", "large")),
        *(f"void discrimination --participant sim001 --session 1 --note x --data {n}/data" for n in ("small", "large")),
        *(f"power discrimination --participants {people} --replicates 10" for people in (6, 60)),
        *(f"recover discrimination --participants {people} --replicates 4" for people in (6, 60)),
        "replicate cicchini2012",
        "replicate dejong2021",
        "init lab",
    ):
        print(f"{line}: {command(TIMEPRIOR, *line.split()):.3g} s", flush=True)


def functions() -> None:
    """Those that are not a command, as in a notebook whose workers are running."""
    analysis.fit_observers(study(1), TASK)
    for people in (3, 60):
        trials, held = study(people), study(people, "reproduction-visual")
        trials.to_csv("trials.csv", index=False)
        for work, *given in (
            (load_protocol, TASK),
            (analysis.read_trials, "trials.csv"),
            (analysis.prepare, trials),
            (analysis.exclude, trials),
            (analysis.psychometric_fits, trials, TASK),
            (analysis.participant_probits, trials),
            (analysis.glmm_ladder, trials),
            (analysis.fit_observers, trials, TASK),
            (analysis.reproduction_estimates, held),
        ):
            print(f"{work.__name__}, {people} participants: {seconds(partial(work, *given), 3):.3g} s", flush=True)


def watched(*arguments: object) -> str:
    """The time, and the peak memory of a command and its workers together."""
    import psutil

    start, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.2)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:.3g} s, {peak / 1e9:.2f} GB"


def scale() -> None:
    for people, trials in ((46, 200), (460, 200), (46, 2000)):
        table = study(people, TASK, f"trials={trials}").drop(columns="staircase_delta")
        table.to_csv("trials.csv", index=False)
        print(f"analyze, {people} × {trials}: {watched(TIMEPRIOR, 'analyze', 'trials.csv')}", flush=True)


def reading() -> None:
    table = study(46, TASK, "trials=2000")[["participant", "task", "trial", "first_s", "second_s", "response"]]
    pd.concat(table.assign(session=session) for session in range(55)).to_csv("trials.csv", index=False)
    script = "from timeprior.analysis import read_trials; read_trials('trials.csv')"
    print(f"read_trials, {55 * len(table):,} rows: {watched(sys.executable, '-c', script)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' advice
    parts = {part.__name__: part for part in (ladder, curves, observer, commands, functions, scale, reading)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()

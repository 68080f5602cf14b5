"""Are the report's means right on designs unlike the presets? `python benchmarks/designs.py [task …]`

One small study is off by chance, so each design is run many times. A mean passes if, over the studies that state it,
it is on average within 5% of its truth (0.02 where that is 0). A study that says "not determined" states none.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import plain_people
from plain_people import Person

from timeprior.analysis import exclude, prepare
from timeprior.analysis.pipeline import code_tasks
from timeprior.analysis.settings import load_settings
from timeprior.analysis.task import Context
from timeprior.analysis.tasks import TASKS
from timeprior.analysis.tasks.discrimination.performance import accuracy_section
from timeprior.analysis.tasks.discrimination.standards import standards_sections

SIZES = {6: 2, 20: 1, 60: 2}  # people, and their conditions
SAMPLES = {f"{n} repeats": {"repeats": n} for n in (1, 2, 5, 20)} | {"continuous": {"repeats": 8, "continuous": True}}
# For each task: its designs, and how people behave in the first and the second condition.
GRID = {
    "reproduction": (SAMPLES, Person(0.12, 0.08, 0.35, 0.2), Person(0.1, scalar=False)),
    "categorization": (SAMPLES, Person(0.2, -0.08, previous=0.2), Person(0.12)),
    "bisection": (SAMPLES, Person(0.2, 0.06, previous=0.2), Person(0.12)),
    "discrimination": (SAMPLES, Person(0.22, -0.1, 0.2, -0.1), Person(0.15)),
    "staircase": ({f"{n} trials": {"trials": n} for n in (40, 80, 200)}, Person(0.25), Person(0.15)),
}


def reported_means(trials: pd.DataFrame) -> pd.DataFrame:
    """The page's tables of means, without the mixed models and observers, which would take most of the time."""
    settings = load_settings()
    ((task, coded),) = code_tasks(exclude(prepare(trials), settings)[0], settings).items()
    context = Context(task, coded, coded, {task: coded}, settings)
    if task == "discrimination":
        sections = [accuracy_section(context), *standards_sections(context)]
    else:
        sections = TASKS[task].sections(context)
    return pd.concat(table.frame for section in sections for table in section.tables if table.name == "group_means")


def run(job: tuple[str, str, int, list[int]], lapse: float) -> pd.DataFrame:
    task, design, people, seed = job
    designs, *persons = GRID[task]
    conditions = {
        name: replace(person, lapse=lapse) for name, person in zip("ab"[: SIZES[people]], persons, strict=False)
    }
    trials, truth = plain_people.study(getattr(plain_people, task), people, conditions, seed, **designs[design])
    truth = truth.reset_index().melt("condition", var_name="measure", value_name="truth")
    means = reported_means(trials).astype({"condition": str}).merge(truth)
    stated = means["mean"].where(means["doubt"] == "")
    covered = ((means["ci_low"] <= means["truth"]) & (means["truth"] <= means["ci_high"])).where(stated.notna())
    found = {"task": task, "design": design, "people": people, "error": stated - means["truth"]}
    return means[["condition", "measure", "truth"]].assign(**found, covered=covered.astype(float))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(GRID), help=", ".join(GRID))
    parser.add_argument("--people", type=int, default=1200, help="in all the studies of one design")
    parser.add_argument("--lapse", type=float, default=0.02, help="the true rate; the analysis assumes 0.02")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for task in options.tasks:
        jobs = [
            (task, design, people, [number, people, replicate])
            for (number, design), people in product(enumerate(GRID[task][0]), SIZES)
            for replicate in range(options.people // people)
        ]
        with ProcessPoolExecutor(options.workers) as pool:
            results = pd.concat(pool.map(partial(run, lapse=options.lapse), jobs, chunksize=10))
        table = results.groupby(["measure", "design", "people", "condition"]).agg(
            truth=("truth", "mean"),
            stated=("error", lambda errors: errors.notna().mean()),
            error=("error", "mean"),
            se=("error", "sem"),
            covered=("covered", "mean"),
        )
        table["allowed"] = np.where(table["truth"] == 0, 0.02, 0.05 * table["truth"].abs())
        beyond = table["error"].abs() - table["allowed"]
        table["verdict"] = np.select(
            [table["stated"] == 0, beyond <= 0, ~(beyond > 2 * table["se"])],
            ["not determined", "within", "beyond, within 2 SE"],
            "BEYOND",
        )
        print(
            f"\n{task}\n{table.round(4).reset_index().to_string(index=False)}\n{table['verdict'].value_counts().to_string()}",
            flush=True,
        )


if __name__ == "__main__":
    main()

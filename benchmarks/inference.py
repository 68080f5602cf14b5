"""Do the analyses tell the truth? Simulated studies of 46 participants × 200 trials, with known answers.

    python benchmarks/inference.py [confusion] [coverage] [designs] [null] [link] [bisection]

All of it takes about half an hour on two cores, and it picks up after an interruption.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from timeprior.analysis import psychometric_fits
from timeprior.analysis.planning.study import Plan, run_plans, simulate
from timeprior.analysis.settings import load_settings
from timeprior.config import load_booth, reporting
from timeprior.experiment import load_protocol
from timeprior.experiment.simulated import draw_people
from timeprior.models import OBSERVERS, Model, Population

JOURNAL = Path("build/inference")
THREE = [OBSERVERS[name] for name in ("kalman", "irm1", "irm2")]
BASE = Plan(load_protocol("discrimination"), load_booth(), 46, THREE[0], Population(), load_settings())


def studies(count: int, **changes: object) -> list[dict]:
    return run_plans([replace(BASE, **changes)], count, JOURNAL, None, None)


def confusion() -> None:
    for model in THREE:
        results = studies(100, observer=model, candidates=THREE, link=False)
        best = [result["best"] == model.name for result in results]
        clear = sum(hit and result["decided"] for hit, result in zip(best, results, strict=True))
        print(f"{model.label}: the lowest BIC in {sum(best)} of 100, and a clear win in {clear}")


def recovered(title: str, count: int, model: Model, **changes: object) -> None:
    """Coverage is among the estimates that are not at a bound."""
    ((name, truth),) = model.values.items()
    results = studies(count, observer=model, candidates=[model], link=False, **changes)
    estimate, low, high = np.array([row[3:] for each in results for row in each["recovered"] if row[0] == name]).T
    covered = ((low < truth) & (truth < high))[np.isfinite(low)].mean()
    print(f"{title}, {model.label}: median bias {np.median(estimate) / truth - 1:+.1%}, coverage {covered:.1%}")


def coverage() -> None:
    for model in THREE:
        recovered("Discrimination", 500, model)


def designs() -> None:
    for preset, people, *overrides in (
        ("discrimination", 200, "trials=64"),
        ("discrimination", 24, "standards_s=[0.5]"),
        ("categorization", 24),
        ("bisection-visual", 24),
        ("reproduction-visual", 12),
    ):
        for model in (OBSERVERS["irm2"], OBSERVERS["kalman"]):
            protocol = load_protocol(preset, overrides)
            recovered(f"{preset} {overrides}, {people} people", 100, model, protocol=protocol, participants=people)


def null() -> None:
    p = pd.DataFrame(result["p"] for result in studies(1000, observer=OBSERVERS["no-prior"], effects=True))
    for name in p:
        print(f"No prior, {name}: found in {(p[name] < 0.05).sum()} of {p[name].count()}")


def link() -> None:
    irm2 = OBSERVERS["irm2"]
    for title, count, changes in (
        ("g unrelated to noise", 500, {"observer": irm2, "population": Population(spread={"g": 0.1})}),
        ("Kalman", 50, {}),
    ):
        links = [result["link"] for result in studies(count, candidates=[irm2], **changes) if result["link"]]
        print(f"{title}: a link is claimed in {sum(low > 0 or high < 0 for _, low, high, *_ in links)} of {len(links)}")


def bisection() -> None:
    for weber in (0.06, 0.11, 0.15):
        people = draw_people(1000, OBSERVERS["no-prior"], Population(weber, 0), [2])
        fits = psychometric_fits(simulate(load_protocol("bisection-visual"), people, load_booth()), "bisection")
        error = fits["weber_fraction"] / weber - 1
        covered = (fits["weber_fraction_low"] < weber) & (weber < fits["weber_fraction_high"])
        print(
            f"Weber fraction {weber}: median bias {error.median():+.1%}, median error {error.abs().median():.1%}, "
            f"coverage {covered.mean():.1%}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (confusion, coverage, designs, null, link, bisection)}
    with reporting():
        for name in sys.argv[1:] or parts:
            parts[name]()

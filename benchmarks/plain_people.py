"""Simulated people who follow none of timeprior's observers, and whose true values are known by formula.

They have no reference and no prior. Each effect is a term in a straight line, as an analysis would describe it.
Nothing here imports timeprior.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

Truth = dict[str, float]
Block = tuple[dict[str, np.ndarray], Truth]
LIMEN = ndtri(0.75)


@dataclass(frozen=True)
class Person:
    noise: float = 0.15  # a Weber fraction, or the CV of reproductions
    shift: float = 0.0  # of the PSE or the reproductions, as a share of the middle duration
    pull: float = 0.0  # towards the middle duration
    previous: float = 0.0  # the weight of the duration on the trial before
    lapse: float = 0.02
    scalar: bool = True  # whether the scatter of reproductions grows with the sample, or is the same for all


Task = Callable[[Person, np.random.Generator], Block]


def draw(values: Sequence[float], repeats: int, rng: np.random.Generator, continuous: bool = False) -> np.ndarray:
    """Each value so many times in a shuffled list, or as many trials from anywhere between the ends."""
    if continuous:
        return rng.uniform(min(values), max(values), len(values) * repeats).round(4)
    return rng.permutation(np.repeat(values, repeats))


def _before(values: np.ndarray) -> np.ndarray:
    return np.r_[0, values[:-1]]


def _yes(evidence: np.ndarray, person: Person, rng: np.random.Generator) -> np.ndarray:
    return rng.random(len(evidence)) < person.lapse / 2 + (1 - person.lapse) * ndtr(evidence / person.noise)


def reproduction(
    person: Person,
    rng: np.random.Generator,
    samples_s: Sequence[float] = (0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8),
    repeats: int = 10,
    continuous: bool = False,
) -> Block:
    sample = draw(samples_s, repeats, rng, continuous)
    middle = sample.mean()
    mean = (
        middle * (1 + person.shift) + (1 - person.pull) * (sample - middle) + person.previous * _before(sample - middle)
    )
    sd = person.noise * (mean if person.scalar else np.full(len(sample), middle))
    cv = np.sqrt((sd**2).mean() + person.previous**2 * sample.var()) / middle
    # In a short shuffled list, a long sample tends to follow a short one, which adds to the pull.
    index = person.pull + person.previous / len(sample) * (not continuous)
    nbias = index * sample.std() / middle
    truth = {
        "constant_error_s": person.shift * middle,
        "regression_index": index,
        "previous_trial": person.previous,
    }
    truth |= {"cv": cv, "nbias": nbias, "nrmse": np.hypot(cv, nbias)}
    return {"task": "reproduction", "sample_s": sample, "reproduced_s": rng.normal(mean, np.abs(sd))}, truth


def categorization(
    person: Person,
    rng: np.random.Generator,
    samples_s: Sequence[float] = (0.55, 0.7, 0.85, 1.0, 1.15, 1.3, 1.45),
    repeats: int = 10,
    continuous: bool = False,
) -> Block:
    sample, middle = draw(samples_s, repeats, rng, continuous), np.mean(samples_s)
    point, earlier = middle * (1 + person.shift), person.previous * _before(sample - middle)
    long = _yes((sample + earlier) / point - 1, person, rng)
    weber = np.hypot(person.noise, earlier.std() / point)  # a curve counts the trial before as noise
    truth = {"pse_s": point, "weber_ratio": LIMEN * weber, "previous_stimulus": person.previous}
    return {"task": "categorization", "sample_s": sample, "response": np.where(long, "long", "short")}, truth


def bisection(
    person: Person,
    rng: np.random.Generator,
    firsts_s: Sequence[float] = (0.42, 0.53, 0.64, 0.75, 0.86, 0.97, 1.08),
    repeats: int = 10,
    continuous: bool = False,
) -> Block:
    first, half = draw(firsts_s, repeats, rng, continuous), np.mean(firsts_s)
    earlier = person.previous * _before(first / half - 1)
    late = _yes(first / half - 1 - person.shift + earlier, person, rng)
    truth = {"pse_s": half * (1 + person.shift), "weber_fraction": np.hypot(person.noise, earlier.std())}
    trials = {"task": "bisection", "first_s": first, "second_s": 2 * half - first}
    return trials | {"response": np.where(late, "shorter", "longer")}, truth | {"previous_stimulus": person.previous}


def discrimination(
    person: Person,
    rng: np.random.Generator,
    standards_s: Sequence[float] = (0.4, 0.8, 1.6),
    log_ratios: Sequence[float] = (-0.45, -0.3, -0.15, -0.05, 0.05, 0.15, 0.3, 0.45),
    repeats: int = 10,
    continuous: bool = False,
) -> Block:
    """The standard comes first, and is pulled towards the middle one."""
    ratio = np.concatenate([draw(log_ratios, repeats, rng, continuous) for _ in standards_s])
    order = rng.permutation(len(ratio))
    ratio, standard = ratio[order], np.repeat(standards_s, len(ratio) // len(standards_s))[order]
    place = np.log(standard) - np.log(standards_s).mean()
    earlier = person.previous * _before(place)
    longer = _yes(ratio - np.log1p(person.shift) + person.pull * place + earlier, person, rng)
    truth = {"weber_fraction": np.hypot(person.noise, earlier.std()), "pse_ratio": 1 + person.shift}
    truth |= {"pse_s": (1 + person.shift) * np.exp(np.log(standards_s).mean())}
    truth |= {"central_tendency": person.pull, "previous_standard": person.previous}
    trials = {"task": "discrimination", "first_s": standard, "second_s": standard * np.exp(ratio)}
    return trials | {"response": np.where(longer, "longer", "shorter")}, truth


def staircase(
    person: Person, rng: np.random.Generator, trials: int = 120, start: float = 0.5, step: float = 0.03
) -> Block:
    """Three down and one up, at a standard of 0.6 s. The true threshold is the Δd that gives 79.4% correct."""
    deltas, right, delta, run = [], [], start, 0
    for _ in range(trials):
        deltas.append(delta)
        right.append(_yes(np.log1p([delta]), person, rng)[0])
        run = run + 1 if right[-1] else 0
        if run in (0, 3):
            delta, run = round(max(delta - step if run else delta + step, step), 6), 0
    sign = rng.choice([-1, 1], trials)
    threshold = np.expm1(person.noise * ndtri((0.5 ** (1 / 3) - person.lapse / 2) / (1 - person.lapse)))
    table = {"task": "discrimination", "first_s": 0.6, "second_s": 0.6 * (1 + np.array(deltas)) ** sign}
    table |= {"staircase_delta": np.array(deltas), "response": np.where((sign > 0) == right, "longer", "shorter")}
    return table, {"threshold": threshold, "weber_fraction": person.noise, "pse_s": 0.6}


def study(
    task: Task,
    people: int,
    conditions: Person | Mapping[str, Person],
    seed: int = 1,
    spread: float = 0.2,
    **design: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials, and the true means in each condition.

    Everyone does the conditions as blocks of one session, with a break between. People differ in noise, by `spread`
    on a log scale.
    """
    rng, task = np.random.default_rng(seed), partial(task, **design)
    conditions = {"": conditions} if isinstance(conditions, Person) else conditions
    sessions, truths = [], []
    for number in range(people):
        own, blocks = np.exp(rng.normal(0, spread)), []
        for name in rng.permutation(list(conditions)).tolist():
            trials, truth = task(replace(conditions[name], noise=conditions[name].noise * own), rng)
            blocks.append(
                pd.DataFrame(trials | {"participant": f"p{number + 1}", "condition": name, "segment": len(blocks) + 1})
            )
            truths.append(truth | {"condition": name})
        session = pd.concat(blocks, ignore_index=True)
        sessions.append(session.assign(trial=session.index + 1, source="simulated"))
    return pd.concat(sessions, ignore_index=True), pd.DataFrame(truths).groupby("condition").mean()

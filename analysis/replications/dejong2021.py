"""The simulations of de Jong, Akyürek & van Rijn (2021)."""

from itertools import product

import numpy as np
import pandas as pd

from ...experiment.simulated import draw_people
from ...models import Population
from ...models.observers import IRM1, IRM2, KALMAN, kalman_gain
from ...models.simulation import respond
from ..design import cell_numbers
from ..inference import fisher_interval
from ..mixed import Formula
from ..reading import prepare
from ..report.page import Report
from ..report.section import Chapter, Section, Table
from ..report.wording import interval
from ..settings import load_settings
from ..tasks import TASKS
from ..tasks.discrimination.coding import strata
from ..tasks.discrimination.context_effects import evidence
from ..tasks.discrimination.figure import column, context_figure
from ..tasks.discrimination.individuals import regress
from ..tasks.discrimination.ladder import climb

_STANDARDS_S, _DELTAS, _REPEATS = (0.3, 0.6, 1.2, 2.4), np.linspace(0.04, 0.6, 15), 7
# The paper's ρ with its interval, and whether the model has an effect of the previous comparison.
_PUBLISHED = {
    "irm1": ((0.06, -0.08, 0.20), False),
    "irm2": ((-0.05, -0.19, 0.08), True),
    "kalman": ((-0.89, -0.92, -0.86), True),
}
# Holding the previous error constant would give IRM1 a small false effect of the previous comparison.
_WITHOUT = Formula(("delta", "standard", "delta:standard", "standard_lag1"), ("1", "delta"))
_WITH = Formula((*_WITHOUT.fixed, "delta_lag1"), _WITHOUT.random)
_METHOD = (
    "Each of {subjects} subjects did 840 trials under each model: 4 standards × 2 directions × 15 values of Δd from "
    "0.04 to 0.6 × 7. From the paper: g = 0.15, and a mean σ of 0.2. Ours, where it is silent: σ's SD of 0.05 and "
    "floor of 0.05, the values of Δd, and a reference that starts at the standards' geometric mean. We use q = 0.18 "
    "with σ² as the variance, which gives the gain that the paper's q = 0.9 gives with σ in its place. The mixed "
    "models have a random intercept and slope of Δd, since these subjects differ in noise alone, and no term for "
    "feedback, which they never get."
)


def dejong2021(seed: int, subjects: int = 200) -> Report:
    people = draw_people(subjects, KALMAN, Population(), [seed])
    rng, task = np.random.default_rng(seed), TASKS["discrimination"]
    design = np.array([(s, s * (1 + d) ** sign) for s, d, sign in product(_STANDARDS_S, _DELTAS, (-1, 1))] * _REPEATS)
    first, second = np.concatenate([rng.permutation(design) for _ in people]).T
    table = {
        "participant": np.repeat([person.participant for person in people], len(design)),
        "trial": np.tile(np.arange(len(design)) + 1, subjects),
    }
    # The design alone is needed here; each model's responses take this placeholder's place.
    trials = prepare(
        pd.DataFrame(table).assign(task="discrimination", first_s=first, second_s=second, response="longer")
    )
    trials = task.code(trials, load_settings())
    durations = task.for_observers(trials, cell_numbers(trials, ["participant"]))
    noise = {"noise": np.array([person.traits.noise for person in people])}
    responses = {model.name: (model, respond(model, noise, durations, rng)[0]) for model in (IRM1, IRM2, KALMAN)}

    (stratum,) = strata(trials)
    ladders = list(climb(trials, [(y, stratum) for _, y in responses.values()], {_WITHOUT: None, _WITH: _WITHOUT}))
    rows = [{"quantity": "Kalman gain at σ = 0.2", "paper": 0.85, "ours": kalman_gain(0.2, KALMAN.values["q"])}]
    findings, panels = [], []
    for (model, y), ladder in zip(responses.values(), ladders, strict=True):
        (individuals,), (published, carries) = regress(trials, y[None]), _PUBLISHED[model.name]
        rho, top = individuals.rho[0], list(ladder.fits.values())[-1]
        ours = rho, *fisher_interval(rho, subjects)
        beta, bf01 = top.coefficients["estimate"], ladder.bf01(top.formula)
        rows += [
            {"quantity": f"{model.label}: {name}", "paper": paper, "ours": value}
            for name, paper, value in (
                *zip(("rho", "rho, lower limit", "rho, upper limit"), published, ours, strict=True),
                ("standard", np.nan, beta["standard"]),
                ("standard_lag1", np.nan, beta["standard_lag1"]),
                ("delta_lag1", np.nan, beta["delta_lag1"]),
                ("effect of the previous comparison (1 = yes)", float(carries), float(bf01 < 1)),
            )
        ]
        findings.append(
            f"{model.label}: ρ = {interval(*ours, digits=2)}, where the paper has {interval(*published, digits=2)}. "
            f"{evidence(ladder, 'delta_lag1')} The paper has {'such an effect' if carries else 'no such effect'}."
        )
        panels.append(column(model.label, trials, y, ladder, individuals))
    fitted = pd.concat(ladder.table().assign(source=name) for name, ladder in zip(responses, ladders, strict=True))
    unsettled = [
        f"{row['source']}, model {row['model']}: {row['status']}"
        for row in fitted.to_dict("records")
        if row["status"] != "ok"
    ]
    section = Section(
        "The three observers",
        findings,
        warnings=[f"Mixed models that are singular or did not converge: {'; '.join(unsettled)}."] if unsettled else [],
        figures=[context_figure("context_effects", "", [panel for panel in panels if panel])],
        tables=[
            Table(
                "replication",
                "The paper's numbers beside ours",
                pd.DataFrame(rows),
                {"quantity": "Quantity", "paper": "Paper", "ours": "Ours"},
                "The paper prints no coefficients for its models.",
            ),
            Table("glmm_ladder_observers", "The mixed models", fitted),
        ],
        methods=[_METHOD.format(subjects=subjects)],
    )
    return Report(
        "Replication of de Jong, Akyürek & van Rijn (2021)",
        [Chapter("Simulations", [section])],
        "simulated",
        {"seed": seed},
    )

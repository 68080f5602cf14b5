"""One simulated study: the real procedure on simulated people, then the real analysis."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from ...config import Booth, Protocol, UserError
from ...experiment.protocols import require_fit
from ...experiment.record import software
from ...experiment.simulated import Person, draw_people, placed, simulate_sessions
from ...models import Model, Population
from ...models.data import Reproductions
from ...models.fingerprint import fingerprint
from ...models.fitting import Fit, fit
from ...models.population import Resampled
from ..observers.comparison import Comparison, Units, link_of, units_of
from ..reading import prepare
from ..report import manifest
from ..report.page import Report
from ..screening import screen
from ..settings import AnalysisSettings
from ..tasks import TASKS
from .runner import JOURNAL, Result, run_all

MAX_REPLICATES = 100_000


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    booth: Booth
    participants: int
    observer: Model
    population: Population | Resampled
    settings: AnalysisSettings
    candidates: Sequence[Model] = ()
    effects: bool = False
    link: bool = True
    seed: int = 1

    def key(self) -> str:
        """Models count by what they do, since a script's function can change and keep its name."""
        models = [fingerprint(model) for model in (self.observer, *self.candidates)]
        versions = software("scipy", "pandas", "numba", "glmm")
        return str(joblib.hash(repr((replace(self, observer=None, candidates=()), models, versions))))


def simulate(protocol: Protocol, people: Sequence[Person], booth: Booth) -> pd.DataFrame:
    """The people's trials, as reading their files would give them."""
    sessions = (
        session for place, person in placed(people) for session in simulate_sessions(protocol, person, place, booth)
    )
    return prepare(pd.DataFrame([row for session in sessions for row in session.rows]))


def run_study(plan: Plan, replicate: int) -> Result:
    """A p value is NaN, and `best` is empty, where a fit failed."""
    task, seed = plan.protocol.task, [plan.seed, plan.participants, plan.protocol.trials, replicate]
    people = draw_people(plan.participants, plan.observer, plan.population, seed)
    result: Result = {"observer": plan.observer.name, "participants": plan.participants, "trials": plan.protocol.trials}
    result |= {"replicate": replicate, "kept": 0, "p": {}, "best": "", "decided": False, "link": None, "recovered": []}
    try:
        coded = TASKS[task].code(simulate(plan.protocol, people, plan.booth), plan.settings)
        trials, _ = screen(task, coded, {}, plan.settings)
    except UserError:  # such as responses far below chance
        return result
    result["kept"] = trials["participant"].nunique()
    if plan.effects and len(trials):
        result["p"] = TASKS[task].effects(trials)
    if plan.candidates and len(trials):
        units = units_of(task, trials, plan.settings)
        fits = [fit(model, units.trials, plan.settings.observers.lapse) for model in plan.candidates]
        if all(each.converged for each in fits):
            comparison = Comparison(task, units.keys, fits)
            result |= {"best": comparison.ranked[0].model.name, "decided": comparison.winner is not None}
        for each in (each for each in fits if each.converged):
            if plan.link:
                result["link"] = link_of(task, units, each) or result["link"]
            if each.model.name == plan.observer.name:
                result["recovered"] = _beside_truth(each, units, people)
    return result


def _beside_truth(fitted: Fit, units: Units, people: Sequence[Person]) -> list[list]:
    """(parameter, shared, truth, estimate, low, high). The truth of a shared parameter is the people's mean."""
    named = {person.participant: person for person in people}
    truths = pd.DataFrame(
        asdict(named[unit["participant"]].traits.sensing(unit.get("modality", "")))
        | named[unit["participant"]].observer.values
        for unit in units.keys.to_dict("records")
    )
    if "motor" not in fitted.estimates and isinstance(units.trials, Reproductions):  # its one noise stands for both
        truths["noise"] = np.hypot(truths["noise"], truths["motor"])
    return [
        [name, shared, *np.round(row, 6).tolist()]
        for name, (value, low, high, _, shared) in fitted.estimates.items()
        for row in zip([truths[name].mean()] if shared else truths[name], value, low, high, strict=True)
    ]


def run_plans(
    plans: Iterable[Plan], replicates: int, out: Path, workers: int | None, scheduler: str | None
) -> list[Result]:
    if not 1 <= replicates <= MAX_REPLICATES:
        raise UserError(f"The number of replicates cannot be {replicates}: it should be 1 to {MAX_REPLICATES:,}.")
    manifest.require_free(out)
    keyed = {plan.key(): plan for plan in plans}
    for plan in keyed.values():
        require_fit(plan.protocol, plan.booth)
        draw_people(plan.participants, plan.observer, plan.population, [plan.seed])
    jobs = {f"{key} {n}": partial(run_study, plan, n) for n in range(replicates) for key, plan in keyed.items()}
    return run_all(jobs, out, workers, scheduler)


def finish(report: Report, out: Path) -> Report:
    report.save(out)
    (out / JOURNAL).unlink()
    return report

"""The chance of finding each effect, and the true model, for a grid of participants and trials."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from ...config import Booth, Protocol, UserError
from ...experiment.protocols import load_protocol
from ...models import Model, Population, Traits, find_observer
from ...models.fitting import fit
from ...models.population import Resampled
from ..observers.comparison import candidates, units_of, why_not_fitted
from ..piloting import set_up
from ..pipeline import code_tasks
from ..reading.mapping import Columns
from ..report.page import Report
from ..report.section import Chapter
from ..report.wording import count, listing
from ..screening import screen
from ..settings import AnalysisSettings, Config
from ..steps import read_trials
from .power_section import ALPHA, power_section
from .runner import finish
from .study import Plan, run_plans


def power(
    protocol: str | Path | Protocol,
    out: str | Path = "power",
    *,
    participants: Sequence[int] = (12, 24, 48),
    trials: Sequence[int] = (),
    observer: str | Model = "kalman",
    population: Population | None = None,
    like: Iterable[str | Path] = (),
    columns: Columns = None,
    replicates: int = 100,
    models: bool = True,
    seed: int = 1,
    overrides: Iterable[str] = (),
    booth: str | Path | Booth | None = None,
    config: Config = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Simulate and analyse `replicates` studies of each size. `trials` replace the protocol's own number.

    With `like`, the observer is first fitted to those data, and simulated people are drawn from the fitted ones.
    Without `models`, observers are not compared, which is much quicker.
    """
    (design,), room, settings = set_up([protocol], overrides, booth, config)
    if trials and (own := [name for name, changes in design.conditions.items() if "trials" in changes]):
        raise UserError(f"--trials would not reach [conditions.{own[0]}], which sets trials of its own. Remove those.")
    model = find_observer(observer)
    like = [like] if isinstance(like, str | Path) else list(like)
    people = _fitted(like, columns, design, model, settings) if like else population or Population()
    rivals = candidates(design.task, settings, [model]) if models else []
    designs = [load_protocol(design, [f"trials={number}"]) for number in sorted(set(trials or [design.trials]))]
    plans = [
        Plan(each, room, number, model, people, settings, rivals, effects=True, seed=seed)
        for each in designs
        for number in sorted(set(participants))
    ]
    results = run_plans(plans, replicates, Path(out), workers, scheduler)
    values = "".join(f", {name} = {value:g}" for name, value in model.values.items())
    who = (
        f"{model.label}, as fitted to {count(len(people.fitted), 'participant')}"
        if isinstance(people, Resampled)
        else f"{model.label}{values}"
    )
    method = (
        f"For each size, {replicates} studies of {design.name} were simulated with its own procedure and the observer "
        f"{who}, then screened and analysed. An effect counts as found at p < {ALPHA}, two-sided."
    )
    if rivals:
        method += (
            f" The models compared were {listing([each.label for each in rivals])}."
            + " The gain link counts as found where β's interval excludes 0." * any(each["link"] for each in results)
        )
    chapter = Chapter("Power", [power_section(results, bool(rivals), method)])
    return finish(Report(f"Power of {design.name}", [chapter], "simulated", settings.model_dump()), Path(out))


def _fitted(
    paths: Sequence[str | Path], columns: Columns, design: Protocol, model: Model, settings: AnalysisSettings
) -> Resampled:
    reading, modality = read_trials(paths, columns), design.stimulus.modality
    coded = code_tasks(reading.trials[reading.trials["modality"].isin([modality, ""])], settings).get(design.task)
    kept = None if coded is None else screen(design.task, coded, reading.records, settings)[0]
    if kept is None or not len(kept):
        raise UserError(f"The data given with --like have no {modality} {design.task} trials to fit.")
    if obstacle := why_not_fitted(design.task, kept, [model]):
        raise UserError(f"{model.label} cannot be fitted to the data given with --like, since {obstacle}.")
    units = units_of(design.task, kept, settings)
    fitted = fit(model, units.trials, settings.observers.lapse)
    if not fitted.converged:
        raise UserError(f"The fit of {model.label} to the data given with --like did not converge.")
    values = pd.DataFrame(fitted.values, index=units.keys.index)
    values["noise"] /= Traits(1.0).sensing(modality).noise  # traits are stated for vision
    return Resampled([{str(name): value for name, value in row.items()} for row in values.to_dict("records")])

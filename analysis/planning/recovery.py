"""Would a design give back the true parameters, and the true model?"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...config import Booth, Protocol, UserError
from ...models import Model, Population, find_observer
from ..observers.comparison import candidates
from ..piloting import set_up
from ..report.page import Report
from ..report.section import Chapter
from ..report.wording import listing
from ..settings import Config
from .recovery_sections import confusion_section, parameters_section
from .runner import finish
from .study import Plan, run_plans


def recover(
    protocol: str | Path | Protocol,
    out: str | Path = "recovery",
    *,
    participants: int = 24,
    observers: Sequence[str | Model] = (),
    population: Population | None = None,
    replicates: int = 20,
    seed: int = 1,
    overrides: Iterable[str] = (),
    booth: str | Path | Booth | None = None,
    config: Config = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Simulate studies from each observer, and fit them all to each. By default they are the settings' models."""
    (design,), room, settings = set_up([protocol], overrides, booth, config)
    models = [find_observer(each) for each in observers] or candidates(design.task, settings)
    if not models or len({model.name for model in models}) < len(models):
        raise UserError("Name at least one observer, and each only once.")
    populations = (population or Population()).split(models)
    plans = [
        Plan(design, room, participants, model, people, settings, models, link=False, seed=seed)
        for model, people in zip(models, populations, strict=True)
    ]
    results = run_plans(plans, replicates, Path(out), workers, scheduler)
    labels = {model.name: model.label for model in models}
    method = (
        f"From each of {listing(list(labels.values()))}, {replicates} studies of {design.name} with {participants} "
        "participants were simulated with its own procedure and screened. Every observer was fitted to each."
    )
    chapter = Chapter("Recovery", [confusion_section(results, labels, method), parameters_section(results, labels)])
    return finish(Report(f"Recovery in {design.name}", [chapter], "simulated", settings.model_dump()), Path(out))

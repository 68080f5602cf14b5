"""Try a design on simulated subjects."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..config import Booth, Protocol, UserError
from ..experiment.dataset import describe
from ..experiment.protocols import PRESETS, require_fit
from ..experiment.record import file_key
from ..experiment.roster import saved_sessions
from ..experiment.simulated import Person, draw_people, simulate_sessions
from ..experiment.study import Study
from ..experiment.trial_file import as_csv
from ..models import OBSERVERS, Model, Population, find_observer
from . import workers
from .pipeline import analyze
from .report import manifest
from .report.page import Report
from .report.wording import count
from .settings import AnalysisSettings, Config, load_settings

log = logging.getLogger(__name__)
Design = str | Path | Protocol


def set_up(
    protocols: Sequence[Design], overrides: Iterable[str], booth: str | Path | Booth | None, config: Config
) -> tuple[list[Protocol], Booth, AnalysisSettings]:
    """What a simulation runs on. Whatever is not given comes from the first protocol's study."""
    study, overrides = Study.of(protocols[0]), list(overrides)
    designs = [study.protocol(each, overrides) for each in protocols]
    return designs, study.booth(booth), load_settings(config or study.file("analysis.toml"))


def pilot(
    protocols: Design | Iterable[Design] = (),
    out: str | Path = "pilot",
    *,
    subjects: int = 12,
    observer: str | Model = "kalman",
    population: Population | None = None,
    seed: int = 1,
    overrides: Iterable[str] = (),
    booth: str | Path | Booth | None = None,
    config: Config = None,
) -> Report:
    """Simulate every session into `out`/data and analyse them into `out`. With no protocols: all the presets."""
    given = [protocols] if isinstance(protocols, Design) else list(protocols) or list(PRESETS)
    designs, room, settings = set_up(given, overrides, booth, config)
    model = find_observer(observer)
    people = draw_people(subjects, model, population or Population(), [seed])
    save_study(designs, people, room, Path(out))
    # A user's own rule is fitted even under a built-in's name. Other values for a built-in are only simulated.
    built_in = model.name in OBSERVERS and getattr(model, "rule", None) is getattr(OBSERVERS[model.name], "rule", None)
    own = [] if built_in else [model]
    # Named exclusions are about real participants.
    report = analyze(Path(out) / "data", config=settings.model_copy(update={"exclude": []}), observers=own)
    report = replace(report, title="Pilot on simulated subjects")
    report.save(out)
    return report


def save_study(protocols: Sequence[Protocol], people: Sequence[Person], booth: Booth, out: Path) -> None:
    """Replace an earlier simulation in `out`/data, and nothing else."""
    names = [file_key(protocol.name) for protocol in protocols]
    if len(set(names)) < len(names):
        raise UserError("Two of the protocols have the same name. Give each a name of its own.")
    for protocol in protocols:
        require_fit(protocol, booth)
    manifest.require_free(out)
    folder = out.resolve() / "data"  # workers may have started in another working folder
    earlier = [path for path, record in saved_sessions(folder) if record.source == "simulated"]
    earlier += [path.with_suffix(".json") for path in earlier]
    others = {path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".")} - set(earlier)
    if others := sorted(path for path in others if path.suffix.lower() != ".md"):
        raise UserError(
            f"{folder} holds files that are not from a pilot, such as {others[0].name}. Choose another --out."
        )
    for path in earlier:
        path.unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    log.info(f"Simulating {count(len(people), 'subject')} in {', '.join(protocol.name for protocol in protocols)}")
    jobs = [
        partial(_save_sessions, protocol, person, place, booth, folder)
        for protocol in protocols
        for place, person in enumerate(people)
    ]
    workers.start(jobs, "Simulating")()
    describe(out, simulated=True)


def _save_sessions(protocol: Protocol, person: Person, place: int, booth: Booth, folder: Path) -> None:
    for record, columns, rows in simulate_sessions(protocol, person, place, booth):
        record.save(record.path(folder), durable=False)
        record.path(folder).write_bytes(as_csv([columns, *([row[column] for column in columns] for row in rows)]))

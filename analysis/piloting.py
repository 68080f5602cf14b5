"""Try a design on simulated subjects."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..config import Booth, Protocol, UserError
from ..experiment.dataset import describe
from ..experiment.protocols import PRESETS, conditions, require_fit
from ..experiment.record import Record, file_key
from ..experiment.schedule import Schedule
from ..experiment.simulated import Person, draw_people, placed, simulate_sessions
from ..experiment.study import Study
from ..experiment.trial import Rates
from ..experiment.trial_file import as_trial_file
from ..models import OBSERVERS, Model, Population, find_observer
from . import workers
from .pipeline import analyze
from .reading.files import MAX_BYTES, MAX_TRIALS
from .report import manifest
from .report.draft import drafting, require_closed
from .report.page import Report
from .report.wording import count
from .settings import AnalysisSettings, Config, load_settings

log = logging.getLogger(__name__)
Design = str | Path | Protocol
_DESCRIPTION = "dataset_description.json"
_LONGEST_ROW_BYTES = 1000  # with room to spare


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
    out = Path(out)
    _require_runnable(designs, room)
    _require_analysable(designs, people, room)
    manifest.require_free(out)
    require_closed(_simulated_files(out))
    # A user's own rule is fitted even under a built-in's name. Other values for a built-in are only simulated.
    built_in = model.name in OBSERVERS and getattr(model, "rule", None) is getattr(OBSERVERS[model.name], "rule", None)
    own = [] if built_in else [model]
    settings = settings.model_copy(update={"exclude": []})  # named exclusions are about real participants
    # An earlier pilot stays whole until this one is, so that a report always lies beside its own data.
    with drafting(out) as draft:
        if (out / _DESCRIPTION).exists():  # the lab may have written in it
            shutil.copyfile(out / _DESCRIPTION, draft / _DESCRIPTION)
        save_study(designs, people, room, draft)
        report = analyze(draft / "data", config=settings, observers=own)
        report = replace(report, title="Pilot on simulated subjects")
        report.write_draft(draft)
        manifest.publish(draft, out, _simulated_files(out), _simulated_files(draft))
    return report


def save_study(protocols: Sequence[Protocol], people: Sequence[Person], booth: Booth, out: Path) -> None:
    """Simulate every session into `out`/data."""
    folder = out.resolve() / "data"  # workers may have started in another working folder
    folder.mkdir(parents=True, exist_ok=True)
    log.info(f"Simulating {count(len(people), 'subject')} in {', '.join(protocol.name for protocol in protocols)}")
    jobs = [
        partial(_save_sessions, protocol, person, place, booth, folder)
        for protocol in protocols
        for place, person in placed(people)
    ]
    workers.start(jobs, "Simulating")()
    describe(out, simulated=True)


def _save_sessions(protocol: Protocol, person: Person, place: int, booth: Booth, folder: Path) -> None:
    for record, columns, rows in simulate_sessions(protocol, person, place, booth):
        record.save(record.path(folder), durable=False)
        record.path(folder).write_bytes(as_trial_file(columns, rows))


def _simulated_files(out: Path) -> list[Path]:
    """The files of a pilot's dataset, each record before its trials. Other data are refused."""
    folder, ours = out / "data", []
    for path in sorted(folder.rglob("subject-*_data.json")):
        record = Record.beside(path.with_suffix(".csv"))
        if record and record.source == "simulated":
            ours += [path, path.with_suffix(".csv")]
    others = {path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".")} - set(ours)
    if others := sorted(path for path in others if path.suffix.lower() != ".md"):
        raise UserError(
            f"{folder} holds files that are not from a pilot, such as {others[0].name}. Choose another --out."
        )
    return [out / _DESCRIPTION, *ours]


def _require_runnable(protocols: Sequence[Protocol], booth: Booth) -> None:
    names = [file_key(protocol.name) for protocol in protocols]
    if len(set(names)) < len(names):
        raise UserError("Two of the protocols have the same name. Give each a name of its own.")
    for protocol in protocols:
        require_fit(protocol, booth)


def _require_analysable(protocols: Sequence[Protocol], people: Sequence[Person], booth: Booth) -> None:
    way_out = "Simulate fewer subjects, sessions or trials."
    trials = [len(people) * _trials_each(protocol, booth) for protocol in protocols]
    if sum(trials) > MAX_TRIALS:
        raise UserError(
            f"This pilot would have {sum(trials):,} trials, and the analysis has a limit of {MAX_TRIALS:,}. {way_out}"
        )
    if sum(trials) * _LONGEST_ROW_BYTES < MAX_BYTES:
        return
    size = 0.0
    for protocol, number in zip(protocols, trials, strict=True):
        _, columns, rows = next(simulate_sessions(protocol, people[-1], 0, booth))
        size += number * len(as_trial_file(columns, rows)) / len(rows)
    if size > MAX_BYTES:
        raise UserError(
            f"This pilot would fill {size / 1e9:.1f} GB, and the analysis has a limit of {MAX_BYTES / 1e9:g}. {way_out}"
        )


def _trials_each(protocol: Protocol, booth: Booth) -> int:
    """One person's trials in all sessions, with the practice."""
    blocks, rates = conditions(protocol), Rates(booth.refresh_hz)
    schedules = (Schedule(blocks, rates, 0, session) for session in range(1, protocol.sessions + 1))
    return sum(len(block.slots) for schedule in schedules for block in schedule.blocks)

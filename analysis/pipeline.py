"""From trials to a report."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from ..config import UserError
from ..experiment.study import Study
from ..models import Model, StaticPrior, find_observer
from .observers.checks import check, checks_section
from .observers.comparison import Comparison, candidates, start_comparison, why_not_fitted
from .observers.verdict import verdict_section
from .reading import Reading, read_files
from .reading.mapping import Columns
from .reading.read import from_table
from .report import manifest
from .report.page import Report
from .report.section import Chapter, Section
from .sample import files_section, sample_section
from .screening import absent_exclusions, screen
from .settings import AnalysisSettings, Config, load_settings
from .task import Context
from .tasks import TASKS

log = logging.getLogger(__name__)


def analyze(
    data: str | Path | Iterable[str | Path] | pd.DataFrame,
    out: str | Path | None = None,
    *,
    columns: Columns = None,
    config: Config = None,
    observers: Sequence[str | Model] = (),
) -> Report:
    """Analyse files, folders or a table, and save the results in `out` if it is given.

    Without `config`, files in a study folder are analysed under its analysis.toml. `observers` are fitted
    beside those that the settings name.
    """
    if out is not None:
        manifest.require_free(Path(out))
    if isinstance(data, pd.DataFrame):
        if columns is not None:
            raise UserError("`columns` is for files. Give a DataFrame our column names, as with its `rename`.")
        settings, reading = load_settings(config), from_table(data)
    else:
        paths = [data] if isinstance(data, str | Path) else list(data)
        if config is None and paths and (config := Study.around(paths[0]).file("analysis.toml")):
            log.info(f"Using the settings in {config}")
        settings, reading = load_settings(config), read_files(paths, columns)
    report = report_on(reading, settings, observers)
    if out is not None:
        report.save(out)
    return report


def code_tasks(trials: pd.DataFrame, settings: AnalysisSettings) -> dict[str, pd.DataFrame]:
    """The trials of each task that has any, with that task's own columns."""
    parts = {task: trials[trials["task"] == task] for task in TASKS}
    return {task: TASKS[task].code(own, settings) for task, own in parts.items() if len(own)}


def report_on(reading: Reading, settings: AnalysisSettings, observers: Sequence[str | Model] = ()) -> Report:
    absent = absent_exclusions(reading.trials, settings)
    everyone = code_tasks(reading.trials, settings)
    screened = {task: screen(task, trials, reading.records, settings) for task, trials in everyone.items()}
    study = {task: kept for task, (kept, _) in screened.items() if kept["scored"].any()}
    # All fits start now, so that the workers stay busy while each task's sections are written.
    models = {task: _models(task, settings, observers) for task in study}
    obstacles = {task: why_not_fitted(task, kept, models[task]) for task, kept in study.items()}
    comparisons = {
        task: start_comparison(task, kept, models[task], settings)
        for task, kept in study.items()
        if not obstacles[task]
    }
    unnumbered = reading.files.index[reading.files["file"].isin(reading.order_assumed)]
    begun: dict[str, Iterable[Section]] = {}
    for task, (kept, exclusions) in screened.items():
        log.info(f"Analysing {task}: {len(kept):,} trials")
        begun[task] = [sample_section(task, everyone[task], kept, exclusions, reading.records)]
        if task in study:
            comparison = comparisons[task]() if task in comparisons else None
            predictions = comparison.predictions if comparison else ()
            order_assumed = bool(kept["origin"].isin(unnumbered).any())
            context = Context(task, kept, everyone[task], study, settings, predictions, order_assumed)
            on_observers = _observer_sections(comparison, context, obstacles[task])
            begun[task] = chain(begun[task], TASKS[task].sections(context), on_observers)
    chapters = [Chapter(task.capitalize(), list(sections)) for task, sections in begun.items()]
    chapters.append(Chapter("Data", [files_section(reading, absent)]))
    return Report("Analysis of time perception", chapters, reading.trials["source"].iloc[0], settings.model_dump())


def _observer_sections(comparison: Comparison | None, context: Context, obstacle: str) -> list[Section]:
    if comparison is None:
        return [Section("Observer models", notes=[f"No observers were fitted, since {obstacle}."])]
    checks = check(comparison, context.trials)
    return [verdict_section(comparison, checks, context), checks_section(comparison, checks, context.settings.seed)]


def _models(task: str, settings: AnalysisSettings, observers: Sequence[str | Model]) -> list[Model]:
    """A user's static prior joins the reproductions only, since it says nothing of choices."""
    own = [
        each for each in map(find_observer, observers) if not (TASKS[task].responses and isinstance(each, StaticPrior))
    ]
    return candidates(task, settings, own)

"""Single steps of the analysis, from a table of trials to tables, for notebooks.

Each takes what `read_trials` or `prepare` gives. Only `exclude` leaves anyone out.
"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..config import UserError
from ..config.columns import COLUMNS
from ..config.settings import unknown
from ..experiment.tables.values import READ
from ..models import Model, find_observer
from .history import SESSION, count_earlier
from .observers.comparison import Comparison, candidates, start_comparison, why_not_fitted
from .pipeline import code_tasks
from .reading import Reading, read_files
from .reading.cells import natural
from .reading.mapping import Columns
from .sample import exclusion_table, reading_warnings
from .screening import absent_exclusions, screen
from .settings import AnalysisSettings, Config, load_settings
from .tasks import TASKS
from .tasks.discrimination.individuals import regress
from .tasks.discrimination.ladder import MIN_TRIALS, climb, ladder_strata
from .tasks.reproduction.estimates import estimate

log = logging.getLogger(__name__)


def read_trials(paths: str | Path | Iterable[str | Path], columns: Columns = None) -> Reading:
    """Read any mix of files and folders. `columns` maps another layout: a TOML file, or the same as a dictionary.

    What a report would warn of, such as a skipped file or an assumed order of trials, is logged.
    """
    reading = read_files(paths, columns)
    for warning in reading_warnings(reading):
        log.warning(warning)
    return reading


def _in_order(trials: pd.DataFrame) -> pd.DataFrame:
    """The table as reading left it, whatever rows were joined or dropped since. Its index has each row's place."""
    if "earlier" not in trials or trials["earlier"].isna().any():
        raise UserError("Pass the table through `prepare` first.")
    table = trials.reset_index(drop=True)
    for column in READ:
        if COLUMNS[column].kind in ("text", "label") and table[column].dtype != "category":
            texts = table[column].fillna("").astype(str)
            table[column] = pd.Categorical(texts, sorted(texts.unique(), key=natural))
    table = table.sort_values([*SESSION, "trial"], kind="stable")
    if len(twins := table[table.duplicated([*SESSION, "trial"])]):
        twin = twins.iloc[0]
        raise UserError(
            f"Trial {twin['trial']} of participant {twin['participant']}'s session {twin['session']} is in the table "
            "twice. If joined tables hold different people or sessions, give them different IDs or session numbers."
        )
    return table.assign(earlier=count_earlier(table))  # history must not reach across a dropped row


def _coded(trials: pd.DataFrame, task: str, settings: AnalysisSettings) -> pd.DataFrame:
    if task not in TASKS:
        raise UserError(unknown("task", task, TASKS))
    table = _in_order(trials)
    own = table[table["task"] == task]
    if not own["scored"].any():
        raise UserError(f"The table has no scored trials of {task}.")
    return TASKS[task].code(own, settings)


def exclude(trials: pd.DataFrame | Reading, config: Config = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials that are kept, and the exclusions. A `Reading` also knows which sessions were finished."""
    given, records = (trials.trials, trials.records) if isinstance(trials, Reading) else (trials, {})
    table, settings = _in_order(given), load_settings(config)
    if not len(table):
        raise UserError("The table has no trials.")
    for warning in absent_exclusions(table, settings):
        log.warning(warning)
    screened = {task: screen(task, coded, records, settings) for task, coded in code_tasks(table, settings).items()}
    places = np.sort(np.concatenate([kept.index for kept, _ in screened.values()]))
    exclusions = [exclusion_table(task, found) for task, (_, found) in screened.items()]
    return given.iloc[places], pd.concat(exclusions, ignore_index=True)


def psychometric_fits(trials: pd.DataFrame, task: str, config: Config = None) -> pd.DataFrame:
    """Each participant's PSE, σ and Weber fraction, with intervals."""
    settings = load_settings(config)
    coded = _coded(trials, task, settings)
    return TASKS[task].curves(coded, settings)


def glmm_ladder(trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ladder of mixed models for discrimination, and their coefficients."""
    coded = _coded(trials, "discrimination", load_settings())
    usable, _ = ladder_strata(coded)
    if not (ladders := list(climb(coded, [(coded["y"].to_numpy(), stratum) for stratum in usable]))):
        raise UserError(f"The ladder of models needs {MIN_TRIALS} scored trials, with errors and with both responses.")
    return pd.concat(each.table() for each in ladders), pd.concat(each.coefficients() for each in ladders)


def participant_probits(trials: pd.DataFrame) -> pd.DataFrame:
    """Each participant's probit coefficients in discrimination: `delta` is precision, and `bias` the constant error."""
    coded = _coded(trials, "discrimination", load_settings())
    return pd.concat([each.table() for each in regress(coded, coded["y"].to_numpy()[None])] or [pd.DataFrame()])


def reproduction_estimates(trials: pd.DataFrame, config: Config = None) -> pd.DataFrame:
    """Each participant's constant error, regression index, NBIAS, CV and NRMSE, with slips screened."""
    return estimate(_coded(trials, "reproduction", load_settings(config)))


def fit_observers(
    trials: pd.DataFrame, task: str, observers: Sequence[str | Model] = (), config: Config = None
) -> Comparison:
    """Fit these observers, or else the settings'. The result has `table()`, `parameters()`, `winner` and `link`."""
    settings = load_settings(config)
    models = [find_observer(each) for each in observers] or candidates(task, settings)
    coded = _coded(trials, task, settings)
    if obstacle := why_not_fitted(task, coded, models):
        raise UserError(f"No observers can be fitted, since {obstacle}.")
    return start_comparison(task, coded, models, settings, predict=False)()

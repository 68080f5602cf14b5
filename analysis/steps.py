"""Single steps of the analysis, from a table of trials to tables, for notebooks.

Each takes what `read_trials` or `prepare` gives. Only `exclude` leaves anyone out.
"""

import logging
from collections.abc import Sequence

import pandas as pd

from ..config import UserError
from ..config.settings import unknown
from ..models import Model, find_observer
from .history import SESSION, count_earlier
from .observers.comparison import Comparison, candidates, start_comparison
from .pipeline import code_tasks
from .reading import Reading
from .sample import exclusion_table
from .screening import absent_exclusions, screen
from .settings import AnalysisSettings, Config, load_settings
from .tasks import TASKS
from .tasks.discrimination.individuals import regress
from .tasks.discrimination.ladder import MIN_TRIALS, climb, ladder_strata
from .tasks.reproduction.estimates import estimate

log = logging.getLogger(__name__)


def _coded(trials: pd.DataFrame, task: str, settings: AnalysisSettings) -> pd.DataFrame:
    if task not in TASKS:
        raise UserError(unknown("task", task, TASKS))
    if "earlier" not in trials:
        raise UserError("Pass the table through `prepare` first.")
    # Rows may have been taken out since it was read, and history must not reach across them.
    own = trials[trials["task"] == task].sort_values([*SESSION, "trial"])
    if not own["scored"].any():
        raise UserError(f"The table has no scored trials of {task}.")
    return TASKS[task].code(own.assign(earlier=count_earlier(own)), settings)


def exclude(trials: pd.DataFrame | Reading, config: Config = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials that are kept, and the exclusions. A `Reading` also knows which sessions were finished."""
    table, records = (trials.trials, trials.records) if isinstance(trials, Reading) else (trials, {})
    settings = load_settings(config)
    for who in absent_exclusions(table, settings):
        log.warning(f"The settings exclude {who}, who is not in these data.")
    screened = {task: screen(task, coded, records, settings) for task, coded in code_tasks(table, settings).items()}
    kept = pd.concat(own for own, _ in screened.values()).index
    return table[table.index.isin(kept)], pd.concat(
        exclusion_table(task, found) for task, (_, found) in screened.items()
    )


def psychometric_fits(trials: pd.DataFrame, task: str, config: Config = None) -> pd.DataFrame:
    """Each participant's PSE, σ and Weber fraction, with intervals."""
    settings = load_settings(config)
    coded = _coded(trials, task, settings)
    return TASKS[task].curves(coded, settings)


def glmm_ladder(trials: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ladder of mixed models for discrimination, and their coefficients."""
    coded = _coded(trials, "discrimination", load_settings())
    if not (ladders := list(climb(coded, [(coded["y"].to_numpy(), stratum) for stratum in ladder_strata(coded)]))):
        raise UserError(f"The ladder of models needs {MIN_TRIALS} scored trials.")
    return pd.concat(each.table() for each in ladders), pd.concat(each.coefficients() for each in ladders)


def participant_probits(trials: pd.DataFrame) -> pd.DataFrame:
    """Each participant's probit coefficients in discrimination: `delta` is precision, and `bias` the constant error."""
    coded = _coded(trials, "discrimination", load_settings())
    return pd.concat([each.table() for each in regress(coded, coded["y"].to_numpy()[None])] or [pd.DataFrame()])


def reproduction_estimates(trials: pd.DataFrame, config: Config = None) -> pd.DataFrame:
    """Each participant's regression index, NBIAS, CV and NRMSE, with slips screened."""
    return estimate(_coded(trials, "reproduction", load_settings(config)))


def fit_observers(
    trials: pd.DataFrame, task: str, observers: Sequence[str | Model] = (), config: Config = None
) -> Comparison:
    """Fit these observers, or else the settings'. The result has `table()`, `parameters()`, `winner` and `link`."""
    settings = load_settings(config)
    models = [find_observer(each) for each in observers] or candidates(task, settings)
    return start_comparison(task, _coded(trials, task, settings), models, settings, predict=False)()

"""Read, screen and analyse trials; pilot and plan studies."""

from .booth_report import check
from .piloting import pilot
from .pipeline import analyze
from .planning.power import power
from .planning.recovery import recover
from .reading import prepare
from .replications import replicate
from .steps import (
    exclude,
    fit_observers,
    glmm_ladder,
    participant_probits,
    psychometric_fits,
    read_trials,
    reproduction_estimates,
)

__all__ = [
    "analyze",
    "check",
    "exclude",
    "fit_observers",
    "glmm_ladder",
    "participant_probits",
    "pilot",
    "power",
    "prepare",
    "psychometric_fits",
    "read_trials",
    "recover",
    "replicate",
    "reproduction_estimates",
]

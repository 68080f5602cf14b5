"""The settings of an analysis."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from ..config import UserError
from ..config.settings import Layer, Settings, one_of, read_preset, read_toml, validate
from ..experiment.tasks import TASKS
from ..models import find_observer

# People write 7 as readily as "7".
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
Lapse = Annotated[float, Field(ge=0, le=0.5)]


def _observer(name: str) -> str:
    try:
        find_observer(name)
    except UserError as error:
        raise ValueError(str(error).rstrip(".")) from error
    return name


TaskName = Annotated[str, one_of("task", TASKS)]


class NamedExclusion(Settings):
    participant: Text
    reason: Annotated[str, Field(min_length=1)]
    task: TaskName | None = None
    protocol: Text | None = None
    session: Text | None = None


class Screening(Settings):
    max_delta: NonNegativeFloat
    min_share: Annotated[float, Field(ge=0, le=1)]
    slip_sds: NonNegativeFloat


class Psychometric(Settings):
    sigmoid: Literal["gaussian", "logistic"]
    lapse: Lapse
    discrimination_axis: Literal["log", "linear"]


class Observers(Settings):
    lapse: Annotated[Lapse | None, BeforeValidator(lambda value: None if value == "fit" else value)]
    separate: list[Literal["modality", "condition", "protocol"]]
    simulations: Annotated[int, Field(ge=20, le=10_000)]
    models: dict[TaskName, list[Annotated[str, AfterValidator(_observer)]]]


class AnalysisSettings(Settings):
    seed: NonNegativeInt
    exclude: list[NamedExclusion]
    screening: Screening
    psychometric: Psychometric
    observers: Observers


Config = str | Path | dict[str, Any] | AnalysisSettings | None


def load_settings(config: Config = None) -> AnalysisSettings:
    """The defaults, changed by a TOML file or by a dictionary of the same shape."""
    if isinstance(config, AnalysisSettings):
        return config
    own = read_toml(config) if isinstance(config, str | Path) else Layer("config", config or {})
    return validate(AnalysisSettings, [read_preset("analysis"), own])

"""What every observer model has: a name, parameters, and a prediction of central tendency."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..config import UserError
from ..config.settings import unknown

Values = Any  # a float, or an array of them: the same arithmetic serves one trial and a table
_USUAL_S = 0.85  # the middle of the durations in Cicchini et al. (2012)


@dataclass(frozen=True)
class Parameter:
    """`value` serves simulations and starts fits. Where `low` is above 0 the scale is a log one, unless `linear`.

    A parameter in `seconds` is stated for durations of about 0.85 s, and a fit scales it to those in the data.
    """

    value: float
    low: float
    high: float
    shared: bool = True  # by all participants
    linear: bool = False
    seconds: bool = False
    chosen: bool = False  # through `Model.using`: such a value is meant as it stands, and is never scaled

    @property
    def logarithmic(self) -> bool:
        return self.low > 0 and not self.linear

    @property
    def allowed(self) -> tuple[float, float]:
        """The values that a simulation may use. Longer durations call for more seconds, without a limit."""
        return self.low, math.inf if self.seconds else self.high

    def scaled_to(self, durations_s: ArrayLike) -> Self:
        if not self.seconds:
            return self
        factors = np.asarray(durations_s) / _USUAL_S
        value = self.value if self.chosen else self.value * np.exp(np.log(factors).mean())
        low, high = min(self.low * factors.min(), value), max(self.high * factors.max(), value)
        return replace(self, value=value, low=low, high=high)


class Range(NamedTuple):
    """The durations that a prior is about."""

    low: Values
    high: Values
    mean: Values
    sd: Values

    @classmethod
    def of(cls, durations_s: ArrayLike) -> Self:
        durations = np.asarray(durations_s)
        return cls(durations.min(), durations.max(), durations.mean(), durations.std())


@dataclass(frozen=True)
class Model(ABC):
    name: str
    label: str
    parameters: Mapping[str, Parameter]

    @property
    def values(self) -> dict[str, float]:
        return {name: parameter.value for name, parameter in self.parameters.items()}

    def using(self, **values: float) -> Self:
        """The same model with other parameter values."""
        require_parameters(values, [self], "value")
        chosen = {name: replace(self.parameters[name], value=value, chosen=True) for name, value in values.items()}
        model = replace(self, parameters={**self.parameters, **chosen})
        model.check_parameters()
        return model

    def check_parameters(self) -> None:
        """Refuse bounds that a fit cannot search, and a value outside them."""
        for name, each in self.parameters.items():
            if not -math.inf < each.low <= each.high < math.inf:
                raise UserError(f"{self.name}: {name} needs finite bounds in order, not {each.low} and {each.high}.")
            low, high = each.allowed
            if not (math.isfinite(each.value) and low <= each.value <= high):
                raise UserError(f"{self.name}: {name} cannot be {each.value}: it lies in {low:g} to {high:g}.")

    def scaled_to(self, durations_s: ArrayLike) -> Self:
        """The same model, with the values and bounds of its parameters in seconds suited to these durations."""
        return replace(self, parameters={name: each.scaled_to(durations_s) for name, each in self.parameters.items()})

    def at(self, values: Mapping[str, Values]) -> Self:
        """Like `using`, but unchecked: values may be arrays, and those of other names are ignored."""
        return replace(
            self,
            parameters={
                name: replace(parameter, value=values.get(name, parameter.value))
                for name, parameter in self.parameters.items()
            },
        )

    @abstractmethod
    def moments(self, sample_s: Values, weber: Values, span: Range) -> tuple[Values, Values]:
        """The mean and variance of a sample's estimate across shuffled trials, before motor noise."""

    def regression_index(self, weber: ArrayLike, durations_s: ArrayLike) -> Values:
        """One minus the slope of the mean estimate on the sample, for each Weber fraction."""
        samples = np.asarray(durations_s)
        mean, _ = self.moments(samples, np.asarray(weber)[..., None], Range.of(samples))
        centred = samples - samples.mean()
        return 1 - mean @ centred / (centred @ centred)


def require_parameters(names: Iterable[str], models: Sequence[Model], what: str) -> None:
    """Refuse a name that none of the models has. `what` the user gave for it is a value or a spread."""
    allowed = dict.fromkeys(name for model in models for name in model.parameters)
    for name in names:
        if name not in allowed:
            problem = unknown("parameter", name, allowed) if allowed else f"it has no parameters, so no {name!r}."
            raise UserError(f"A {what} for {' or '.join(model.name for model in models)}: {problem}")

"""How simulated subjects differ from each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Self

import numpy as np

from ..config import UserError
from .model import Model, Values, require_parameters

AUDITORY_NOISE = 0.3  # as a share of the same person's visual noise


@dataclass(frozen=True)
class Traits:
    noise: Values  # SD of a sensed log duration: the Weber fraction
    bias: Values = 0.0  # log units in favour of "longer", and added to a reproduction
    lapse: Values = 0.0  # the chance of a blind guess, or of a slip of the finger
    motor: Values = 0.1  # the Weber fraction of holding a key

    @classmethod
    def among(cls, values: Mapping[str, Values]) -> Self:
        return cls(**{name: values[name] for name in cls.__dataclass_fields__ if name in values})

    def sensing(self, modality: str) -> Self:
        return replace(self, noise=self.noise * AUDITORY_NOISE) if modality == "auditory" else self


@dataclass(frozen=True)
class Population:
    """Noise is normal, truncated below; bias is normal about 0; the lapse rate is uniform from 0.

    `spread` gives an SD to any of the observer's own parameters, which is then kept within its bounds.
    """

    noise_mean: float = 0.2
    noise_sd: float = 0.05
    bias_sd: float = 0.04
    max_lapse: float = 0.04
    spread: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.spread, Mapping):
            raise UserError(f'spread cannot be {self.spread!r}: give an SD by name, like {{"g": 0.1}}.')
        sds = {"bias_sd": self.bias_sd} | {f"The spread of {name}": sd for name, sd in self.spread.items()}
        for name, sd in sds.items():
            if not (isinstance(sd, Real) and math.isfinite(sd) and float(sd) >= 0):
                raise UserError(f"{name} cannot be {sd!r}: an SD is a finite number, 0 or more.")
        if not (0 < self.noise_mean <= 2 and 0 <= self.noise_sd <= 2 and 0 <= self.max_lapse <= 1):
            raise UserError(f"{self}: noise lies above 0 and up to 2, its SD in 0 to 2, and a lapse rate in 0 to 1.")

    def split(self, models: Sequence[Model]) -> list[Self]:
        """A population for each observer, with the spreads of its own parameters. Each spread must fit one of them."""
        require_parameters(self.spread, models, "spread")
        return [
            replace(self, spread={name: sd for name, sd in self.spread.items() if name in model.parameters})
            for model in models
        ]

    def draw(self, model: Model, rng: np.random.Generator) -> tuple[Model, Traits]:
        require_parameters(self.spread, [model], "spread")
        while (noise := rng.normal(self.noise_mean, self.noise_sd)) < self.noise_mean / 4:
            pass
        traits = Traits(noise, rng.normal(0, self.bias_sd), rng.uniform(0, self.max_lapse))
        own = {
            name: float(np.clip(rng.normal(each.value, self.spread[name]), *each.allowed))
            for name, each in model.parameters.items()
            if name in self.spread
        }
        return model.at(own), traits


@dataclass(frozen=True)
class Resampled:
    """People like those who were fitted: each draw takes one participant's parameters, with replacement."""

    fitted: Sequence[Mapping[str, float]]

    def draw(self, model: Model, rng: np.random.Generator) -> tuple[Model, Traits]:
        values = self.fitted[int(rng.integers(len(self.fitted)))]
        return model.at(values), Traits.among(values)

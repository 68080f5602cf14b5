"""Trials as the models see them: arrays with one entry for each presentation, in order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .model import Range

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
_ROVING_SD = 0.3  # of the log standard


@dataclass(frozen=True)
class Trials:
    unit: Integers  # whose parameters apply, counted from 0
    earlier: Integers  # rows of unbroken history before this one; at 0 the reference starts afresh
    typical_s: Floats  # where it then starts
    durations_s: Floats  # rows × the durations in a trial
    standard_position: Integers
    response: Floats  # NaN where the trial is history only

    @property
    def units(self) -> int:
        return int(self.unit.max()) + 1


@dataclass(frozen=True)
class Choices(Trials):
    """`response` is 1 where the second duration was called longer."""

    shared_marker: bool = False

    @property
    def roving(self) -> bool:
        """Whether the standard ranges over about a factor of two or more."""
        standard_s = self.durations_s[np.arange(len(self.unit)), self.standard_position - 1]
        return not self.shared_marker and bool(np.log(standard_s / self.typical_s).std() > _ROVING_SD)


@dataclass(frozen=True)
class Reproductions(Trials):
    """`response` is in seconds. `range` points into `ranges`, and no two units share one."""

    range: Integers
    ranges: Range

"""Tell from the times of flips which refresh each one met."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_EARLY = 0.25  # of a frame: a stamp can be late by most of a frame, but hardly early
_DRIFT = 0.01  # of a frame in each frame, which covers a true rate a little off the nominal one
_CATCH_UP = 0.05  # likewise, towards an early stamp; it may be a very late one, so it is not followed at once
_FIRST_FLIPS = 3


class RefreshCounter:
    """Follows the earliest stamps, which lie nearest to the retrace, so that one late stamp is not a drop."""

    def __init__(self, hz: float, first_flip: float) -> None:
        self._hz = hz
        self.time = first_flip  # of the latest refresh
        self.count = 0
        self.missed = 0
        self._punctual = 1  # flips in a row that met the very next refresh

    @property
    def sure(self) -> bool:
        """Whether it is certain which refresh the latest flip met.

        After a stall it is not: the picture may have come late, or have come on time and been stamped late.
        """
        return self._punctual >= 2

    def flipped(self, stamp: float) -> None:
        frames = (stamp - self.time) * self._hz
        passed = math.floor(frames + _EARLY)
        if passed == 0 and self.count < _FIRST_FLIPS:  # the very first stamp was late
            self.time = stamp
        else:
            self.time += (passed + min(max(frames - passed, -_CATCH_UP), _DRIFT)) / self._hz
        self.count += passed
        self.missed += max(passed - 1, 0)
        self._punctual = self._punctual + 1 if passed == 1 else 0


class Refresh(NamedTuple):
    hz: float
    locked: bool  # whether flips wait for a retrace


def measure_refresh(stamps: Sequence[float], delay_s: float) -> Refresh:
    """The rate of flips, of which every odd one was held up by `delay_s`: a retrace hides such a delay."""
    intervals = np.diff(stamps)
    locked = bool(np.median(intervals[0::2]) - np.median(intervals[1::2]) < delay_s / 2)
    period = np.median(intervals)
    # Stamps a quarter of the run apart make jitter small, and the median sets stalls aside.
    lag = len(stamps) // 4
    for apart in (4, lag):
        spans = np.subtract(stamps[apart:], stamps[:-apart])
        period = np.median(spans / np.maximum(np.round(spans / period), 1))
    return Refresh(float(1 / period), locked)

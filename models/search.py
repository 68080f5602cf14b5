"""Look for the highest of a likelihood's tops, since a climb ends on the nearest.

False tops are of two kinds. One unit can be stuck, such as on the plateau where all its responses pass for
lapses, so each is also started afresh. Or the whole group can be, such as with little noise and many lapses in
place of the reverse, so the search also jumps to other values of the shared parameters.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .data import Choices, Floats, Trials
from .model import Values
from .newton import TOLERANCE, Objective, Optimum, best_of, maximise

# Values for some of the parameters, on the scale that is climbed.
Changes = Mapping[str, Values]

_GAIN = 0.02  # in log-likelihood: anything less is the same top
_ROUGH = 0.05  # the tolerance of a climb that only explores
_FEW_STEPS = 3
_BROAD = np.log(0.4)  # so much noise that no response passes for a lapse, which makes the likelihood smooth
_FEW_TRIALS = 120  # of a unit
_MANY_LAPSES = 0.1
_LAPSES = (0.001, _MANY_LAPSES, 0.25)  # to jump to
_NEAR_LAPSE = 0.02  # so short a jump leads to the same top


@dataclass(frozen=True)
class Search:
    """Points are units × `names`, of which the first `own` belong to each unit. Noise is on a log scale."""

    objective: Objective
    trials: Trials
    names: Sequence[str]
    own: int
    default: Floats
    low: Floats
    high: Floats
    parameters: Collection[str]  # the model's, as opposed to the traits that people have under any
    fixed_lapse: float | None
    nested: "tuple[Search, Changes] | None"  # for a simpler model, with the values that turn this one into it
    thorough: bool = False

    def at_stated_values(self) -> Optimum:
        """The top with the model's parameters held at their stated values."""
        start = self._fresh(np.tile(self.default, (self.trials.units, 1)))
        # The units go first: while they fit badly, the lapse rate would rise to explain them.
        start = self._climb(start, [*self.parameters, *self._shared], _FEW_STEPS).point
        return self._settle(start, self.parameters)

    def best(self, start: Floats) -> Optimum:
        """The top with all of `names` free."""
        best = self._settle(self._jump_around(self._climb(start)).point)
        return replace(self, thorough=True)._search_on(best) if self._rugged(best) else best

    def _rugged(self, top: Optimum) -> bool:
        """With few choices or many lapses, a handful of responses can make a top of their own."""
        answers = np.median(np.bincount(self.trials.unit, np.isfinite(self.trials.response)))
        return isinstance(self.trials, Choices) and bool(answers < _FEW_TRIALS or self._lapse(top) >= _MANY_LAPSES)

    def _search_on(self, best: Optimum) -> Optimum:
        best = self._jump_around(self._settle(best.point))
        if self.nested:  # no search finds all of so many tops, but this one must not lose to the simpler model's
            simpler, values = self.nested
            top = simpler.best(simpler.at_stated_values().point)
            start = self._changed(best.point, {**dict(zip(simpler.names, top.point.T, strict=True)), **values})
            best = max(best, self._climb(start), key=lambda each: each.total)
        return self._settle(best.point)

    def _jump_around(self, best: Optimum) -> Optimum:
        """Try the model's parameters all high and each of them low, and then other lapse rates."""
        # At a bound a model turns into a simpler one.
        low, high = (0, 1) if self.thorough else (0.3, 0.7)
        all_high = {name: self._between_bounds(name, high) for name in self.parameters}
        each_low = [all_high | {name: self._between_bounds(name, low)} for name in self.parameters]
        for jump in [all_high, *each_low] if self.parameters else []:
            best = self._jump(best, jump)
        if isinstance(self.trials, Choices) and self.fixed_lapse is None:
            for rate in _LAPSES if self.thorough else _LAPSES[:2]:
                if abs(rate - self._lapse(best)) > _NEAR_LAPSE:
                    best = self._jump(best, {"lapse": rate})
        return best

    def _jump(self, best: Optimum, jump: Changes) -> Optimum:
        """The higher of `best` and the top that the jump leads to."""
        # The units adapt before the parameters are let go, or the climb would lead straight back.
        point = self._climb(self._changed(best.point, jump), [*jump, *self._shared], 2).point
        if self.thorough or "lapse" in jump:  # which changes what passes for a lapse in each unit
            point = self._restart_units(point, jump)[0]
        other = self._climb(point, tolerance=_ROUGH)
        return max(best, other, key=lambda each: each.total)

    def _settle(self, point: Floats, held: Collection[str] = ()) -> Optimum:
        """Climb until no unit does better from another start."""
        while True:
            found = self._climb(point, held)
            point, values = self._restart_units(found.point, held)
            if not values.sum() > found.total + _GAIN:
                return found

    def _restart_units(self, point: Floats, held: Collection[str] = ()) -> tuple[Floats, Floats]:
        """Each unit's best point and its value, here or a few steps from another start. Shared parameters stay."""
        held = [*held, *self._shared]
        fresh = self._fresh(np.where(np.isin(self.names, held), point, self.default))
        starts = [fresh, *(self._best_change(point, rivals) for rivals in self._rivals(point))]
        candidates = np.array([point, *(self._climb(start, held, _FEW_STEPS, _ROUGH).point for start in starts)])
        return best_of(candidates, self.objective(candidates))

    def _fresh(self, point: Floats) -> Floats:
        broad = {name: _BROAD for name in ("noise", "motor") if name in self.names}
        return self._best_change(point, [broad | {"bias": bias} for bias in (-0.5, 0, 0.5)])

    def _rivals(self, point: Floats) -> Sequence[Sequence[Changes]]:
        """Where a unit's other tops tend to lie. The best of each list makes a start."""
        now = dict(zip(self.names, point.T, strict=True))
        noise = now["noise"]
        if "motor" in now:  # the scatter comes from the other source
            return [[{"noise": now["motor"], "motor": noise}]]
        # A steeper curve, or a step, whose errors pass for lapses. There is a top between every two levels.
        shifts = np.linspace(-2.5, 2.5, 41) if self.thorough else np.linspace(-0.8, 0.8, 5)
        biases = now["bias"] + np.outer(shifts, np.maximum(np.exp(noise), 0.05))
        steep, step = ([{"noise": less, "bias": bias} for bias in biases] for less in (noise - 1, -np.inf))
        return [steep, step] if self.thorough else [steep + step]

    @property
    def _shared(self) -> Sequence[str]:
        return self.names[self.own :]

    def _lapse(self, top: Optimum) -> float:
        return top.point[0, self.names.index("lapse")] if self.fixed_lapse is None else self.fixed_lapse

    def _between_bounds(self, name: str, share: float) -> float:
        index = self.names.index(name)
        return self.low[index] + share * (self.high[index] - self.low[index])

    def _changed(self, point: Floats, changes: Changes) -> Floats:
        point = point.copy()
        for name, value in changes.items():
            point[:, self.names.index(name)] = value
        return np.clip(point, self.low, self.high)

    def _best_change(self, point: Floats, options: Sequence[Changes]) -> Floats:
        candidates = np.array([self._changed(point, changes) for changes in options])
        return best_of(candidates, self.objective(candidates))[0]

    def _climb(
        self, start: Floats, held: Collection[str] = (), most_steps: int = 100, tolerance: float = TOLERANCE
    ) -> Optimum:
        """The parameters in `held` keep their values, which must be the same for all units."""
        low, high = (np.where(np.isin(self.names, list(held)), start[0], bound) for bound in (self.low, self.high))
        return maximise(self.objective, start, low, high, self.own, most_steps, tolerance)

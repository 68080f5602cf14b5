"""Lay a trial's durations out in time: seen or heard, filled or empty."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from .stimuli import Stimuli, whole
from .trial import Phase, Span, Timeline, Tone

GAP = "gap_s"
Parts = tuple[tuple[str, int], ...]  # each duration or gap in turn: its column, and its ticks


class _Stretch(NamedTuple):
    column: str | None  # of the duration that it counts towards
    ticks: int
    signal: int | None = None  # which disc is on, or that the tone is


@lru_cache(maxsize=4096)  # a study has few distinct trials, and a simulated one presents them many times
def lay_out(stimuli: Stimuli, fixation_frames: int, parts: Parts) -> tuple[Timeline, tuple[Span, ...]]:
    """Fixation and then the parts, with the span of each part."""
    refresh_hz, sample_hz = stimuli.rates
    stretches, rest = list(_stretches(parts, stimuli.marker)), (stimuli.dot,)
    phases, tones = [Phase(fixation_frames, rest)], list[Tone]()
    shown_in: dict[str | None, list[int]] = {}
    if stimuli.tone:
        sample = whole(fixation_frames * sample_hz / refresh_hz)
        for _, ticks, signal in stretches:
            if signal is not None:
                tones.append(stimuli.tone._replace(onset=sample, length=ticks))
            sample += ticks
        phases.append(Phase(math.ceil(sample * refresh_hz / sample_hz) - fixation_frames, rest))
    else:
        for column, ticks, signal in stretches:
            shown_in.setdefault(column, []).append(len(phases))
            discs = rest if signal is None else (stimuli.discs[signal], *rest)
            phases.append(Phase(ticks, discs, judged=column != GAP, lit=signal is not None))
    spans = tuple(
        Span(column, round(stimuli.seconds(ticks), 6), tuple(shown_in.get(column, ()))) for column, ticks in parts
    )
    return Timeline(tuple(phases), tuple(tones), rest), spans


def _stretches(parts: Parts, marker: int) -> Iterator[_Stretch]:
    """An empty duration runs from onset to onset, and shares a marker with one that follows at once."""
    for gap, run in groupby(parts, key=lambda part: part[0] == GAP):
        for place, (column, ticks) in enumerate(run):
            if gap:
                yield _Stretch(column, ticks)
            elif marker:
                yield _Stretch(column, marker, signal=place)
                yield _Stretch(column, ticks - marker)
            else:
                yield _Stretch(column, ticks, signal=0)
        if marker and not gap:
            yield _Stretch(None, marker, signal=-1)

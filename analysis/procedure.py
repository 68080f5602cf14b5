"""How the sessions were run, told from their own records."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ..config.protocol import Protocol, Stimulus
from ..config.settings import Layer, differences
from ..experiment.protocols import conditions, resolve
from ..experiment.record import Record
from .report.wording import count, listing
from .tasks import TASKS


def _firsts(records: Sequence[Record]) -> dict[str, Record]:
    return {record.name: record for record in reversed(records)}


def changes(records: Sequence[Record]) -> list[str]:
    """A warning for each setting that differs between sessions of one protocol."""
    firsts, found = _firsts(records), {}
    for record in records:
        first = firsts[record.name]
        in_booth = differences(first.booth.model_dump(), record.booth.model_dump())
        for change in differences(first.protocol, record.protocol) + in_booth:
            found.setdefault((record.name, change), []).append(f"{record.participant} ({record.session})")
    return [
        f"Sessions of {name} that are pooled here differ in {change}: {listing(who, 5)}."
        for (name, change), who in found.items()
    ]


def procedure(records: Sequence[Record], trials: pd.DataFrame) -> list[str]:
    """Sentences for a paper's methods. Without records, the procedure is not ours to describe."""
    if not records:
        return []
    designs = [
        f"{_design(condition, protocol)} {TASKS[protocol.task].procedure(protocol.model_dump())}"
        for name, record in sorted(_firsts(records).items())
        for condition, protocol in conditions(resolve([Layer(name, record.protocol)])).items()
    ]
    if records[0].source == "simulated":
        observers = listing(sorted({str((record.observer or {}).get("name")) for record in records}))
        return [f"All participants were simulated, with the observer {observers}.", *designs]
    return [*designs, *_apparatus(records), _timing(trials)]


def _design(condition: str, protocol: Protocol) -> str:
    fixation, tones = "–".join(f"{seconds:g}" for seconds in sorted(set(protocol.fixation_s))), protocol.feedback_tones
    feedback = f"Tones of {tones.correct_hz:g} and {tones.incorrect_hz:g} Hz signalled right and wrong answers."
    practice = f", after {protocol.practice_trials} of practice" * bool(protocol.practice_trials)
    return (
        f"{f'The condition {condition} of' if condition else 'The protocol'} {protocol.name} had "
        f"{count(protocol.sessions, 'session')} of {protocol.trials} trials{practice}. Each trial "
        f"began with {fixation} s of fixation. {_stimuli(protocol.stimulus)} "
        + (feedback if protocol.feedback else "There was no feedback.")
    )


def _stimuli(stimulus: Stimulus) -> str:
    seen = stimulus.modality == "visual"
    signal = f"discs of {stimulus.diameter_deg:g}°" if seen else f"tones of {stimulus.tone_hz:g} Hz"
    if stimulus.filled:
        return f"Durations were filled by {signal}."
    return f"Intervals ran from onset to onset between {1000 * stimulus.marker_s:g} ms {signal}."


def _apparatus(records: Sequence[Record]) -> Iterator[str]:
    """A sentence for each booth that was used."""
    booths: dict[tuple[str, float], list[Record]] = {}
    for record in records:
        booths.setdefault((record.booth.model_dump_json(), record.rates.refresh_hz), []).append(record)
    for (_, refresh_hz), own in booths.items():
        booth, rates = own[0].booth, [segment.measured_hz for record in own for segment in record.segments]
        versions = {f"timeprior {r.software['timeprior']} and PsychoPy {r.software.get('psychopy')}" for r in own}
        light = f", with stimuli of {booth.luminance_cd_m2:g} cd/m²" if booth.luminance_cd_m2 else ""
        sound = f" Tones were at {booth.sound_level_db:g} dB." if booth.sound_level_db else ""
        yield (
            f"{count(len(own), 'session') if len(booths) > 1 else 'Sessions'} ran in {listing(sorted(versions))}, on a "
            f"screen of {booth.size_px[0]} × {booth.size_px[1]} pixels at {refresh_hz:g} Hz (measured: "
            f"{min(rates):.2f}–{max(rates):.2f}), seen from {booth.distance_cm:g} cm{light}.{sound}"
        )


def _timing(trials: pd.DataFrame) -> str:
    return (
        f"Refreshes were missed in {(trials['missed_refreshes'] > 0).sum():,} of {count(len(trials), 'trial')}, and "
        f"{(trials['valid'] == 0).sum():,} mistimed or interrupted trials were left out."
    )

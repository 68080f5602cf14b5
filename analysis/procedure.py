"""How the sessions were run, told from their own records."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from ..config.protocol import Protocol, Stimulus
from ..config.settings import Layer, differences
from ..experiment.instructions import english_name
from ..experiment.protocols import conditions, protocol_changes, resolve
from ..experiment.record import Record
from .assignment import assignment
from .report.wording import count, listing
from .tasks import TASKS

_MEANINGS = {
    "shorter": "a shorter second duration",
    "longer": "a longer one",
    "short": "short",
    "long": "long",
}


def changes(records: Sequence[Record]) -> list[str]:
    """A warning for each setting that differs between sessions of one protocol."""
    firsts, found = {record.name: record for record in reversed(records)}, {}
    for record in records:
        first = firsts[record.name]
        in_booth = differences(first.booth.model_dump(), record.booth.model_dump())
        for change in protocol_changes(first.protocol, record.protocol) + in_booth:
            found.setdefault((record.name, change), []).append(f"{record.participant} ({record.session})")
    return [
        f"Sessions of {name} that are pooled here differ in {change}: {listing(who, 5)}."
        for (name, change), who in found.items()
    ]


def procedure(records: Sequence[Record], trials: pd.DataFrame) -> list[str]:
    """Sentences for a paper's methods. Without records, the procedure is not ours to describe."""
    if not records:
        return []
    designs = []
    for name in sorted({record.name for record in records}):
        own = [record for record in records if record.name == name]
        designs += [*_designs(name, own), *assignment(name, own)]
    if records[0].source == "simulated":
        observers = listing(sorted({str((record.observer or {}).get("name")) for record in records}))
        return [f"All participants were simulated, with the observer {observers}.", *designs]
    return [*designs, *_apparatus(records), _timing(trials)]


def _designs(name: str, records: Sequence[Record]) -> list[str]:
    """A protocol that changed during the study is told in each of its forms."""
    forms = Counter[tuple[str, ...]]()
    for settings, sessions in Counter(json.dumps(record.protocol) for record in records).items():
        blocks = conditions(resolve([Layer(name, json.loads(settings))]))
        forms[tuple(_design(condition, protocol) for condition, protocol in blocks.items())] += sessions
    return [
        f"As run in {count(sessions, 'session')}: {design}" if len(forms) > 1 else design
        for form, sessions in forms.items()
        for design in form
    ]


def _design(condition: str, protocol: Protocol) -> str:
    fixation, tones = "–".join(f"{seconds:g}" for seconds in sorted(set(protocol.fixation_s))), protocol.feedback_tones
    feedback = f"Tones of {tones.correct_hz:g} and {tones.incorrect_hz:g} Hz signalled right and wrong answers."
    practice = f", after {protocol.practice_trials} of practice" * bool(protocol.practice_trials)
    return (
        f"{f'The condition {condition} of' if condition else 'The protocol'} {protocol.name} had "
        f"{count(protocol.sessions, 'session')} of {protocol.trials} trials{practice}. Each trial "
        f"began with {fixation} s of fixation. {_stimuli(protocol.stimulus)} "
        f"{feedback if protocol.gives_feedback else 'There was no feedback.'} "
        f"{TASKS[protocol.task].procedure(protocol.model_dump())} {_keys(protocol)}"
    )


def _keys(protocol: Protocol) -> str:
    keys = protocol.model_dump()["keys"]
    if "hold" in keys:
        return f"The key was {english_name(keys['hold'])}."
    mapping = listing([f"{english_name(key)} for {_MEANINGS[response]}" for response, key in keys.items()])
    return f"The keys were {mapping}{', unless swapped' if protocol.counterbalance_keys else ''}."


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

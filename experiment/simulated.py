"""The simulated rig, and whole studies run on it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from ..config import Booth, Protocol, UserError
from ..models import Model, Population, Traits
from ..models.population import Resampled
from ..models.simulation import Subject
from .counterbalancing import places
from .protocols import conditions
from .record import Record, letters_and_digits
from .schedule import Schedule
from .session import run_session
from .trial import Outcome, Rates, Row, Screen, Timeline, Trial

MAX_SUBJECTS = 10_000


class SimulatedRig:
    """Puts each question to a simulated subject, and takes no real time."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def show(self, screen: Screen) -> bool:
        return True

    def present(self, trial: Trial) -> Outcome:
        frames = tuple(phase.frames for phase in trial.timeline.phases)
        return Outcome(frames, self._subject.answer(trial.question, trial.modality))

    def play(self, timeline: Timeline) -> None:
        pass


class Person(NamedTuple):
    """A simulated participant, who keeps their traits from task to task."""

    participant: str
    observer: Model
    traits: Traits
    seed: int
    group: str = ""


def draw_people(
    count: int, observer: Model, population: Population | Resampled, seed: Sequence[int], group: str = ""
) -> list[Person]:
    """The first people drawn are the same however many follow."""
    if not 1 <= count <= MAX_SUBJECTS:
        raise UserError(f"The number of subjects cannot be {count}: it should be 1 to {MAX_SUBJECTS:,}.")
    if min(seed) < 0:
        raise UserError(f"The seed cannot be {min(seed)}: it should be 0 or more.")
    people = []
    for index in range(count):
        rng, name = np.random.default_rng([*seed, index]), f"sim{letters_and_digits(group)}{index + 1:03}"
        people.append(Person(name, *population.draw(observer, rng), int(rng.integers(2**32)), group))
    return people


def placed(people: Sequence[Person]) -> Iterator[tuple[int, Person]]:
    """Each person after their place in the counterbalancing of their group."""
    return zip(places(person.group for person in people), people, strict=True)


class SimulatedSession(NamedTuple):
    record: Record
    columns: Sequence[str]
    rows: list[Row]


def simulate_sessions(protocol: Protocol, person: Person, place: int, booth: Booth) -> Iterator[SimulatedSession]:
    """Every session of the protocol. `place` counts the people of the group before this one."""
    blocks, rates, settings = conditions(protocol), Rates(booth.refresh_hz), protocol.model_dump()
    # A protocol's trials do not depend on which other protocols are piloted beside it.
    rng = np.random.default_rng([person.seed, *protocol.name.encode()])
    seed = int(rng.integers(2**32))
    earlier: list[Row] = []
    for session in range(1, protocol.sessions + 1):
        record = Record(
            participant=person.participant,
            group=person.group,
            protocol=settings,
            session=session,
            source="simulated",
            seed=seed,
            place=place,
            booth=booth,
            rates=rates,
            observer={"name": person.observer.name, **person.observer.values, **asdict(person.traits)},
            finished=True,
        )
        schedule = Schedule(blocks, rates, seed, session, place, earlier)
        subject = Subject(person.observer, person.traits, schedule.blocks[0].task.typical_s(), rng)
        run_session(schedule, SimulatedRig(subject), lambda row: None, record.labels())
        earlier += schedule.rows
        yield SimulatedSession(record, schedule.columns, schedule.rows)

"""Who had which order of conditions and which keys, as the methods tell it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..experiment.counterbalancing import group_key, keys_swapped, order_of
from ..experiment.record import Record
from .report.wording import count, listing

_MOST_CELLS = 8  # more would be a table, and no longer a sentence


class _Assigned(NamedTuple):
    group: str
    within_group: bool
    order: tuple[str, ...]  # in the first session; empty where there is only one block
    swapped: bool | None  # None where the keys were not counterbalanced


def assignment(name: str, records: Sequence[Record]) -> list[str]:
    """A paragraph on the counterbalancing of one protocol, if it had any."""
    sessions: dict[str, list[Record]] = {}
    for record in sorted(records, key=lambda record: record.session):
        sessions.setdefault(record.participant, []).append(record)
    spellings = {group_key(record.group): record.group for record in reversed(records)}
    people = [_assigned(own, spellings) for own in sessions.values()]
    people = [person for person in people if person.order or person.swapped is not None]
    if not people:
        return []

    ordered = [person for person in people if person.order]
    keyed = [person for person in people if person.swapped is not None]
    sentences = []
    if ordered:
        sentences.append(
            f"In {name}, the order of conditions followed a Williams square{_whom(ordered, len(sessions))}."
        )
    if keyed:
        swapped = [person for person in keyed if person.swapped]
        crossed = ", crossed with that order" if ordered else ""
        sentences.append(
            f"{'The' if ordered else f'In {name}, the'} two keys were counterbalanced{_whom(keyed, len(sessions))}"
            f"{crossed}, and were swapped for {len(swapped)} of {count(len(keyed), 'participant')}."
        )
    return [" ".join(sentences + _cells(people, several_sessions=len(records) > len(sessions)))]


def _assigned(sessions: Sequence[Record], spellings: dict[str, str]) -> _Assigned:
    """A group that was given only after the first session had no part in the placing."""
    first = sessions[0]
    group = next((group_key(record.group) for record in sessions if record.group), "")
    within_group = first.placed_within_group and group_key(first.group) == group
    names, swappable = list(first.protocol["conditions"]), first.protocol["counterbalance_keys"]
    order = order_of(names, first.place, 1, swappable) if len(names) > 1 else []
    swapped = keys_swapped(first.place, swappable) if swappable else None
    return _Assigned(spellings[group], within_group, tuple(order), swapped)


def _whom(people: Sequence[_Assigned], everyone: int) -> str:
    some = f" for {count(len(people), 'participant')}" if len(people) < everyone else ""
    if not any(person.group for person in people):
        return some
    within = [person for person in people if person.within_group]
    if len(within) == len(people):
        return f"{some} within each group"
    if not within:
        return f"{some} without regard to group"
    return (
        f" within their group for {count(len(within), 'participant')} "
        f"and without regard to group for {len(people) - len(within)}"
    )


def _cells(people: Sequence[_Assigned], several_sessions: bool) -> list[str]:
    """How many had each order and mapping, where that is short and not said already."""
    cells = Counter((person.group, person.order, bool(person.swapped)) for person in people)
    if len(cells) > _MOST_CELLS or not any(person.group or person.order for person in people):
        return []
    by_group: dict[str, list[str]] = {}
    for (group, order, swapped), number in sorted(cells.items()):
        had = " then ".join(order) or "the keys as given"
        if swapped:
            had = f"{had} with the keys swapped" if order else "the keys swapped"
        by_group.setdefault(group, []).append(f"{number} had {had}")
    told = [f"in the group {group}, {listing(own)}" if group else listing(own) for group, own in by_group.items()]
    when = " in their first session" if any(person.order for person in people) and several_sessions else ""
    return [f"Of those analysed{when}: {'; '.join(told)}."]

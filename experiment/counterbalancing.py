"""Each participant has a place in their group, which sets their order of conditions and their keys."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .record import Record


def counterbalance(count: int, place: int) -> list[int]:
    """A row of a Williams square: over enough places, each condition follows each other equally often."""
    zigzag = [(index + 1) // 2 if index % 2 else -(index // 2) for index in range(count)]
    order = [(first + place) % count for first in zigzag]
    return order[::-1] if count % 2 and place // count % 2 else order


def order_of(names: Sequence[str], place: int, session: int, counterbalance_keys: bool) -> list[str]:
    """The conditions in the order of their blocks."""
    row = place + session - 1
    if counterbalance_keys and place // _orders(len(names)) % 2:
        row += 1  # in every second round through the square, so that each order meets both mappings of the keys
    return [names[index] for index in counterbalance(len(names), row)]


def keys_swapped(place: int, counterbalance_keys: bool) -> bool:
    return counterbalance_keys and place % 2 == 1


def group_key(group: str) -> str:
    """Patients and patients are one group."""
    return " ".join(group.casefold().split())


def places(groups: Iterable[str]) -> list[int]:
    """The places of people of these groups, who enrol in this order and all take part."""
    enrolled, found = Counter[str](), []
    for group in map(group_key, groups):
        found.append(enrolled[group])
        enrolled[group] += 1
    return found


def next_place(participant: str, group: str, protocol_name: str, records: Sequence[Record]) -> int:
    """The participant's place in the counterbalancing. `records` are those of the whole study.

    A newcomer gets the order and keys that their group has had least. Void sessions hold no place.
    """
    standing = [record for record in records if record.void is None]
    peers = [record for record in standing if record.is_of(protocol_name)]
    for record in peers:
        if record.participant == participant:
            return record.place

    groups = {record.participant: group_key(record.group) for record in standing if record.group}
    taken = {peer.participant: peer.place for peer in peers if groups.get(peer.participant, "") == group_key(group)}
    cycle = max((_cycle(peer.protocol) for peer in peers), default=2)
    free = set(range(max(taken.values(), default=0) + 2 * cycle + 1)) - set(taken.values())

    own = [record for record in records if record.participant == participant]
    learnt = [record.place for record in own if record.protocol["counterbalance_keys"]]
    if learnt and (not peers or any(peer.protocol["counterbalance_keys"] for peer in peers)):
        # Someone who has learnt their keys, in another protocol or a void session, keeps them.
        free = {place for place in free if keys_swapped(place, True) == keys_swapped(learnt[0], True)}

    uses = Counter(place % cycle for place in taken.values())
    before_void = {record.place for record in own if record.is_of(protocol_name)}
    return min(free, key=lambda place: (uses[place % cycle], place not in before_void, place))


def _orders(conditions: int) -> int:
    """The rows of a Williams square. An odd number of conditions needs each row backwards too."""
    if conditions <= 1:
        return 1
    return 2 * conditions if conditions % 2 else conditions


def _cycle(protocol: Mapping[str, Any]) -> int:
    """The number of places after which orders and keys come round again."""
    orders = _orders(len(protocol["conditions"]))
    return 2 * orders if protocol["counterbalance_keys"] else orders

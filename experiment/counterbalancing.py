"""Which order of conditions a participant gets."""

from collections.abc import Sequence

from .record import Record


def next_place(participant: str, group: str, protocol_name: str, records: Sequence[Record]) -> int:
    """The participant's place in the counterbalancing. `records` are those of the whole study."""
    peers = [record for record in records if record.is_of(protocol_name)]
    own = [record for record in peers if record.participant == participant]
    return own[0].place if own else len({record.participant for record in peers})

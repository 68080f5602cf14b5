"""Bring the record of an earlier format up to today's."""

from functools import cache
from typing import Any

from ..config.settings import read_preset

FORMAT = 2


def migrate(fields: dict[str, Any]) -> dict[str, Any]:
    """The same session, described in today's format."""
    if fields["timeprior_format"] == 1:
        return _from_format_1(fields)
    return fields


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """What did not exist then is off. Texts that did not exist are the presets', so that they count as no change."""
    protocol = fields["protocol"] | {"counterbalance_keys": False}
    protocol["text"] = _preset("shared")["text"] | protocol["text"]
    if protocol["task"] == "categorization":
        protocol["demonstration"] = _preset("categorization")["demonstration"] | {"times": 0}
    return fields | {"timeprior_format": 2, "protocol": protocol, "placed_within_group": False}


@cache
def _preset(name: str) -> dict[str, Any]:
    return read_preset(name).values

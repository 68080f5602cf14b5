"""The keys that a protocol needs."""

from ..config import Protocol
from .protocols import conditions


def response_keys(protocol: Protocol) -> list[str]:
    blocks = conditions(protocol).values()
    return list(dict.fromkeys(key for block in blocks for key in block.model_dump()["keys"].values()))

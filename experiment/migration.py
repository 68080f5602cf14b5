"""Bring the record of an earlier format up to today's."""

from typing import Any

FORMAT = 2


def migrate(fields: dict[str, Any]) -> dict[str, Any]:
    """The same session, described in today's format."""
    return fields | {"timeprior_format": FORMAT}

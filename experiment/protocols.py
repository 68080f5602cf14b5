"""Load a protocol from a preset or a file, and refuse one that cannot be run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..config import Booth, Protocol, UserError
from ..config.settings import Layer, differences, read_overrides, read_preset, read_toml, unknown, validate
from .former_texts import misleads, with_todays_defaults
from .instructions import require_swappable
from .schedule import Schedule
from .tasks import TASKS
from .trial import Rates

PRESETS = (
    "discrimination",
    "reproduction-visual",
    "reproduction-auditory",
    "bisection-visual",
    "bisection-auditory",
    "categorization",
)
_WHOLE_PROTOCOL = ("task", "name", "sessions", "counterbalance_keys", "conditions")


def load_protocol(protocol: str | Path | Protocol, overrides: Iterable[str] = ()) -> Protocol:
    """A preset by name, or a TOML file laid over its task's preset. Each override is "KEY=VALUE"."""
    loaded = resolve([*_layers(protocol), *read_overrides(overrides)])
    # Former default texts stay while they are true, so that a study under way keeps its wording.
    if _misleading(loaded):
        return resolve([Layer(f"protocol {loaded.name}", with_todays_defaults(loaded.model_dump()))])
    return loaded


def _layers(protocol: str | Path | Protocol) -> list[Layer]:
    if isinstance(protocol, Protocol):
        return [Layer(f"protocol {protocol.name}", protocol.model_dump())]
    if protocol in PRESETS:
        own = read_preset(str(protocol))
    elif Path(protocol).suffix or Path(protocol).exists():
        own = read_toml(protocol)
    else:
        raise UserError(f"{unknown('preset', protocol, PRESETS)} A file's name ends in .toml.")
    named = Layer(f"{own.origin} (set name, or rename the file)", {"name": Path(protocol).stem})
    return [named, own]


def resolve(layers: list[Layer]) -> Protocol:
    """Lay settings over the defaults of the task that they name."""
    naming = [layer for layer in layers if "task" in layer.values]
    if not naming:
        origin = [layer.origin for layer in layers if layer.origin != "--set"][-1]
        raise UserError(f"{origin}: the key 'task' is required. Allowed: {', '.join(TASKS)}.")
    name = naming[0].values["task"]
    if not isinstance(name, str) or name not in TASKS:
        raise UserError(f"{naming[0].origin}: {unknown('task', name, TASKS)}")
    if naming[-1].values["task"] != name:
        raise UserError(f"{naming[-1].origin}: task cannot be changed. Choose another protocol.")
    task = TASKS[name]
    protocol = validate(task.protocol_type, [read_preset("shared"), read_preset(task.preset), *layers])
    for condition, block in conditions(protocol, naming[0].origin).items():
        if block.counterbalance_keys:
            require_swappable(block, naming[0].origin + (f", in the condition {condition}" if condition else ""))
    return protocol


def conditions(protocol: Protocol, origin: str = "protocol") -> dict[str, Protocol]:
    """Each condition's own complete protocol. Without conditions there is one, whose name is empty."""
    base = Layer(origin, protocol.model_dump(exclude={"conditions"}))
    resolved = {}
    for name, changes in protocol.conditions.items():
        own = Layer(f"{origin}, in [conditions.{name}]", changes)
        if fixed := [key for key in _WHOLE_PROTOCOL if key in changes]:
            raise UserError(f"{own.origin}: {fixed[0]} cannot differ between conditions.")
        resolved[name] = validate(type(protocol), [base, own])
    return resolved or {"": protocol}


def protocol_changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """How the protocols of two records differ, leaving out what is only a newer version's wording."""
    return [] if old == new else differences(_comparable(old), _comparable(new))


def _comparable(settings: dict[str, Any]) -> dict[str, Any]:
    protocol = resolve([Layer(f"protocol {settings['name']}", settings)])
    todays = with_todays_defaults(protocol.model_dump())
    del todays["text"]["unfocused"]  # no part of the design, and a study under way may only now translate it
    if _misleading(protocol):  # putting false instructions right is a real change
        todays |= protocol.model_dump(include={"instructions", "conditions"})
    return todays


def _misleading(protocol: Protocol) -> bool:
    return any(misleads(block) for block in conditions(protocol).values())


def require_fit(protocol: Protocol, booth: Booth) -> None:
    """Refuse a stimulus that is too big for the screen, or too brief for its rate."""
    for block in Schedule(conditions(protocol), Rates(booth.refresh_hz), seed=0).blocks:
        for disc in (block.task.stimuli.dot, *block.task.stimuli.discs):
            for offset_deg, size_px in zip((disc.x_deg, disc.y_deg), booth.size_px, strict=True):
                if booth.offset_px(abs(offset_deg)) + booth.offset_px(disc.diameter_deg / 2) > size_px / 2:
                    raise UserError(
                        f"A disc of {disc.diameter_deg:g}° at ({disc.x_deg:g}°, {disc.y_deg:g}°) does not fit the "
                        f"screen from {booth.distance_cm:g} cm. Sit closer, or change the protocol's [stimulus]."
                    )

"""The parts of the booth check that need a person: the keys, and a ruler."""

from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from ..config import Booth, UserError

if TYPE_CHECKING:
    from .psychopy_rig import PsychoPyRig

_RULER_CM = 10
WAIT_S = 60


class Check(NamedTuple):
    """`passed` is None where it was skipped."""

    name: str
    passed: bool | None
    measured: str
    remedy: str = ""


def check_keys(rig: "PsychoPyRig", keys: Sequence[str], ask: bool) -> Check:
    """Each key has to arrive under its name, both pressed and released."""
    try:
        rig.keyboard.require(keys)
    except UserError as error:
        return Check("keyboard", False, "a response key is missing", str(error))
    skipped = Check("keyboard", None, "no key was tried", "Run the check without --yes, and press the keys.")
    if not ask:
        return skipped
    waiting, pressed, stray = list(keys), set[str](), ""
    picture, deadline = [rig.window.text(_prompt(waiting, stray))], monotonic() + WAIT_S
    while waiting and monotonic() < deadline:
        for _, key, down in rig.keys_during(picture):
            if down and key == "escape":
                return skipped._replace(measured=f"{_listed(waiting)} skipped")
            if down:
                pressed.add(key)
                stray = "" if key in keys else key or "a key without a name"
            elif key in pressed and key in waiting:
                waiting.remove(key)
                deadline = monotonic() + WAIT_S
            picture = [rig.window.text(_prompt(waiting, stray))]
    if not waiting:
        return Check("keyboard", True, f"{_listed(keys)} arrived, pressed and released")
    remedy = (
        "Set the system's keyboard layout to the one on the keys, or choose others under [keys] in the protocol. "
        "On macOS, allow the terminal Input Monitoring, under Privacy & Security."
    )
    return Check("keyboard", False, f"{_listed(waiting)} did not arrive in {WAIT_S} s", remedy)


def _prompt(waiting: Sequence[str], stray: str) -> str:
    note = f"That was {stray.upper()}." if stray else "Escape skips this."
    return f"Press each of these keys:\n\n{_listed(waiting)}\n\n{note}"


def _listed(keys: Sequence[str]) -> str:
    return ", ".join(key.upper() for key in keys)


def check_size(rig: "PsychoPyRig", booth: Booth) -> list[Check]:
    """A person measures a square, and answers by holding a key."""
    text = (
        f"Measure the square: both sides should be {_RULER_CM} cm.\nIf they are, hold the space bar for a second. "
        "If not, hold N."
    )
    picture = [
        rig.window.text(text, y=0.38, room=0.2),
        rig.window.square(_RULER_CM * booth.size_px[0] / booth.width_cm, [255] * 3),
    ]
    start, deadline = rig.window.flip(picture), monotonic() + WAIT_S
    pressed: dict[str, float] = {}
    while "escape" not in pressed and monotonic() < deadline:
        for time, key, down in rig.keys_during(picture):
            if down and time > start:
                pressed[key] = time
            elif key in pressed and key in ("space", "n"):
                remedy = (
                    "Correct width_cm in the booth file. If the sides differ, "
                    "choose a resolution with the screen's own shape."
                )
                right = key == "space"
                size = Check("stimulus size", right, f"the square is {'' if right else 'not '}{_RULER_CM} cm", remedy)
                return [Check("key hold", True, f"read as {time - pressed[key]:.3f} s"), size]
    return [Check("stimulus size and key hold", None, "not confirmed", "Run the check again with a ruler at hand.")]

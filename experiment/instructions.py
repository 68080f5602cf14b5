"""The parts from which the tasks write their instructions, and the names that keys have in any text."""

import re
import string
from collections.abc import Mapping

from ..config import Protocol, UserError
from ..config.protocol import AUTO, Feedback, Stimulus

_IN_ENGLISH = {
    "space": "the space bar",
    "comma": "the comma key",
    "period": "the full stop key",
    "slash": "the / key",
    **{side: f"the {side} arrow" for side in ("left", "right", "up", "down")},
    **{f"num_{digit}": f"{digit} on the number pad" for digit in string.digits},
}
_IN_ANY_LANGUAGE = {
    **{"left": "←", "right": "→", "up": "↑", "down": "↓", "comma": "[ , ]", "period": "[ . ]", "slash": "[ / ]"},
    **{f"num_{digit}": f"Num {digit}" for digit in string.digits},
}


def english_name(key: str) -> str:
    return _IN_ENGLISH.get(key, key.upper())


def key_name(key: str, protocol: Protocol) -> str:
    """A lab's own instructions may be in any language, so English words are kept out of them."""
    usual = english_name(key) if protocol.instructions == AUTO else _IN_ANY_LANGUAGE.get(key, key.upper())
    return protocol.text.key_names.get(key, usual)


def fill(text: str, values: Mapping[str, object]) -> str:
    """Only these names are replaced: any other brace is the user's own text."""
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text


def markers(stimulus: Stimulus) -> str:
    return "brief flashes" if stimulus.modality == "visual" else "brief tones"


def duration(stimulus: Stimulus) -> str:
    """What a duration is, to someone who is about to judge one."""
    if not stimulus.filled:
        return f"the time between two {markers(stimulus)}"
    return "the time for which a disc is shown" if stimulus.modality == "visual" else "the time for which a tone sounds"


def feedback_meaning(tones: Feedback, right: str = "right", wrong: str = "wrong") -> str:
    if tones.correct_hz == tones.incorrect_hz:
        return "A tone follows each answer."
    if_right, if_wrong = ("high", "low") if tones.correct_hz > tones.incorrect_hz else ("low", "high")
    return (
        f"After you answer, a {if_right} tone means that you were {right}, and a {if_wrong} one that you were {wrong}."
    )


def require_swappable(protocol: Protocol, origin: str) -> None:
    """Where keys are swapped, a text that spells them out would teach half the participants the wrong ones."""
    settings = protocol.model_dump()
    keys = settings["keys"]
    holders = [f"{{{response}}}" for response in keys]
    advice = f"should name the keys as {' and '.join(holders)}, since counterbalance_keys swaps them for some people."
    if protocol.instructions != AUTO and not all(holder in protocol.instructions for holder in holders):
        raise UserError(f"{origin}: instructions {advice}")
    texts = {"instructions": protocol.instructions}
    for table in ("text", "demonstration"):
        texts |= {f"{table}.{name}": text for name, text in settings.get(table, {}).items() if isinstance(text, str)}
    names = [key_name(key, protocol) for key in keys.values()]
    for setting, text in texts.items():
        if all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names):
            raise UserError(f"{origin}: {setting} spells out {' and '.join(names)}. It {advice}")

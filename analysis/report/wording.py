"""Numbers and lists as a paper writes them."""

import math
from collections.abc import Sequence


def decimals(size: float) -> int:
    """Three below 1, and fewer above."""
    return 4 if 0 < size < 0.01 else 3 if size < 1 else 2 if size < 100 else 1


def number(value: float, digits: int | None = None) -> str:
    if math.isnan(value):
        return "—"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    text = f"{abs(value):,.{decimals(abs(value)) if digits is None else digits}f}"
    return f"−{text}" if value < 0 and text.strip("0.") else text


def interval(estimate: float, low: float, high: float, digits: int | None = None) -> str:
    """All three have the same decimals: by default enough for the estimate, or for the interval if that is wider."""
    reach = (high - low) / 2
    if digits is None:
        digits = decimals(max(abs(estimate), reach if reach < 1 else 0))
    ends = "" if math.isnan(low) else f" [{number(low, digits)}, {number(high, digits)}]"
    return number(estimate, digits) + ends


def p_value(p: float) -> str:
    if math.isnan(p):
        return "—"
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def bayes_factor(bf: float) -> str:
    return "< 0.001" if bf < 0.001 else "> 1,000" if bf > 1000 else number(bf)


def equals(text: str) -> str:
    """For "p < .001" and "p = .030" alike."""
    return text if text.startswith(("<", ">")) else f"= {text}"


def count(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if n == 1 else 's'}"


def listing(items: Sequence[str], most: int = 12, joiner: str = "and") -> str:
    items = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else list(items)
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def within(where: str, sentence: str) -> str:
    return f"[{where}] {sentence}" if where else sentence

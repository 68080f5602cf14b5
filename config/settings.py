"""Read TOML settings, lay them over their defaults and validate them."""

import difflib
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from .errors import UserError


class Settings(BaseModel):
    """A table of settings that refuses unknown keys and values of the wrong type."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


class Layer(NamedTuple):
    """Settings and where they came from, for messages."""

    origin: str
    values: dict[str, Any]


def read_toml(path: str | Path) -> Layer:
    try:
        return Layer(str(path), tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error


def preset_text(name: str) -> str:
    return (files("timeprior.config") / "presets" / f"{name}.toml").read_text(encoding="utf-8")


def read_preset(name: str) -> Layer:
    return Layer(f"preset {name}", tomllib.loads(preset_text(name)))


def read_overrides(assignments: Iterable[str]) -> list[Layer]:
    """One layer for each KEY=VALUE. A value that is not TOML is text, so that words need no quotes."""
    layers = []
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment}: write KEY=VALUE, such as trials=80.")
        try:
            value: Any = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        for part in reversed(key.split(".")):
            value = {part.strip(): value}
        layers.append(Layer("--set", value))
    return layers


def validate(model: type[S], layers: Sequence[Layer]) -> S:
    """Merge the layers, later over earlier, and name the origin and key of each mistake."""
    try:
        return model.model_validate(reduce(_merge, (layer.values for layer in layers)))
    except ValidationError as error:
        lines = [f"{_origin(layers, fault['loc'])}: {_explain(model, fault)}" for fault in error.errors()]
        raise UserError("\n".join(dict.fromkeys(lines))) from error


def unknown(what: str, name: object, allowed: Iterable[str]) -> str:
    """A sentence for a name that does not exist, with the likeliest one and all the others."""
    allowed = list(allowed)
    close = difflib.get_close_matches(str(name).rpartition(".")[2].lower(), allowed, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"unknown {what} {name!r}.{hint} Allowed: {', '.join(allowed)}."


def one_of(what: str, allowed: Collection[str]) -> AfterValidator:
    """For a setting that names something."""

    def known(name: str) -> str:
        if name not in allowed:
            raise ValueError(unknown(what, name, allowed).rstrip("."))
        return name

    return AfterValidator(known)


def differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Each key whose value differs, with both values where they are short."""
    found = []
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if isinstance(was, dict) and isinstance(now, dict):
            found += differences(was, now, f"{prefix}{key}.")
        elif was != now:
            values = f" ({was} to {now})"
            found.append(prefix + key + (values if len(values) < 70 else ""))
    return found


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _origin(layers: Sequence[Layer], location: tuple[int | str, ...]) -> str:
    """The last layer that reaches furthest along the key."""

    def depth(layer: Layer) -> int:
        table: Any = layer.values
        for reached, key in enumerate(location):
            if not isinstance(table, dict):
                break
            if key not in table:
                return reached
            table = table[key]
        return len(location)

    return max(reversed(layers), key=depth).origin


def _explain(model: type[BaseModel], fault: ErrorDetails) -> str:
    path = [part for part in fault["loc"] if isinstance(part, str)]
    key = ".".join(path)
    match fault["type"]:
        case "extra_forbidden":
            table: Any = model
            for part in path[:-1]:
                table = table.model_fields[part].annotation
                table = next(iter(get_args(table)), table)  # a list of tables has the keys of its items
            return unknown("key", key, table.model_fields)
        case "missing":
            return f"the key {key!r} is required."
        case "model_type":
            return f"{key} should be a table, headed [{key}]."
    rule = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if isinstance(fault["input"], dict):  # a rule between the keys of one table
        return f"in [{key}], {rule}." if key else f"{rule}."
    return f"{key} cannot be {fault['input']!r}: {rule[0].lower()}{rule[1:]}."

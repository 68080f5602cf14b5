"""A --columns file: how another layout maps onto ours."""

import codecs
import json
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...config import UserError
from ...config.settings import Layer, Settings, one_of, read_toml, validate
from ..settings import TaskName, Text
from .cells import READ, UNITS, tidy
from .sheets import Cells, Sheet, plain


def _pattern(pattern: str) -> str:
    try:
        if re.compile(pattern).groups != 1:
            raise ValueError("it needs one pair of brackets, around the part to take")
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from error
    return pattern


def _encoding(name: str) -> str:
    try:
        return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
    except LookupError as error:
        raise ValueError("it should be an encoding such as utf-8, cp1252 or utf-16") from error


Ours = Annotated[str, one_of("column", READ)]
Unit = Literal["s", "ms"]
Texts = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Mapping(Settings):
    task: TaskName | None = None
    unit: Unit = "s"
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8-sig"
    header: list[str] = Field(default_factory=list)
    missing: Texts = Field(default_factory=list)
    columns: dict[Ours, Texts] = Field(default_factory=dict)
    units: dict[Ours, Unit] = Field(default_factory=dict)
    constants: dict[Ours, Text] = Field(default_factory=dict)
    file_name: dict[Ours, Annotated[str, AfterValidator(_pattern)]] = Field(default_factory=dict)
    values: dict[Ours, dict[str, Text]] = Field(default_factory=dict)
    keep: dict[str, Texts] = Field(default_factory=dict)
    valid: dict[str, Texts] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        given = [*self.columns, *self.constants, *self.file_name, *(["task"] if self.task else [])]
        if twice := [column for column in given if given.count(column) > 1]:
            raise ValueError(f"{twice[0]} is given in two places")
        return self

    @property
    def theirs(self) -> list[str]:
        return [*(name for names in self.columns.values() for name in names), *self.keep, *self.valid]

    def scale(self, column: str) -> float:
        return UNITS[self.units.get(column, self.unit)]

    def apply(self, sheet: Sheet, file_name: str) -> Sheet:
        """The sheet with our columns and values, and only the rows to keep."""
        size, cells = len(sheet.rows), sheet.cells
        # A column that already has our name is taken, unless it was mapped to another.
        used = {plain(name) for names in self.columns.values() for name in names}
        mapped = {column: cells[column] for column in READ if column in cells and column not in used}
        for column, names in self.columns.items():
            parts = [cells[plain(name)] for name in names]
            mapped[column] = parts[0] if len(parts) == 1 else _join(parts)
        missing = {_key(code) for code in self.missing}
        for column, column_cells in mapped.items():
            labels = {_key(theirs): ours for theirs, ours in self.values.get(column, {}).items()}
            if column not in ("participant", "trial", "session"):
                labels = dict.fromkeys(missing, "") | labels
            if labels:
                mapped[column] = _each(column_cells, lambda cell, labels=labels: labels.get(_key(cell), cell))
        constants = self.constants | ({"task": self.task} if self.task else {})
        for column, pattern in self.file_name.items():
            if not (match := re.search(pattern, file_name)):
                raise UserError(f"{sheet.name}: its name does not match file_name.{column}, {pattern!r}.")
            constants[column] = self.values.get(column, {}).get(match[1], match[1])
        mapped |= {column: np.full(size, value, object) for column, value in constants.items()}
        if self.valid:
            mapped["valid"] = np.where(_meets(sheet, self.valid), mapped.get("valid", "1"), "0").astype(object)
        keep = _meets(sheet, self.keep)
        mapped = {column: column_cells[keep] for column, column_cells in mapped.items()}
        return Sheet(sheet.name, sheet.header, sheet.rows[keep], mapped, sheet.blank)


Columns = str | Path | dict[str, Any] | None


def load_mapping(columns: Columns) -> Mapping | None:
    if columns is None:
        return None
    return validate(Mapping, [Layer("columns", columns) if isinstance(columns, dict) else read_toml(columns)])


def template(header: Sequence[str], required: dict[str, Collection[str]]) -> str:
    """A mapping to fill in, for a layout that we do not know."""
    needs = [f"# {task}: {', '.join(columns)}" for task, columns in required.items()]
    example = json.dumps(header[0] if header else "subject", ensure_ascii=False)
    return "\n".join(
        [
            f"Its columns are: {', '.join(header[:60]) or 'none'}{', …' if len(header) > 60 else ''}.",
            "Fill in a file like this, and pass it with --columns:\n",
            f'task = "discrimination"  # or {", ".join(list(required)[1:])}',
            'unit = "s"               # or "ms"',
            f"[columns]                # ours = theirs, such as participant = {example}",
            *(f'{column} = ""' for column in ("participant", "trial", *next(iter(required.values())))),
            "[values.response]        # theirs = ours",
            '1 = "shorter"',
            '2 = "longer"\n',
            *needs,
        ]
    )


def _key(cell: str) -> str:
    """1, 1.0 and 1,0 are one code, and so are Left and left."""
    text = tidy(cell).casefold()
    try:
        return repr(float(text.replace(",", ".")))
    except ValueError:
        return text


def _each(cells: Cells, change: Callable[[str], object]) -> Cells:
    codes, distinct = pd.factorize(cells)
    return np.array([change(cell) for cell in distinct], object)[codes]


def _join(parts: list[Cells]) -> Cells:
    return np.array([" / ".join(map(tidy, cells)) for cells in zip(*parts, strict=True)], object)


def _meets(sheet: Sheet, rules: dict[str, list[str]]) -> np.ndarray:
    meets = np.ones(len(sheet.rows), bool)
    for name, allowed in rules.items():
        keys = {_key(value) for value in allowed}
        meets &= _each(sheet.cells[plain(name)], lambda cell, keys=keys: _key(cell) in keys).astype(bool)
    return meets

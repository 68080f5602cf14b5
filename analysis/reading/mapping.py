"""A --columns file: how another layout maps onto ours."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...config.columns import COLUMNS
from ...config.settings import Layer, Settings, one_of, read_toml, unknown, validate
from ...experiment.tables.header import Header, plain
from ...experiment.tables.values import READ
from ..settings import TaskName, Text
from ..tasks import TASKS
from .cells import UNITS
from .formula import Formula
from .required import CHOICES, lacking

ONE_ROW_PER_TRIAL = (
    "timeprior needs one row per trial: reshape the table, as with pivot_longer in R or wide_to_long in pandas."
)
# Counts say nothing of single trials.
_NOT_WITH_COUNTS = ("trial", "response", "rt_s", "staircase_delta", "reproduced_s")
_NUMERIC = [column for column in READ if COLUMNS[column].kind not in ("text", "label")]


def _pattern(pattern: str) -> str:
    try:
        if re.compile(pattern).groups != 1:
            raise ValueError("it needs one pair of brackets, around the part to take")
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from error
    return pattern


def _encoding(name: str) -> str:
    try:
        is_utf_8 = "é".encode(name, errors="replace") == "é".encode()
    except (LookupError, UnicodeError) as error:
        raise ValueError("it should be an encoding such as utf-8, cp1252 or utf-16") from error
    return "utf-8-sig" if is_utf_8 else name


def _formula(text: str) -> str:
    Formula(text)
    return text


def _named(names: list[str]) -> list[str]:
    if not names or not all(name.strip() for name in names):
        raise ValueError("name a column of theirs, or leave the line out")
    return names


Ours = Annotated[str, one_of("column", READ)]
OurNumbers = Annotated[str, one_of("column of numbers", _NUMERIC)]
Unit = Literal["s", "ms"]
Texts = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Mapping(Settings):
    task: TaskName | None = None
    unit: Unit | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    header: list[str] = Field(default_factory=list)
    missing: Texts = Field(default_factory=list)
    columns: dict[Ours, Annotated[Texts, AfterValidator(_named)]] = Field(default_factory=dict)
    compute: dict[OurNumbers, Annotated[str, AfterValidator(_formula)]] = Field(default_factory=dict)
    counts: dict[str, Text] = Field(default_factory=dict)
    units: dict[Ours, Unit] = Field(default_factory=dict)
    constants: dict[Ours, Text] = Field(default_factory=dict)
    file_name: dict[str, Annotated[str, AfterValidator(_pattern)]] = Field(default_factory=dict)
    values: dict[Ours, dict[str, Text]] = Field(default_factory=dict)
    keep: dict[str, Texts] = Field(default_factory=dict)
    valid: dict[str, Texts] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        if twice := [column for column in self.given if self.given.count(column) > 1]:
            raise ValueError(f"{twice[0]} is given in two places")
        return self

    @model_validator(mode="after")
    def _every_part_is_used(self) -> Self:
        for part in self.file_name:
            if part not in READ and plain(part) not in map(plain, self.named):
                hint = unknown("column", part, READ).rstrip(".")
                raise ValueError(f"a part of [file_name] must be used in [columns], or be a column of ours: {hint}")
        return self

    @model_validator(mode="after")
    def _times_are_not_joined(self) -> Self:
        for column, names in self.columns.items():
            if column.endswith("_s") and len(names) > 1 and column not in self.values:
                raise ValueError(
                    f"{column} names several columns, but a trial has one. If they are different trials, "
                    f"{ONE_ROW_PER_TRIAL} If they are parts of one duration, use [compute]"
                )
        return self

    @model_validator(mode="after")
    def _counts_are_complete(self) -> Self:
        if not self.counts:
            return self
        choices = [TASKS[self.task].responses] if self.task else CHOICES
        if not all(choices):
            raise ValueError(f"[counts] is for tasks of choices, and {self.task} needs one row per trial")
        if len(self.counts) != 2 or self.counted not in choices:
            allowed = "; or of ".join(f"{first}, {second} and total" for first, second in choices)
            raise ValueError(f"[counts] needs two of {allowed}")
        if len({plain(name) for name in self.counts.values()}) == 1:
            raise ValueError("[counts] names the same column twice")
        if single := [column for column in self.given if column in _NOT_WITH_COUNTS]:
            raise ValueError(f"{single[0]} cannot be given beside [counts], whose rows are not single trials")
        return self

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        return {column: Formula(text) for column, text in self.compute.items()}

    @cached_property
    def counted(self) -> tuple[str, ...]:
        """The two responses that [counts] is about."""
        return next((responses for responses in CHOICES if set(self.counts) <= {*responses, "total"}), ())

    @cached_property
    def our_parts(self) -> list[str]:
        """The parts of the file's name that are our columns as they stand, and not joined into themselves."""
        ours = [part for part in self.file_name if part in READ]
        return [part for part in ours if part not in map(plain, self.columns.get(part, []))]

    @cached_property
    def given(self) -> list[str]:
        """Our columns for which the mapping names a source."""
        return [*self.columns, *self.compute, *self.constants, *self.our_parts, *(["task"] if self.task else [])]

    @cached_property
    def named(self) -> list[str]:
        """Their columns, and the parts of the file's name, that the mapping draws on."""
        names = [name for names in self.columns.values() for name in names]
        names += [name for formula in self.formulas.values() for name in formula.columns]
        return [*names, *self.counts.values(), *self.keep, *self.valid]

    @cached_property
    def theirs(self) -> list[str]:
        parts = {plain(part) for part in self.file_name}
        return [name for name in self.named if plain(name) not in parts]

    def unmapped(self, names: Collection[str]) -> list[str]:
        """Their columns that are taken because they have our names. One that is mapped to another is not."""
        used = set()
        for column, sources in self.columns.items():
            taken = {plain(name) for name in sources}
            if column == "participant" and len(sources) > 1:  # a group that is joined into the ID is still the group
                taken.discard("group")
            used |= taken
        if self.counts:
            used |= {*_NOT_WITH_COUNTS, *map(plain, self.counts.values())}
        return [column for column in READ if column in names and column not in used and column not in self.given]

    def gives(self, names: Collection[str]) -> set[str]:
        """Our columns, from a table with these. The rows' order stands in for `trial`."""
        return {*self.unmapped(names), *self.given, "trial", *(["response"] if self.counts else [])}

    def absent(self, names: Collection[str]) -> list[str]:
        return [name for name in self.theirs if plain(name) not in names]

    def fits(self, names: Collection[str]) -> bool:
        return not self.absent(names) and not lacking(self.gives(names), self.task)

    def fits_rows(self, header: Header) -> bool:
        """Without a header row, only its shape tells a table of trials. A row may end in a delimiter."""
        return header.has_numbers and header.width in (len(self.header), len(self.header) + 1)

    def stated_unit(self, column: str) -> Unit | None:
        return self.units.get(column) or self.unit

    def scale(self, column: str) -> float:
        return UNITS[self.stated_unit(column) or "s"]


Columns = str | Path | dict[str, Any] | None


def load_mapping(columns: Columns) -> Mapping | None:
    if columns is None:
        return None
    return validate(Mapping, [Layer("columns", columns) if isinstance(columns, dict) else read_toml(columns)])

"""A formula of [compute]: arithmetic on columns. It is parsed as Python, but never run as Python."""

import ast
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_OPERATORS = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power}
_SIGNS = {ast.UAdd: np.positive, ast.USub: np.negative}
_LONGEST = 300
_RULE = "it may have only columns, numbers, brackets and + - * / **. Put `backticks` around a name with spaces or signs"

Numbers = NDArray[np.float64]


class Formula:
    """Raises ValueError for anything but arithmetic."""

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST} characters")
        self._quoted: dict[str, str] = {}
        source = re.sub(r"`([^`]+)`", self._stand_in, text).strip()
        if "#" in source:  # Python would drop the rest as a comment
            raise ValueError(_RULE)
        try:
            self._tree = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError) as error:
            raise ValueError(_RULE) from error
        self.columns = list(dict.fromkeys(self._columns_in(self._tree)))
        if not self.columns:
            raise ValueError("it names no column. A fixed value belongs in [constants]")

    def evaluate(self, columns: Mapping[str, Numbers]) -> Numbers:
        """NaN where a step has no finite result. All steps are in floating point, so even a huge power is quick."""
        with np.errstate(all="ignore"):
            return self._value(self._tree, columns)

    def _stand_in(self, quoted: re.Match[str]) -> str:
        name = f"_quoted_{len(self._quoted)}_"
        self._quoted[name] = quoted[1]
        return f" {name} "

    def _columns_in(self, node: ast.expr) -> list[str]:
        match node:
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._columns_in(left) + self._columns_in(right)
            case ast.UnaryOp(sign, operand) if type(sign) in _SIGNS:
                return self._columns_in(operand)
            case ast.Constant(number) if type(number) in (int, float):
                return []
        return [self._name(node)]

    def _name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self._quoted.get(name, name)
            case ast.Attribute(owner, name):  # PsychoPy's key_resp.rt
                return f"{self._name(owner)}.{name}"
        raise ValueError(_RULE)

    def _value(self, node: ast.expr, columns: Mapping[str, Numbers]) -> Numbers:
        match node:
            case ast.BinOp(left, operator, right):
                first, second = self._value(left, columns), self._value(right, columns)
                value = _OPERATORS[type(operator)](first, second)
                return np.where(np.isfinite(first) & np.isfinite(second) & np.isfinite(value), value, np.nan)
            case ast.UnaryOp(sign, operand):
                return _SIGNS[type(sign)](self._value(operand, columns))
            case ast.Constant(number):
                return np.array(float(str(number)))
        return columns[self._name(node)]

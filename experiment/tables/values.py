"""What one cell says, however it was typed or saved."""

import math
import re
import unicodedata
from functools import lru_cache

from ...config.columns import COLUMNS

# The columns that analysis reads. The booth writes more, for people to read.
READ = tuple(name for name in COLUMNS if not name.startswith("planned_") and name not in ("gap_s", "correct"))

NO_NAME = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null"}
NO_VALUE = {text.casefold() for text in NO_NAME} | {"none", "undefined", "-", ".", "--", "[]"}
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_ITEM = re.compile(r"""u?'([^']*)'|u?"([^"]*)"|np\.float\d+\(([^)]*)\)|([^,\s]+)""")

Meaning = float | str | None


def tidy(cell: object) -> str:
    """A list of one item, as PsychoPy Builder writes, is that item."""
    text = unicodedata.normalize("NFC", str(cell)).strip()
    items = list_items(text)
    return items[0] if len(items) == 1 else text


def list_items(text: str) -> list[str]:
    """The items of a cell such as ['f', 'j'], and none for any other cell."""
    if not (text.startswith("[") and text.endswith("]")):
        return []
    return ["".join(groups).strip() for groups in _ITEM.findall(text[1:-1])]


def number(cell: object) -> float | None:
    """None for a cell with no value, and a ValueError for text."""
    text = tidy(cell).casefold().replace("−", "-")
    if text in NO_VALUE:
        return None
    value = float(_TRUTH.get(text, text).replace(",", ".").replace("_", "?"))
    return value if math.isfinite(value) else None


@lru_cache(maxsize=1 << 16)
def meaning(cell: str) -> Meaning:
    """What is left of a cell after any spreadsheet: 02 and 2 are one, as are 0.3 and 0,30, and Long and long."""
    try:
        value = number(cell)
    except ValueError:
        return tidy(cell).casefold()
    return None if value is None else round(value, 6)

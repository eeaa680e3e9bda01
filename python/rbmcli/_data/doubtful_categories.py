"""Signs that a column's categories are not what the user meant."""

from collections import Counter
from collections.abc import Sequence

from rbmcli._data.variables import Category
from rbmcli._system.text import listed

# What SAS, Stata, databases and genotype callers write.
_MAY_BE_MISSING = {".", "--", "NN", "./.", "NULL", "null"}
_MANY_WORDS = 20
_FEW_ROWS_EACH = 5


def doubt_about(values: Sequence[Category], rows: int) -> str | None:
    words = [value for value in values if isinstance(value, str) and not value.isdecimal()]
    if len(words) > _MANY_WORDS and rows < _FEW_ROWS_EACH * len(values):
        return (
            f"has {len(values)} categories in {rows:,} rows, such as {words[0][:30]!r}, and "
            "samples will repeat them. Leave out names, dates and free text with --columns, and "
            "give numbers without their units."
        )
    strays = [word for word in words if word in _MAY_BE_MISSING]
    if strays := strays or words * (len(values) > 2 * len(words)):
        return (
            f"has {listed([repr(word[:30]) for word in strays])} among its categories. A missing "
            "cell is empty, ? or NA."
        )
    spellings = Counter(word.casefold() for word in words)
    if alike := [name for name, count in spellings.items() if count > 1 < len(name)]:
        return f"has {listed(alike)} in several cases, which are kept apart."
    return None

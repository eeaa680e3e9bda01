"""How a table spells its values: as numbers, or as one of the usual pairs of words."""

from collections import Counter
from dataclasses import dataclass

from rbmcli._data.reading import Reading
from rbmcli._data.tables.lines import decode
from rbmcli._native import core

# By the names of the core's spellings.
WORDS = {
    "FALSE_TRUE": ("false", "true"),
    "NO_YES": ("no", "yes"),
    "F_T": ("f", "t"),
    "N_Y": ("n", "y"),
}


def spelling_of(cell: bytes) -> str:
    return core.read_cell(cell)[0].name


@dataclass(frozen=True)
class Vocabulary:
    spellings: frozenset[str]  # that a value may have
    words: tuple[str, str] | None  # for off and on, in the table's own case
    decimal_comma: bool
    points_in_doubt: bool = False  # whether every point could divide thousands

    @classmethod
    def of(cls, cells: Counter[bytes], reading: Reading) -> "Vocabulary":
        """From the values of the first rows."""
        spellings = {cell: spelling_of(cell) for cell in cells}
        kinds: Counter[str] = Counter()
        for cell, spelling in spellings.items():
            if spelling not in ("TEXT", "MISSING"):
                kinds[spelling if spelling in WORDS else "NUMBER"] += cells[cell]
        kind = kinds.most_common(1)[0][0] if kinds else "NUMBER"
        if kind in WORDS and not reading.any_number:
            example = next(decode(cell) for cell in cells if spellings[cell] == kind)
            case = str.upper if example.isupper() else str.title if example.istitle() else str.lower
            off, on = map(case, WORDS[kind])
            return cls(frozenset({"MISSING", kind}), (off, on), False)

        allowed = {"MISSING", "NUMBER", *(WORDS if reading.any_number else ())}
        has_points = any(b"." in cell and spellings[cell] == "NUMBER" for cell in cells)
        has_commas = "DECIMAL_COMMA" in spellings.values() and not has_points
        if decimal_comma := reading.request.decimal_comma or has_commas:
            allowed |= {"DECIMAL_COMMA", "DOUBTFUL_COMMA"}
        elif not has_points and "DOUBTFUL_POINT" not in spellings.values():
            allowed.add("DECIMAL_COMMA")
        if has_points or not decimal_comma:
            allowed.add("DOUBTFUL_POINT")
        in_doubt = not has_points and "DOUBTFUL_POINT" in allowed & {*spellings.values()}
        return cls(frozenset(allowed), None, decimal_comma, in_doubt)

    def objection(self, cell: bytes, position: int) -> str:
        """Why the cell is not a value here."""
        spelling = spelling_of(cell)
        values = " and ".join(self.words) if self.words else "numbers"
        if spelling == "TEXT":
            return (
                f"the values are {values}. If the column is not data, leave it out with --columns "
                f"or --id-columns {position + 1}, or give --label-column. For categories, train "
                "with --units categorical or mixed."
            )
        if spelling in WORDS or self.words:
            return (
                f"the other values are {values}, and a table has one coding. To train on a "
                "mixture, give --threshold 0.5."
            )
        if spelling == "DOUBTFUL_POINT":
            return (
                "that point could divide thousands, since the decimals have commas. Save the table "
                "with no separator of thousands."
            )
        if spelling == "DECIMAL_COMMA":
            return "other numbers have a decimal point. To read both, give --decimal-comma."
        return (
            "that comma could divide thousands. If it is a decimal one, give --decimal-comma. "
            "If not, save the table with no separator of thousands."
        )

"""The kinds of value that options take."""

import math
import re
import string
from typing import Any

import click

from rbmcli._data.request import INPUT_FORMATS
from rbmcli._data.shape import Shape
from rbmcli._library.requests import LARGEST_COUNT

_FORMAT_NAMES = {
    **dict.fromkeys(("csv", "tsv"), "table"),
    **dict.fromkeys(("fasta", "a2m", "a3m", "stockholm"), "alignment"),
}
_DELIMITER_NAMES = {
    "none": "",
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
}


class Number(click.ParamType[float]):
    """A finite number in a range. Click's own ranges let NaN through, and clutter the help."""

    def __init__(self, low: float, high: float, whole: bool = False) -> None:
        self.name = "n" if whole else "x"
        self._low, self._high, self._whole = low, high, whole

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            number = int(value) if self._whole else float(value)
        except ValueError:
            number = math.nan
        if not self._low <= number <= self._high:
            kind, style = ("a whole number", ",") if self._whole else ("a number", "g")
            self.fail(
                f"{value!r} is not {kind} from {self._low:{style}} to {self._high:{style}}.",
                param,
                ctx,
            )
        return number


COUNT = Number(1, LARGEST_COUNT, whole=True)
COUNT_OR_ZERO = Number(0, LARGEST_COUNT, whole=True)
LARGEST_FLOAT = 3e38


class Auto(click.ParamType[float | None]):
    """A number, or `auto`, which becomes None."""

    def __init__(self, item: Number) -> None:
        self.name, self._item = item.name, item

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float | None:
        return None if value == "auto" else self._item.convert(value, param, ctx)


class Identity(click.ParamType[float]):
    """A share of equal cells, or `none`, which becomes 0."""

    name = "x|none"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        return 0 if value == "none" else Number(0.01, 1).convert(value, param, ctx)


class AutoList(click.ParamType[tuple[float | None, ...]]):
    """Such values with commas between them."""

    def __init__(self, item: Number) -> None:
        self.name, self._item = f"{item.name}[,...]", Auto(item)

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[float | None, ...]:
        return tuple(self._item.convert(part.strip(), param, ctx) for part in value.split(","))


class ShapeType(click.ParamType[Shape]):
    name = "WxH"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> Shape:
        match = re.fullmatch("([1-9][0-9]{0,5})[xX\N{MULTIPLICATION SIGN}]([1-9][0-9]{0,5})", value)
        if match is None:
            self.fail(f"{value!r} is not a width and a height, such as 64x64.", param, ctx)
        return Shape(int(match[1]), int(match[2]))


class FormatType(click.Choice[str]):
    def __init__(self) -> None:
        super().__init__(INPUT_FORMATS)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(_FORMAT_NAMES.get(value, value), param, ctx)


class DelimiterType(click.ParamType[str]):
    name = "char"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        delimiter: str = _DELIMITER_NAMES.get(value, value)
        if delimiter not in ("", "\t", " ", *set(string.punctuation) - set('"#+-.?')):
            self.fail(f"{value!r} is not a delimiter such as , ; | tab, space or none.", param, ctx)
        return delimiter


class PathType(click.Path):
    """The library checks that paths exist, so that all its errors read alike."""

    def __init__(self) -> None:
        super().__init__(readable=False, allow_dash=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value:
            self.fail("the path is empty.", param, ctx)
        return "-" if value == "/dev/stdout" else str(value)

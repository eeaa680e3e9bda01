"""What the functions of the interface share: their arguments, their messages and their errors."""

import math
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real

from numpy.typing import ArrayLike

from rbmcli._data.in_memory import InMemory
from rbmcli._library.requests import LARGEST_COUNT
from rbmcli._library.run import Run
from rbmcli._system.console import Console
from rbmcli._system.errors import RbmError
from rbmcli._system.resources import MOST_THREADS

Path = str | os.PathLike[str]
Data = ArrayLike | Path

# The library's messages name the options of the commands. These are also arguments here.
_ARGUMENTS = re.compile(
    r"--(units|method|k|epochs|updates|batch-size|chains|lr|weight-decay|binarize|reweight|seed"
    r"|valid-fraction|valid|depth|steps|sampler)\b(?!-)"
)
_ONLY_FOR_COMMANDS = re.compile(
    r", or give --format| To take columns in order.*| with --columns( or --id-columns)?"
)


def source(data: Data, name: str = "data") -> str | InMemory:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else InMemory(name, data)


def whole(name: str, value: int, least: int = 1, most: int = LARGEST_COUNT) -> int:
    if not isinstance(value, Integral) or not least <= value <= most:
        raise ValueError(f"{name} is {value!r}, but must be a whole number from {least} to {most}.")
    return int(value)


def whole_or_none(name: str, value: int | None) -> int | None:
    return None if value is None else whole(name, value)


def number(name: str, value: float, least: float = 0, most: float = 3e38) -> float:
    if not isinstance(value, Real) or math.isnan(value) or not least <= value <= most:
        raise ValueError(f"{name} is {value!r}, but must be a number from {least:g} to {most:g}.")
    return float(value)


def choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}.")
    return value


@contextmanager
def running(
    seed: int | None = None, threads: int | None = None, verbose: bool = False
) -> Iterator[Run]:
    seed = None if seed is None else whole("seed", seed, 0, 2**64 - 1)
    threads = None if threads is None else whole("threads", threads, 1, MOST_THREADS)
    try:
        yield Run.settle(seed, threads, _Listener(quiet=not verbose))
    except RbmError as error:
        raise RbmError(_in_python(str(error))) from None


def _in_python(text: str) -> str:
    text = _ONLY_FOR_COMMANDS.sub("", text)
    return _ARGUMENTS.sub(lambda match: f"`{match[1].replace('-', '_')}`", text)


class _Listener(Console):
    def warn(self, text: str) -> None:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals["__name__"].startswith("rbmcli."):
            frame, level = frame.f_back, level + 1
        warnings.warn(_in_python(text), stacklevel=level)

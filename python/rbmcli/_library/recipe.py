"""The settings of a training run, and the rules behind each `auto`."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from rbmcli._library.requests import RecipeRequest
from rbmcli._system.errors import UsageError
from rbmcli._system.text import counted

T = TypeVar("T")

_LEAST_EPOCHS = 20
_LEAST_UPDATES = 1500
_ARTICLE_RATE = 0.02
_WEIGHT_DECAY = 1e-4


@dataclass(frozen=True)
class Recipe:
    """Named as the options are. The last four have one value for each machine."""

    layers: tuple[int, ...]
    method: str
    k: int
    batch_size: int
    chains: int | None  # only `pcd` has chains of its own
    epochs: tuple[float, ...]
    updates: tuple[int, ...]
    lr: tuple[float, ...]
    weight_decay: tuple[float, ...]


def check(request: RecipeRequest) -> None:
    """Refuses options that cannot go together, whatever the data."""
    if any(request.epochs) and any(request.updates):
        raise UsageError("give --epochs or --updates, not both.")
    if request.chains is not None and request.method != "pcd":
        raise UsageError(
            f"--chains is for pcd: under {request.method} each row of a batch starts a chain."
        )
    machines = len(request.hidden)
    for option in ("epochs", "updates", "lr", "weight_decay"):
        if (given := len(getattr(request, option))) not in (1, machines):
            raise UsageError(
                f"--{option.replace('_', '-')} has {given} values, but --layers makes "
                f"{counted(machines, 'machine')}. Give one value, or one for each."
            )


def settle(request: RecipeRequest, rows: int, width: int) -> Recipe:
    layers = (width, *request.hidden)
    article = request.method == "mean-field"
    batches = math.ceil(rows / request.batch_size)

    def each(values: tuple[T, ...]) -> tuple[T, ...]:
        return values * len(request.hidden) if len(values) == 1 else values

    auto_epochs = max(_LEAST_EPOCHS, 0 if article else math.ceil(_LEAST_UPDATES / batches))
    updates = tuple(
        given or (epochs or auto_epochs) * batches
        for given, epochs in zip(each(request.updates), each(request.epochs), strict=True)
    )
    rates = tuple(
        given if given is not None else _ARTICLE_RATE if article else _auto_rate(visible)
        for given, (visible, _) in zip(each(request.lr), pairwise(layers), strict=True)
    )
    return Recipe(
        layers,
        request.method,
        request.k,
        request.batch_size,
        chains=(request.chains or request.batch_size) if request.method == "pcd" else None,
        epochs=tuple(n // batches if n % batches == 0 else round(n / batches, 3) for n in updates),
        updates=updates,
        lr=rates,
        weight_decay=tuple(_WEIGHT_DECAY if x is None else x for x in each(request.weight_decay)),
    )


def _auto_rate(visible: int) -> float:
    """Adam moves every weight by about the rate, so a unit with more inputs needs a lower one."""
    return float(f"{min(0.02, 0.08 / math.cbrt(visible)):.2g}")

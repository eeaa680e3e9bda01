"""The settings of a training run, and the rules behind each `auto`."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeVar

from rbmcli._library.requests import PERSISTENT_METHODS, RecipeRequest
from rbmcli._system.errors import UsageError
from rbmcli._system.text import counted

T = TypeVar("T")

METHOD_NAMES = {
    "pcd": "pcd (persistent contrastive divergence)",
    "cd": "cd (contrastive divergence)",
    "tempering": "tempering (parallel tempering)",
    "mean-field": "mean-field (the article's rule)",
}
_LEAST_EPOCHS = 20
_ARTICLE_RATE = 0.02
_ARTICLE_DECAY = 1e-4


@dataclass(frozen=True)
class Recipe:
    """Named as the options are. The last four have one value for each machine."""

    layers: tuple[int, ...]
    method: str
    k: int
    batch_size: int
    chains: int | None  # if they persist
    epochs: tuple[float, ...]
    updates: tuple[int, ...]
    lr: tuple[float, ...]
    weight_decay: tuple[float, ...]

    def sweeps(self, layer: int) -> int:
        """Over all of one machine's chains and updates."""
        return self.updates[layer] * self.k * (self.chains or self.batch_size)


def check(request: RecipeRequest) -> None:
    """Refuses options that cannot go together, whatever the data."""
    if {*request.epochs} != {None} and {*request.updates} != {None}:
        raise UsageError("give --epochs or --updates, not both.")
    if request.chains is not None and request.method not in PERSISTENT_METHODS:
        raise UsageError(
            f"--chains is for {' and '.join(PERSISTENT_METHODS)}: under {request.method} each row "
            "of a batch starts a chain."
        )
    machines = len(request.hidden)
    for option in ("epochs", "updates", "lr", "weight_decay"):
        if (given := len(getattr(request, option))) not in (1, machines):
            raise UsageError(
                f"--{option.replace('_', '-')} has {given} values, but --layers makes "
                f"{counted(machines, 'machine')}. Give one value, or one for each."
            )
    for option in ("epochs", "updates"):
        lengths = _each(getattr(request, option), request)
        staying = lengths.count(0)
        if staying > min(request.trained, machines - 1) or 0 in lengths[staying:]:
            raise UsageError(
                f"--{option} may be 0 only for the lowest machines of --from, which then stay as "
                "they are while those above them train."
            )


def open_decays(request: RecipeRequest) -> list[bool]:
    """For each machine, whether validation may choose its weight decay."""
    article = request.method == "mean-field"
    return [auto and not article for auto in automatic(request)["weight_decay"]]


def automatic(request: RecipeRequest) -> dict[str, list[bool]]:
    """For each of a recipe's values that may be `auto`, the machines for which it is."""
    flags = {
        name: [given is None for given in _each(getattr(request, name), request)]
        for name in ("epochs", "updates", "lr", "weight_decay")
    }
    flags["updates"] = list(map(all, zip(flags.pop("epochs"), flags["updates"], strict=True)))
    return flags


def settle(request: RecipeRequest, rows: int, width: int) -> Recipe:
    layers = (width, *request.hidden)
    article = request.method == "mean-field"
    batches = math.ceil(rows / request.batch_size)
    updates = _lengths(request, layers, batches)
    return Recipe(
        layers,
        request.method,
        request.k,
        request.batch_size,
        (request.chains or request.batch_size) if request.method in PERSISTENT_METHODS else None,
        epochs=tuple(n // batches if n % batches == 0 else round(n / batches, 3) for n in updates),
        updates=updates,
        lr=tuple(
            given if given is not None else _ARTICLE_RATE if article else _auto_rate(visible)
            for given, visible in zip(_each(request.lr, request), layers, strict=False)
        ),
        weight_decay=tuple(
            given
            if given is not None
            else _ARTICLE_DECAY
            if article
            else _auto_decay(rows, visible)
            for given, visible in zip(_each(request.weight_decay, request), layers, strict=False)
        ),
    )


def rounded(setting: float) -> float:
    return float(f"{setting:.2g}")


def _each(values: tuple[T, ...], request: RecipeRequest) -> tuple[T, ...]:
    return values * len(request.hidden) if len(values) == 1 else values


def _lengths(request: RecipeRequest, layers: tuple[int, ...], batches: int) -> tuple[int, ...]:
    """In updates. Where machines are added to a model, its own stay unless each has a length."""
    adding = request.trained < len(request.hidden)
    staying = request.trained if adding and len(request.epochs) == len(request.updates) == 1 else 0
    # An upper machine's batches pass through the weights below it too.
    weights = accumulate(visible * hidden for visible, hidden in pairwise(layers))
    lengths = []
    for updates, epochs, size in zip(
        _each(request.updates, request), _each(request.epochs, request), weights, strict=True
    ):
        if epochs is None:
            least = 0 if request.method == "mean-field" else _auto_updates(size)
            epochs = max(_LEAST_EPOCHS, math.ceil(least / batches))
        lengths.append(epochs * batches if updates is None else updates)
    return (0,) * staying + tuple(lengths[staying:])


def _auto_updates(weights: int) -> float:
    """Longer runs score better, so a small machine gets as many as a few seconds allow."""
    return min(max(2e9 / weights, 1500), 5000)


def _auto_rate(visible: int) -> float:
    """Every weight moves by about the rate, so a unit with more inputs needs a lower one."""
    return rounded(min(0.02, 0.08 / math.cbrt(visible)))


def _auto_decay(rows: int, visible: int) -> float:
    """A fixed prior weighs less against more rows. The limits let a toy set be learned by heart."""
    return rounded(min(6 / rows, 3e-5 * visible, 0.005))

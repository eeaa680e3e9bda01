"""Settles one machine's `auto` weight decay by short runs, scored on the held-out rows.

A position counts factors from the default decay.
"""

from collections.abc import Callable
from dataclasses import replace

from rbmcli._library.defaults import rounded
from rbmcli._library.recipe import Recipe

_FACTOR = 3
_FARTHEST = 3
_SHARE_OF_THE_RUN = 1 / 3


def trial_recipe(recipe: Recipe, layer: int, position: int) -> Recipe:
    """The machines below stay as they are."""
    below = (0,) * layer
    return replace(
        recipe,
        layers=recipe.layers[: layer + 2],
        updates=(*below, max(1, round(_SHARE_OF_THE_RUN * recipe.updates[layer]))),
        lr=recipe.lr[: layer + 1],
        label_weight=recipe.label_weight if layer + 1 == recipe.depth else None,
        fine_tune="none",
        weight_decay=(*below, _decay(recipe.weight_decay[layer], position)),
    )


def search(default: float, score: Callable[[int], float]) -> float:
    """Walks from the default while the score rises, then takes the top of the parabola through the
    best and its neighbours. `score` is asked for a position more than once."""
    best = 0
    direction = 1 if score(0) < score(1) else -1
    while score(best + direction) > score(best):
        best += direction
        if abs(best) == _FARTHEST:
            return _decay(default, best)
    lower, higher = (score(best) - score(best + side) for side in (-1, 1))
    return _decay(
        default, best + ((lower - higher) / (lower + higher) / 2 if lower + higher else 0)
    )


def _decay(default: float, position: float) -> float:
    return rounded(default * _FACTOR**position)

"""Settles one machine's `auto` weight decay by short runs, scored on the held-out rows."""

from dataclasses import replace

from rbmcli._library.fitting import Task, fit_machine, start_core, tensors_of
from rbmcli._library.recipe import Recipe, rounded
from rbmcli._library.run import Run
from rbmcli._library.validation import Scorer

_FACTOR = 3
_FARTHEST = 3  # in factors from the default
_SHARE_OF_THE_RUN = 1 / 3


def search(task: Task, recipe: Recipe, layer: int, scorer: Scorer, run: Run) -> float:
    """Walks from the recipe's value while the score rises, then takes the top of the parabola
    through the best and its neighbours. `task` has the machines below as they will stay."""
    updates = max(1, round(_SHARE_OF_THE_RUN * recipe.updates[layer]))
    below = (0,) * layer
    scores: dict[int, float] = {}

    def decay(position: float) -> float:
        return rounded(recipe.weight_decay[layer] * _FACTOR**position)

    def score(position: int) -> float:
        if position not in scores:
            trial = replace(
                recipe,
                layers=recipe.layers[: layer + 2],
                updates=(*below, updates),
                lr=recipe.lr[: layer + 1],
                weight_decay=(*below, decay(position)),
            )
            stack = start_core(replace(task, trained=task.trained[: layer + 1]), trial, run)
            stack.begin_machine(layer)
            label = f"machine {layer + 1}, trying weight decay {decay(position):g}"
            fit_machine(stack, trial, layer, [], label, run)
            scores[position] = scorer.scores(
                tensors_of(stack), updates, trial.sweeps(layer) / 10
            ).valid
            run.report.note(f"{label}: {scores[position]:,.3f} nats on the held-out rows")
        return scores[position]

    best = 0
    direction = 1 if score(0) < score(1) else -1
    while score(best + direction) > score(best):
        best += direction
        if abs(best) == _FARTHEST:
            return decay(best)
    lower, higher = (score(best) - score(best + side) for side in (-1, 1))
    return decay(best + ((lower - higher) / (lower + higher) / 2 if lower + higher else 0))

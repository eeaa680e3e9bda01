"""From a request to a recipe: the rule behind each `auto`."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, cycle, pairwise

from rbmcli._library.recipe import Recipe
from rbmcli._library.requests import PERSISTENT_METHODS, RecipeRequest
from rbmcli._parameters.groups import UnitGroups
from rbmcli._system.errors import UsageError

_LEAST_EPOCHS = 20
_GAUSSIAN_INPUTS = 8  # that one counts as, since it varies more and has no bounds
_ARTICLE_RATE = 0.02
_ARTICLE_DECAY = 1e-4
_LABEL_WEIGHT = 30.0
_BACKPROP_RATE = 0.006
_UP_DOWN_SHARE = 0.3  # of the top machine's rate


@dataclass(frozen=True)
class Size:
    """Of the data."""

    rows: int
    groups: UnitGroups
    weight: float  # of all the rows
    labelled: int = 0  # rows


def open_decays(request: RecipeRequest) -> list[bool]:
    """For each stage, whether validation may choose its weight decay."""
    article = request.method == "mean-field"
    return [auto and not article for auto in automatic(request)["weight_decay"]]


def automatic(request: RecipeRequest) -> dict[str, list[bool]]:
    """For each of a recipe's values that may be `auto`, the stages for which it is."""
    flags = {
        name: [given is None for given in request.each(getattr(request, name))]
        for name in ("epochs", "updates", "lr", "weight_decay")
    }
    flags["updates"] = list(map(all, zip(flags.pop("epochs"), flags["updates"], strict=True)))
    if request.fine_tune != "none":
        flags["updates"].append(request.fine_tune_epochs is None)
        flags["lr"].append(request.fine_tune_lr is None)
        flags["weight_decay"].append(False)
    return flags


def settle(request: RecipeRequest, size: Size, ready: int = 0) -> Recipe:
    """The first `ready` machines could be fine-tuned as they are."""
    rows, width, labelled = size.rows, size.groups.cells, size.labelled
    if not size.groups.all_binary and request.method == "mean-field":
        raise UsageError("the article's rule is for binary units. Leave out --method.")
    if not size.groups.all_binary and request.init == "transposed":
        raise UsageError(
            "--init transposed needs binary visible units, since hidden ones are binary."
        )
    recipe = replace(_for_machines(request, size, ready), init=request.init)
    added = range(max(request.trained, 1), recipe.depth)
    if request.init == "transposed" and (
        not any(map(recipe.is_mirrored, added))
        or any(recipe.updates[layer] == 0 and not recipe.is_mirrored(layer) for layer in added)
    ):
        raise UsageError(
            "--init transposed needs a new machine whose sizes mirror those of the one below it, "
            f"as in --layers {width},{request.hidden[0]},{width}. Only that may have 0 updates."
        )
    if labelled:
        weight = _LABEL_WEIGHT if request.label_weight is None else request.label_weight
        recipe = replace(recipe, label_weight=weight)
    if request.fine_tune == "none":
        return recipe
    return _with_fine_tuning(replace(recipe, fine_tune=request.fine_tune), request, rows, labelled)


def _with_fine_tuning(recipe: Recipe, request: RecipeRequest, rows: int, labelled: int) -> Recipe:
    batches = recipe.batches(recipe.depth, rows, labelled)
    weights = sum(visible * hidden for visible, hidden in pairwise(recipe.layers))
    epochs = request.fine_tune_epochs or _auto_epochs(weights, batches)
    rate, decay = _BACKPROP_RATE, 0.0
    if recipe.fine_tune == "up-down":
        rate, decay = rounded(_UP_DOWN_SHARE * recipe.lr[-1]), recipe.weight_decay[-1]
    return replace(
        recipe,
        epochs=(*recipe.epochs, epochs),
        updates=(*recipe.updates, epochs * batches),
        lr=(*recipe.lr, rate if request.fine_tune_lr is None else request.fine_tune_lr),
        weight_decay=(*recipe.weight_decay, decay),
    )


def _for_machines(request: RecipeRequest, size: Size, ready: int) -> Recipe:
    layers = (size.groups.cells, *request.hidden)
    inputs = (layers[0] + (_GAUSSIAN_INPUTS - 1) * size.groups.gaussians, *request.hidden[:-1])
    article = request.method == "mean-field"
    batches = math.ceil(size.rows / request.batch_size)
    updates = _lengths(request, (size.groups.width, *request.hidden), batches, ready)
    return Recipe(
        layers,
        request.method,
        request.k,
        request.batch_size,
        (request.chains or request.batch_size) if request.method in PERSISTENT_METHODS else None,
        epochs=tuple(n // batches if n % batches == 0 else round(n / batches, 3) for n in updates),
        updates=updates,
        lr=_settled(request.lr, [_ARTICLE_RATE if article else _auto_rate(n) for n in inputs]),
        weight_decay=_settled(
            request.weight_decay,
            [_ARTICLE_DECAY if article else _auto_decay(size.weight, n) for n in inputs],
        ),
    )


def _settled(given: tuple[float | None, ...], automatic: list[float]) -> tuple[float, ...]:
    pairs = zip(cycle(given), automatic, strict=False)
    return tuple(auto if own is None else own for own, auto in pairs)


def rounded(setting: float) -> float:
    return float(f"{setting:.2g}")


def _lengths(
    request: RecipeRequest, layers: tuple[int, ...], batches: int, ready: int
) -> tuple[int, ...]:
    """In updates. Where machines are added to a model, its own stay unless each has a length.
    Where only fine-tuning is, they stay unless any has."""
    adding = request.trained < len(request.hidden)
    staying = request.trained if adding and len(request.epochs) == len(request.updates) == 1 else 0
    if request.fine_tune != "none" and not adding and {*request.epochs, *request.updates} == {None}:
        staying = ready
    # An upper machine's batches pass through the weights below it too.
    weights = accumulate(visible * hidden for visible, hidden in pairwise(layers))
    lengths = []
    for updates, epochs, size in zip(
        request.each(request.updates), request.each(request.epochs), weights, strict=True
    ):
        if epochs is None:
            epochs = (
                _LEAST_EPOCHS if request.method == "mean-field" else _auto_epochs(size, batches)
            )
        lengths.append(epochs * batches if updates is None else updates)
    return (0,) * staying + tuple(lengths[staying:])


def _auto_epochs(weights: int, batches: int) -> int:
    """Longer runs score better, so a small machine gets as many updates as a few seconds allow."""
    return max(_LEAST_EPOCHS, math.ceil(min(max(2e9 / weights, 1500), 5000) / batches))


def _auto_rate(visible: int) -> float:
    """Every weight moves by about the rate, so a unit with more inputs needs a lower one."""
    return rounded(min(0.02, 0.08 / math.cbrt(visible)))


def _auto_decay(rows: float, visible: int) -> float:
    """A fixed prior weighs less against more rows. The limits let a toy set be learned by heart."""
    return rounded(min(6 / rows, 3e-5 * visible, 0.005))

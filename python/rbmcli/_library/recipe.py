"""The settings of a training run, and the rules behind each `auto`."""

import math
from dataclasses import MISSING, asdict, dataclass, fields, replace
from itertools import accumulate, cycle, pairwise
from typing import TypeVar

from rbmcli._library.requests import PERSISTENT_METHODS, RecipeRequest
from rbmcli._parameters.groups import UnitGroups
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
_GAUSSIAN_INPUTS = 8  # that one counts as, since it varies more and has no bounds
_ARTICLE_RATE = 0.02
_ARTICLE_DECAY = 1e-4
_INPUT_DROPOUT, _LOWER_DROPOUT, _TOP_DROPOUT = 0.3, 0.1, 0.2
_WIDE_LAYER = 400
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


@dataclass(frozen=True)
class Recipe:
    """Named as the options are. A stage is a machine's training, or after those the fine-tuning."""

    layers: tuple[int, ...]
    method: str
    k: int
    batch_size: int
    chains: int | None  # if they persist
    epochs: tuple[float, ...]  # this and the next three have a value for each stage
    updates: tuple[int, ...]
    lr: tuple[float, ...]
    weight_decay: tuple[float, ...]
    init: str = "random"
    label_weight: float | None = None  # if there are labels
    fine_tune: str = "none"
    reweight: float | None = None

    @property
    def depth(self) -> int:
        return len(self.layers) - 1

    def extras(self) -> dict[str, object]:
        """The settings that have a default and differ from it."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: value for field, value in values if field.default not in (MISSING, value)
        }

    def record(self) -> dict[str, object]:
        optional = {field.name for field in fields(self) if field.default is not MISSING}
        return {
            key: value for key, value in asdict(self).items() if key not in optional
        } | self.extras()

    def is_mirrored(self, layer: int) -> bool:
        """Whether this machine starts from the one below it, unless it comes from a model."""
        return (
            self.init == "transposed"
            and layer > 0
            and self.layers[layer - 1] == self.layers[layer + 1]
        )

    def name_of(self, stage: int) -> str:
        return self.fine_tune if stage == self.depth else f"machine {stage + 1} of {self.depth}"

    def batches(self, stage: int, rows: int, labelled: int) -> int:
        """In an epoch. Backprop has only the rows with a label."""
        is_backprop = stage == self.depth and self.fine_tune == "backprop"
        return math.ceil((labelled if is_backprop else rows) / self.batch_size)

    def sweeps(self, stage: int) -> int:
        """Over all of one stage's chains and updates."""
        return self.updates[stage] * self.k * (self.chains or self.batch_size)

    def dropout(self) -> list[float]:
        """Backprop's, for each layer. A narrow one has no units to spare, and so loses fewer."""
        most = (_INPUT_DROPOUT, *[_LOWER_DROPOUT] * (self.depth - 1), _TOP_DROPOUT)
        return [
            rate * min(1, units / _WIDE_LAYER)
            for rate, units in zip(most, self.layers, strict=True)
        ]


def check(request: RecipeRequest, has_labels: bool) -> None:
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
        if request.init == "transposed":  # which settle() goes on to check
            lengths = lengths[: max(request.trained, 1)]
        staying = lengths.count(0)
        most = machines - (request.fine_tune == "none")
        if staying > min(request.trained, most) or 0 in lengths[staying:]:
            raise UsageError(
                f"--{option} may be 0 only for the lowest machines of --from, which then stay as "
                "they are while those above them train."
            )
    _check_labels_and_tuning(request, has_labels)


def _check_labels_and_tuning(request: RecipeRequest, has_labels: bool) -> None:
    tuning, sources = request.fine_tune, "--labels, --label-column or --label-folders"
    if request.method == "mean-field" and (has_labels or tuning != "none"):
        raise UsageError("the article's rule has no labels and no fine-tuning. Leave out --method.")
    if tuning == "backprop" and not has_labels:
        raise UsageError(f"--fine-tune backprop trains a classifier, so give {sources}.")
    if request.label_weight is not None and not has_labels:
        raise UsageError(f"--label-weight goes with {sources}.")
    if tuning == "up-down" and len(request.hidden) < 2:
        raise UsageError(
            "--fine-tune up-down tunes the machines below the top one, so it needs a stack, as "
            "with --layers auto,500,500."
        )
    if tuning == "none" and (request.fine_tune_epochs, request.fine_tune_lr) != (None, None):
        raise UsageError("--fine-tune-epochs and --fine-tune-lr go with --fine-tune.")


def open_decays(request: RecipeRequest) -> list[bool]:
    """For each stage, whether validation may choose its weight decay."""
    article = request.method == "mean-field"
    return [auto and not article for auto in automatic(request)["weight_decay"]]


def automatic(request: RecipeRequest) -> dict[str, list[bool]]:
    """For each of a recipe's values that may be `auto`, the stages for which it is."""
    flags = {
        name: [given is None for given in _each(getattr(request, name), request)]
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


def _each(values: tuple[T, ...], request: RecipeRequest) -> tuple[T, ...]:
    return values * len(request.hidden) if len(values) == 1 else values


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
        _each(request.updates, request), _each(request.epochs, request), weights, strict=True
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

"""Refuses options of a recipe that cannot go together, whatever the data."""

from rbmcli._library.requests import PERSISTENT_METHODS, RecipeRequest
from rbmcli._system.errors import UsageError
from rbmcli._system.text import counted


def check_recipe(request: RecipeRequest, has_labels: bool) -> None:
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
        lengths = request.each(getattr(request, option))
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

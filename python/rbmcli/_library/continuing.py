"""`train --from`: what a run takes over from a model."""

from dataclasses import replace

from rbmcli._library.fitting import Task
from rbmcli._library.model import History, Labels, Model
from rbmcli._library.requests import RecipeRequest, TrainingRequest
from rbmcli._parameters import tuned
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted


def adapted(request: TrainingRequest, model: Model) -> TrainingRequest:
    """The request with the model's sizes, once it is checked against the model."""
    if model.known_preprocessing and (
        option := model.preprocessing.option_against(request.preprocessing)
    ):
        raise UsageError(
            f"{option} differs from the model of --from, whose weights fit only its own "
            "preprocessing. Leave it out."
        )
    same_top = not request.has_layers or list(request.recipe.hidden) == model.layers[1:]
    if model.classes and same_top and not request.labelling.is_given:
        raise UsageError(
            "the model of --from has classes, which it would lose. Give the rows' labels, as with "
            "--labels; a few are enough."
        )
    return replace(request, recipe=_with_sizes(request.recipe, request.has_layers, model.layers))


def ready_machines(model: Model, trained: int, labels: Labels | None) -> int:
    """How many of those that are taken over need not learn a label first."""
    keeps_label = labels is None or (
        trained == len(model.machines) and labels.classes == model.classes
    )
    return trained - (not keeps_label)


def taken_over(task: Task, model: Model, history: History, report: Reporter) -> Task:
    """The task with the model's weights. `history` is that of the new run."""
    recipe, machines = history.recipe, model.machines[: history.recipe.depth]
    classes = history.labels.classes if history.labels else ()
    same_stack = recipe.depth == len(model.machines) and classes == model.classes
    if machines[-1].classes and not same_stack:
        report.warn("the label of --from is left out, since its machine or its classes change.")
        machines = (*machines[:-1], machines[-1].without_label())
    # Fine-tuning fits only the machines that it started from. Backprop changes none of them.
    kinds: tuple[str, ...] = ()
    if same_stack and not any(recipe.updates[: recipe.depth]):
        kinds = tuned.KINDS if recipe.fine_tune == "backprop" else tuned.UP_DOWN
    earlier = {name: array for name, array in model.tensors.items() if name.startswith(kinds)}
    if any(name.startswith(tuned.KINDS) and name not in earlier for name in model.tensors):
        report.warn("the fine-tuning of --from is left out, since the machines under it change.")
    _warn_of_losses(model, history, report)
    return replace(task, trained=machines, tuned=earlier)


def _warn_of_losses(model: Model, history: History, report: Reporter) -> None:
    if (dropped := len(model.layers) - len(history.recipe.layers)) > 0:
        report.warn(f"--layers leaves out the top {counted(dropped, 'machine')} of --from.")
    before, held = model.history, history.validation
    if before is None or held is None or held.fraction is None or before.validation == held:
        return
    earlier_rows = before.inputs.rows
    if before.validation is not None and before.validation.fraction is not None:
        earlier_rows += before.validation.rows
    if earlier_rows == history.inputs.rows + held.rows:
        report.warn(
            "the model of --from seems to have trained on rows that are now held out, so their "
            "score will be too good. Give --valid, or its own --valid-fraction and --seed."
        )


def _with_sizes(recipe: RecipeRequest, given: bool, sizes: list[int]) -> RecipeRequest:
    hidden = recipe.hidden if given else tuple(sizes[1:])
    asked = (recipe.visible or sizes[0], *hidden)
    if any(own != theirs for own, theirs in zip(asked, sizes, strict=False)):
        theirs = ",".join(map(str, sizes))
        raise UsageError(
            f"--layers is {','.join(map(str, asked))}, but the model of --from has {theirs}. Leave "
            f"it out, or add to it as in {theirs},100."
        )
    return replace(
        recipe, visible=sizes[0], hidden=hidden, trained=min(len(sizes) - 1, len(hidden))
    )

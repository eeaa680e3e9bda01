"""`train --from`: what a run takes over from a model."""

from dataclasses import replace

from rbmcli._library.model import History, Model
from rbmcli._library.requests import RecipeRequest, TrainingRequest
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted


def adapted(request: TrainingRequest, model: Model) -> TrainingRequest:
    """The request with the model's sizes, once it is checked against the model."""
    if model.history and (option := model.preprocessing.option_against(request.preprocessing)):
        raise UsageError(
            f"{option} differs from the model of --from, whose weights fit only its own "
            "preprocessing. Leave it out."
        )
    return replace(request, recipe=_with_sizes(request.recipe, request.has_layers, model.layers))


def warn_of_losses(model: Model, history: History, report: Reporter) -> None:
    """`history` is that of the new run."""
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

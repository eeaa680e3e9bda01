"""`train --from`: what a run takes over from a model."""

from dataclasses import fields, replace

from rbmcli._data.request import PreprocessingRequest
from rbmcli._library.model import Model
from rbmcli._library.requests import RecipeRequest, TrainingRequest
from rbmcli._system.errors import UsageError


def adapted(request: TrainingRequest, model: Model) -> TrainingRequest:
    """The request with the model's sizes, once it is checked against the model."""
    if model.history is not None:
        _check_preprocessing(request.preprocessing, model.preprocessing.as_request())
    return replace(request, recipe=_with_sizes(request.recipe, request.has_layers, model.layers))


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


def _check_preprocessing(asked: PreprocessingRequest, own: PreprocessingRequest) -> None:
    for field in fields(asked):
        if getattr(asked, field.name) not in (field.default, getattr(own, field.name)):
            option = "binarize" if field.name == "method" else field.name.replace("_", "-")
            raise UsageError(
                f"--{option} differs from the model of --from, whose weights fit only its own "
                "preprocessing. Leave it out."
            )

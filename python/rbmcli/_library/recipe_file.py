"""A model's recipe as TOML, for `train --config`."""

import json
from itertools import groupby

from rbmcli._data.columns import Columns
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._library.model import History, Model
from rbmcli._system.errors import RbmError


def as_options(model: Model) -> dict[str, object]:
    if model.history is None:
        raise RbmError("the model has no recipe: it is from another program.")
    return options_of(model.preprocessing, model.history)


def options_of(preprocessing: Preprocessing, history: History) -> dict[str, object]:
    """The options that repeat a run on the same data."""
    recipe = history.recipe
    options: dict[str, object] = {"layers": list(recipe.layers)}
    options |= {"method": recipe.method, "k": recipe.k, "batch-size": recipe.batch_size}
    options["chains"] = None if recipe.chains == recipe.batch_size else recipe.chains
    for name in ("updates", "lr", "weight_decay"):
        values = getattr(recipe, name)[: recipe.depth]
        options[name.replace("_", "-")] = list(values) if len(set(values)) > 1 else values[0]
    options |= {name.replace("_", "-"): value for name, value in recipe.extras().items()}
    if recipe.fine_tune != "none":
        options |= {"fine-tune-epochs": recipe.epochs[-1], "fine-tune-lr": recipe.lr[-1]}

    for name, value in preprocessing.as_request().given().items():
        options[name] = str(value) if isinstance(value, tuple) else value
    if preprocessing.alphabet is not None:
        options |= {"alphabet": preprocessing.alphabet, "reweight": recipe.reweight or "none"}
    if (columns := preprocessing.columns) is not None:
        options["id-columns"] = max(columns.identifiers, default=-1) + 1 or None
        if history.labels and columns.label is not None:
            options["label-column"] = columns.label + 1
        options["columns"] = _selection(columns)
    options["valid-fraction"] = history.validation and history.validation.fraction
    options["seed"] = history.seed
    return {name: value for name, value in options.items() if value is not None}


def as_toml(model: Model) -> str:
    options, history = as_options(model), model.history
    assert history is not None
    if history.seed >= 2**63:  # past TOML's integers
        options["seed"] = str(history.seed)
    needs = ["--demo" if history.inputs.demo else "DATA"]
    needs += ["--labels FILE"] if history.labels and "label-column" not in options else []
    needs += ["--from MODEL"] if history.start else []
    needs += ["--valid DATA"] if history.validation and not history.validation.fraction else []
    # JSON writes these numbers, words and lists as TOML does.
    lines = (f"{name} = {json.dumps(value)}" for name, value in options.items())
    return "\n".join([f"# rbm train {' '.join(needs)} --config THIS_FILE", *lines])


def _selection(columns: Columns) -> str | None:
    """As --columns takes it, unless the values are all that is not an identifier or the label."""
    rest = range(max(columns.identifiers, default=-1) + 1, columns.count)
    if list(columns.values) == [position for position in rest if position != columns.label]:
        return None
    runs = groupby(enumerate(columns.values), key=lambda pair: pair[1] - pair[0])
    spans = ([position + 1 for _, position in run] for _, run in runs)
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)

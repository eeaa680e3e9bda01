"""What `rbm info` says of a model."""

from rbmcli._data.columns import Columns
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import ALPHABETS
from rbmcli._library.model import History, Model
from rbmcli._library.recipe import METHOD_NAMES
from rbmcli._library.report import Report
from rbmcli._parameters import tuned
from rbmcli._parameters.tensor_file import Record
from rbmcli._system.text import counted, listed, printable

_MOST_COLUMNS = 12


def as_record(model: Model) -> Record:
    parameters = sum(part.size for machine in model.machines for part in machine.parts.values())
    parameters += len(model.machines[0].precisions)
    parameters += sum(
        array.size for name, array in model.tensors.items() if name.startswith(tuned.KINDS)
    )
    return {"layers": model.layers, "parameters": parameters} | model.record()


def describe(model: Model) -> Report:
    preprocessing, layout = model.preprocessing, model.preprocessing.layout
    rows = f"rows of {counted(preprocessing.width, 'value')}"
    if layout is not None:
        rows = f"{layout.shape} images{', stored column by column' if layout.transposed else ''}"
    units = "binary hidden units" if preprocessing.variables else "binary units"
    lines = (
        {
            "layers": f"{'-'.join(map(str, model.layers))}, {units}",
            "parameters": f"{as_record(model)['parameters']:,}",
            "input": rows,
        }
        | _values(preprocessing)
        | _columns(preprocessing.columns)
        | _labels(model)
        | (_training(model.history) if model.history else {"training": "not recorded"})
    )
    return Report(as_record(model), lines)


def _values(preprocessing: Preprocessing) -> dict[str, str]:
    if (variables := preprocessing.variables) is None:
        return {
            "binarisation": str(preprocessing.binarization),
            "values": "{} is off, {} is on".format(*(preprocessing.words or preprocessing.coding)),
        }
    lines = {"visible sites": variables.counts()}
    if variables.alphabet is not None:
        return lines | {"alphabet": f"{variables.alphabet}: {ALPHABETS[variables.alphabet]}"}
    shown = () if preprocessing.layout else variables.columns[:_MOST_COLUMNS]
    for name, column in zip(preprocessing.unit_names, shown, strict=False):
        about = listed([repr(v) if "," in str(v) else str(v) for v in column.values], 10)
        about = about or f"mean {column.mean:.4g}, deviation {column.scale:.4g}"
        lines[f"  {printable(name)[:30]}"] = printable(about)
    return lines


def _columns(columns: Columns | None) -> dict[str, str]:
    if columns is None:
        return {}
    lines = {
        "columns": listed(columns.names, 6),
        "identifiers": listed([columns.describe(position) for position in columns.identifiers]),
        "label": "" if columns.label is None else columns.describe(columns.label),
    }
    return {name: printable(text) for name, text in lines.items() if text}


def _labels(model: Model) -> dict[str, str]:
    kinds = {"up-down": tuned.UP_DOWN, "backprop": (tuned.CLASSIFIER,)}
    tunings = [way for way in kinds if any(name.startswith(kinds[way]) for name in model.tensors)]
    lines = {
        "classes": f"{len(model.classes):,}: {listed(model.classes, 10)}" if model.classes else "",
        "fine-tuned by": ", then ".join(tunings),
    }
    return {name: printable(text) for name, text in lines.items() if text}


def _training(history: History) -> dict[str, str]:
    recipe, inputs = history.recipe, history.inputs
    chains = f", {counted(recipe.chains, 'chain')}" if recipe.chains else ""
    lines = {
        "trained on": counted(inputs.rows, "row") + (" of the demo set" if inputs.demo else ""),
        "method": f"{METHOD_NAMES[recipe.method]}, k = {recipe.k}",
        "batches": counted(recipe.batch_size, "row") + chains,
        "epochs": ", ".join(map(str, recipe.epochs)),
        "updates": ", ".join(map(str, recipe.updates)),
        "rate": ", ".join(map(str, recipe.lr)),
        "weight decay": ", ".join(map(str, recipe.weight_decay)),
        "seed": str(history.seed),
    }
    if history.labels is not None:
        lines["labels"] = (
            f"of {counted(history.labels.rows, 'row')}, at weight {recipe.label_weight:g}"
        )
    if recipe.reweight is not None:
        lines["weights"] = f"shared by rows that are over {recipe.reweight:.0%} identical"
    if history.start is not None:
        lines["started from"] = f"the weights with fingerprint {history.start[:19]}..."
    if history.validation is not None:
        lines["validated on"] = counted(history.validation.rows, "row")
    if history.kept_updates is not None:
        lines["kept at"] = f"update {', '.join(map(str, history.kept_updates))}"
    return lines

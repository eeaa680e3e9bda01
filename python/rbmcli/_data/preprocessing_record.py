"""A preprocessing as JSON, as models and packed rows carry it. See docs/model-file.md."""

from dataclasses import asdict

from rbmcli._data.binarization import Binarization
from rbmcli._data.columns import Columns
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.shape import Shape
from rbmcli._data.variables import KINDS, Variable, Variables
from rbmcli._parameters.tensor_file import Record


def as_record(preprocessing: Preprocessing) -> Record:
    layout, columns = preprocessing.layout, preprocessing.columns
    variables = preprocessing.variables
    return {
        "columns": columns
        and {
            "count": columns.count,
            "values": list(columns.values),
            "identifiers": list(columns.identifiers),
            "header": list(columns.header),
        }
        | ({} if columns.label is None else {"label": columns.label}),
        "words": preprocessing.words,
        "units": _groups(variables)
        if variables
        else [{"kind": "binary", "count": preprocessing.width}],
        "image_shape": layout and layout.shape._asdict(),
        "preprocessing": asdict(preprocessing.binarization)
        | {
            "coding": preprocessing.coding,
            "transpose": layout is not None and layout.transposed,
            "table_shape": preprocessing.table_shape and preprocessing.table_shape._asdict(),
            "resize_asked": preprocessing.resize_asked,
            "black_and_white": preprocessing.black_and_white,
        }
        | ({"units": variables.units, "alphabet": variables.alphabet} if variables else {}),
    }


def _groups(variables: Variables) -> list[Record]:
    groups: list[Record] = []
    for kind in KINDS:
        own = {at: column for at, column in enumerate(variables.columns) if column.kind == kind}
        group: Record = {"kind": kind, "count": len(own), "columns": list(own)}
        if kind == "gaussian":
            group |= {"means": variables.means.tolist(), "scales": variables.scales.tolist()}
        else:
            group["values"] = [list(column.values) for column in own.values()]
        groups += [group] * bool(own)
    return groups


def _variables(record: Record) -> Variables | None:
    settings = record["preprocessing"]
    if "units" not in settings:
        return None
    columns = {}
    for group in record["units"]:
        for number, at in enumerate(group["columns"]):
            if group["kind"] == "gaussian":
                mean, scale = group["means"][number], group["scales"][number]
                columns[at] = Variable("gaussian", (), mean, scale)
            else:
                columns[at] = Variable(group["kind"], tuple(group["values"][number]))
    ordered = tuple(columns[at] for at in range(len(columns)))
    return Variables(settings["units"], ordered, settings["alphabet"])


def from_record(record: Record) -> Preprocessing:
    settings = record["preprocessing"]
    image_shape, table_shape = record["image_shape"], settings["table_shape"]
    return Preprocessing(
        sum(group["count"] for group in record["units"]),
        Binarization(*(settings[key] for key in ("method", "window", "niblack_k", "threshold"))),
        tuple(settings["coding"]),
        image_shape and Layout(Shape(**image_shape), settings["transpose"]),
        table_shape and Shape(**table_shape),
        settings["resize_asked"],
        settings["black_and_white"] and tuple(settings["black_and_white"]),
        Columns(**record["columns"]) if record.get("columns") else None,
        tuple(record["words"]) if record.get("words") else None,
        _variables(record),
    )


def differing_parts(one: Preprocessing, other: Preprocessing) -> list[str]:
    first, second = as_record(one), as_record(other)
    return [key.replace("_", " ") for key in first if first[key] != second[key]]

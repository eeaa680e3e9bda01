"""A preprocessing as JSON, as models and packed rows carry it. See docs/model-file.md."""

from dataclasses import asdict

from rbmcli._data.binarization import Binarization
from rbmcli._data.columns import Columns
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.shape import Shape
from rbmcli._parameters.tensor_file import Record


def as_record(preprocessing: Preprocessing) -> Record:
    layout, columns = preprocessing.layout, preprocessing.columns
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
        "units": [{"kind": "binary", "count": preprocessing.width}],
        "image_shape": layout and layout.shape._asdict(),
        "preprocessing": asdict(preprocessing.binarization)
        | {
            "coding": preprocessing.coding,
            "transpose": layout is not None and layout.transposed,
            "table_shape": preprocessing.table_shape and preprocessing.table_shape._asdict(),
            "resize_asked": preprocessing.resize_asked,
            "black_and_white": preprocessing.black_and_white,
        },
    }


def from_record(record: Record, width: int) -> Preprocessing:
    settings = record["preprocessing"]
    image_shape, table_shape = record["image_shape"], settings["table_shape"]
    return Preprocessing(
        width,
        Binarization(*(settings[key] for key in ("method", "window", "niblack_k", "threshold"))),
        tuple(settings["coding"]),
        image_shape and Layout(Shape(**image_shape), settings["transpose"]),
        table_shape and Shape(**table_shape),
        settings["resize_asked"],
        settings["black_and_white"] and tuple(settings["black_and_white"]),
        Columns(**record["columns"]) if record.get("columns") else None,
        tuple(record["words"]) if record.get("words") else None,
    )


def differing_parts(one: Preprocessing, other: Preprocessing) -> list[str]:
    first, second = as_record(one), as_record(other)
    return [key.replace("_", " ") for key in first if first[key] != second[key]]

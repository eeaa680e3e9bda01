"""A trained stack, with all that is needed to read the user's files as its training did."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rbmcli._data.binarization import TWO_VALUED, Binarization
from rbmcli._data.columns import Columns
from rbmcli._data.files.paths import NamedFile
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.shape import Shape
from rbmcli._library.recipe import Recipe
from rbmcli._parameters import tensor_file
from rbmcli._parameters.machine import Machine, layer_sizes, machines_in
from rbmcli._parameters.tensor_file import Record, Tensors
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted


@dataclass(frozen=True)
class Inputs:
    rows: int
    fingerprint: str
    demo: bool


@dataclass(frozen=True)
class History:
    """How a model was trained."""

    recipe: Recipe
    seed: int
    inputs: Inputs


@dataclass(frozen=True)
class Model:
    tensors: Tensors
    machines: tuple[Machine, ...]  # those in the tensors
    preprocessing: Preprocessing
    history: History | None  # None for bare tensors from another program

    @property
    def layers(self) -> list[int]:
        return layer_sizes(self.machines)

    def up_to(self, depth: int | None) -> tuple[Machine, ...]:
        """The first `depth` machines, or all."""
        if depth is not None and depth > len(self.machines):
            raise UsageError(
                f"--depth is {depth}, but the model has only "
                f"{counted(len(self.machines), 'machine')} ({'-'.join(map(str, self.layers))})."
            )
        return self.machines[:depth]

    def record(self) -> Record:
        """Everything but the tensors, as docs/model-file.md lays it out."""
        preprocessing, layout = self.preprocessing, self.preprocessing.layout
        history = (
            asdict(self.history) if self.history else dict.fromkeys(("recipe", "seed", "inputs"))
        )
        # These are left out where there is nothing to say, as files without them are read.
        columns = preprocessing.columns
        optional = {
            "columns": columns
            and {
                "count": columns.count,
                "values": list(columns.values),
                "identifiers": list(columns.identifiers),
                "header": list(columns.header),
            },
            "words": preprocessing.words,
        }
        return (
            history
            | {key: value for key, value in optional.items() if value}
            | {
                "units": [{"kind": "binary", "count": preprocessing.width}],
                "image_shape": layout and layout.shape._asdict(),
                "preprocessing": asdict(preprocessing.binarization)
                | {
                    "coding": preprocessing.coding,
                    "transpose": layout is not None and layout.transposed,
                    "table_shape": preprocessing.table_shape
                    and preprocessing.table_shape._asdict(),
                    "resize_asked": preprocessing.resize_asked,
                    "black_and_white": preprocessing.black_and_white,
                },
            }
        )

    def to_bytes(self) -> bytes:
        return tensor_file.encode(self.tensors, self.record())


def load(path: str, report: Reporter) -> Model:
    file = NamedFile(path, report)
    name = file.name
    if path != "-" and not Path(path).exists():
        raise RbmError(
            f"{name}: no such model file. Make one with `rbm train`, or name one with --model."
        )
    with file.open() as opened:
        content = tensor_file.take(opened.read, name)
    tensors, record = tensor_file.decode(content, name)
    try:
        machines = machines_in(tensors)
        width = layer_sizes(machines)[0]
        if record is None:
            return Model(tensors, machines, Preprocessing(width, Binarization(TWO_VALUED)), None)
        return Model(tensors, machines, _preprocessing(record, width), _history(record))
    except ValueError as error:
        raise RbmError(f"{name}: is not a model: {error}.") from error
    except (KeyError, TypeError) as error:
        raise RbmError(f"{name}: is damaged: its metadata is incomplete ({error}).") from error


def _preprocessing(record: Record, width: int) -> Preprocessing:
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
        Columns(**record["columns"]) if "columns" in record else None,
        tuple(record["words"]) if "words" in record else None,
    )


def _history(record: Record) -> History:
    recipe: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in record["recipe"].items()
    }
    return History(Recipe(**recipe), record["seed"], Inputs(**record["inputs"]))

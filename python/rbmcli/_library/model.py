"""A trained stack, with all that is needed to read the user's files as its training did."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rbmcli._data.files.paths import NamedFile
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.preprocessing_record import as_record, from_record
from rbmcli._library.recipe import Recipe
from rbmcli._parameters import tensor_file, tuned
from rbmcli._parameters.machine import Floats, Machine, layer_sizes, machines_in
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
class Validation:
    rows: int
    fingerprint: str
    fraction: float | None  # if the rows were held out of the inputs


@dataclass(frozen=True)
class Labels:
    classes: tuple[str, ...]
    rows: int  # that had one
    fingerprint: str


@dataclass(frozen=True)
class History:
    """How a model was trained."""

    recipe: Recipe
    seed: int
    inputs: Inputs
    start: str | None = None  # the fingerprint of the model that it went on from
    validation: Validation | None = None
    kept_updates: tuple[int, ...] | None = None  # of each stage, if not those of the recipe
    labels: Labels | None = None


@dataclass(frozen=True)
class Model:
    tensors: Tensors
    machines: tuple[Machine, ...]  # those in the tensors, which are all tied
    preprocessing: Preprocessing
    history: History | None  # None for a model from another program

    @classmethod
    def of(cls, tensors: Tensors, preprocessing: Preprocessing, history: History | None) -> "Model":
        """Raises ValueError, with the reason, if the tensors are not such a model."""
        model = cls(
            tensors, machines_in(tensors, preprocessing.groups.width), preprocessing, history
        )
        if model.machines[0].groups != preprocessing.groups:
            raise ValueError("its first machine does not fit its kinds of unit")
        if len(model.classes) != model.machines[-1].classes:
            raise ValueError("its top machine does not fit its classes")
        tuned.untied(model.machines, tensors)
        tuned.network(model.machines, tensors)
        return model

    @property
    def layers(self) -> list[int]:
        """In sites, as --layers counts them."""
        return [self.preprocessing.width, *layer_sizes(self.machines)[1:]]

    @property
    def classes(self) -> tuple[str, ...]:
        """Those of the top machine's label, if it has one."""
        labels = self.history.labels if self.history and self.machines[-1].classes else None
        return labels.classes if labels else ()

    @property
    def format_version(self) -> int:
        history = self.history
        if history is None or self.preprocessing.variables is not None:
            return 2
        return 2 if history.labels or history.recipe.extras() else 1

    @property
    def known_preprocessing(self) -> Preprocessing | None:
        """Bare tensors of binary units fit any data of their width."""
        return self.preprocessing if self.history or self.preprocessing.variables else None

    def up_to(self, depth: int | None) -> tuple[Machine, ...]:
        """The first `depth` machines, or all. Up-down tunes the stack as a whole, so fewer than
        all are as they were before it."""
        if depth is not None and depth > len(self.machines):
            raise UsageError(
                f"--depth is {depth}, but the model has only "
                f"{counted(len(self.machines), 'machine')} ({'-'.join(map(str, self.layers))})."
            )
        if depth in (None, len(self.machines)):
            return tuned.untied(self.machines, self.tensors)
        return self.machines[:depth]

    def only_machine(self, program: str) -> Machine:
        """For a program that has neither stacks nor labels."""
        if len(self.machines) > 1:
            raise UsageError(
                f"{program} has no stacks. For the first machine: rbm convert --depth 1."
            )
        if self.classes:
            raise UsageError(f"{program} has no labels, and this machine has one.")
        return self.machines[0]

    def base_rates(self, depth: int) -> Floats | None:
        """The mean input of the machine at this depth, unless the file has none that can serve."""
        rates = self.tensors.get(f"layers.{depth - 1}.base_rates")
        if rates is None or rates.shape != self.machines[depth - 1].visible_bias.shape:
            return None
        return np.nan_to_num(rates, nan=0.5).clip(1e-7, 1 - 1e-7).astype(np.float32)

    def fingerprint(self) -> str:
        return tensor_file.checksum(self.tensors, {})

    def record(self) -> Record:
        """Everything but the tensors, as docs/model-file.md lays it out."""
        always = dict.fromkeys(("recipe", "seed", "inputs", "image_shape"))
        record = (asdict(self.history) if self.history else {}) | as_record(self.preprocessing)
        if self.history is not None:
            record["recipe"] = self.history.recipe.record()
        # Other keys are left out where there is nothing to say, as files without them are read.
        return always | {key: value for key, value in record.items() if value is not None}

    def to_bytes(self) -> bytes:
        return tensor_file.encode(self.tensors, self.record(), self.format_version)


def load(path: str, report: Reporter) -> Model:
    file = NamedFile(path, report)
    name = file.name
    if path != "-" and not Path(path).exists():
        raise RbmError(
            f"{name}: no such model file. Make one with `rbm train`, or name one with --model."
        )
    with file.open() as opened:
        content = tensor_file.take(opened.read, name)
    return from_bytes(content, name)


def from_bytes(content: bytes, name: str) -> Model:
    return assemble(*tensor_file.decode(content, name), name)


def assemble(tensors: Tensors, record: Record | None, name: str) -> Model:
    try:
        if record is None:
            return Model.of(tensors, Preprocessing.bare(machines_in(tensors)[0].groups), None)
        history = None if record["recipe"] is None else _history(record)
        return Model.of(tensors, from_record(record), history)
    except ValueError as error:
        raise RbmError(f"{name}: is not a model: {error}.") from error
    except (AttributeError, LookupError, TypeError) as error:
        raise RbmError(f"{name}: is damaged: its metadata is incomplete ({error}).") from error


def _history(record: Record) -> History:
    return History(
        Recipe(**_with_tuples(record["recipe"])),
        record["seed"],
        Inputs(**record["inputs"]),
        record.get("start"),
        Validation(**record["validation"]) if "validation" in record else None,
        tuple(record["kept_updates"]) if "kept_updates" in record else None,
        Labels(**_with_tuples(record["labels"])) if "labels" in record else None,
    )


def _with_tuples(record: Record) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
    }

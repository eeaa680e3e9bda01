"""A run in the middle, and its bytes: a model file with more in it. See docs/model-file.md."""

from dataclasses import asdict, dataclass

import numpy as np

from rbmcli._library import model as models
from rbmcli._library.model import Model
from rbmcli._library.progress import COUNTS, LABEL_MEASURES, MEASURES, Progress, Scores, Selection
from rbmcli._parameters import tensor_file
from rbmcli._parameters.tensor_file import Damaged, Record, Tensors
from rbmcli._system.errors import RbmError

VERSION = 1
_KEY = "checkpoint"
_COLUMNS = (*COUNTS, *MEASURES, *LABEL_MEASURES)


@dataclass(frozen=True)
class Origin:
    """How a run was started, besides what its model records."""

    automatic: dict[str, list[bool]]  # by option, the stages for which it was `auto`
    replaces: str | None  # the fingerprint of the file that was at --out


@dataclass(frozen=True)
class Checkpoint:
    model: Model  # the machines begun so far, with the recipe as it was at the start
    state: Tensors  # the core's other arrays
    update: int
    progress: Progress
    origin: Origin
    instruction_set: str
    rbm_version: str

    def to_bytes(self) -> bytes:
        progress, selection = self.progress, self.progress.selection
        curve = [[record[key] for key in _COLUMNS if key in record] for record in progress.curve]
        tensors = {
            **self.model.tensors,
            f"{_KEY}.update": np.array([self.update]),
            **{f"{_KEY}.state.{name}": array for name, array in self.state.items()},
            **{f"{_KEY}.best.{name}": array for name, array in selection.best_tensors.items()},
            **({f"{_KEY}.curve": np.array(curve, float)} if curve else {}),
        }
        own = asdict(self.origin) | {
            "version": VERSION,
            "instruction_set": self.instruction_set,
            "rbm_version": self.rbm_version,
            "kept": progress.kept,
            "decays": progress.decays,
            "trials": sorted(selection.trials.items()),
            "trial": selection.trial,
            "latest": selection.latest and selection.latest.record(),
            "best": selection.best and selection.best.record(),
        }
        return tensor_file.encode(
            tensors, self.model.record() | {_KEY: own}, self.model.format_version
        )


def is_checkpoint(model: Model) -> bool:
    """For a file that was opened as a model."""
    return f"{_KEY}.update" in model.tensors


def from_bytes(content: bytes, name: str) -> Checkpoint:
    tensors, record = tensor_file.decode(content, name)
    if record is None or _KEY not in record:
        raise Damaged(f"{name}: is not a checkpoint.")
    try:
        if (version := record[_KEY]["version"]) > VERSION:
            raise RbmError(
                f"{name}: is a checkpoint of version {version}, but this rbm reads only up to "
                f"{VERSION}. Install a newer rbm."
            )
        machines = {key: array for key, array in tensors.items() if not key.startswith(_KEY)}
        own = record[_KEY]
        return Checkpoint(
            models.assemble(machines, record, name),
            _under("state", tensors),
            int(tensors[f"{_KEY}.update"][0]),
            _progress(own, tensors),
            Origin(own["automatic"], own["replaces"]),
            own["instruction_set"],
            own["rbm_version"],
        )
    except (KeyError, TypeError, ValueError) as error:
        raise Damaged(f"{name}: is damaged: its metadata is incomplete ({error}).") from error


def _progress(own: Record, tensors: Tensors) -> Progress:
    latest, best = (own[key] and Scores(**own[key]) for key in ("latest", "best"))
    selection = Selection(dict(own["trials"]), own["trial"], latest, best, _under("best", tensors))
    curve: list[Record] = []
    for row in tensors.get(f"{_KEY}.curve", np.empty(0)).tolist():
        measures = (None if np.isnan(value) else value for value in row[len(COUNTS) :])
        values = (*map(int, row[: len(COUNTS)]), *measures)
        curve.append(dict(zip(_COLUMNS, values, strict=False)))
    return Progress(own["kept"], own["decays"], selection, curve)


def _under(part: str, tensors: Tensors) -> Tensors:
    prefix = f"{_KEY}.{part}."
    return {key[len(prefix) :]: array for key, array in tensors.items() if key.startswith(prefix)}

"""Models as .npz and JSON: the tensors by name, and any metadata under `rbm`."""

import io
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rbmcli._data.files.content import Content
from rbmcli._data.tables.lines import decode, whole_lines
from rbmcli._library import model as models
from rbmcli._library.model import Model
from rbmcli._parameters import tensor_file, tuned
from rbmcli._parameters.machine import CATEGORIES, PARTS
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import listed

_KEY = "rbm"
_OF_A_MACHINE = (*PARTS, "base_rates", "categories", "precisions")
_NAMES = re.compile(
    rf"layers\.\d+\.({'|'.join(_OF_A_MACHINE)})|({'|'.join(tuned.KINDS)})\d+\.(weights|bias)"
)


def to_npz(model: Model) -> bytes:
    file = io.BytesIO()
    arrays: dict[str, Any] = {**_tensors(model), _KEY: tensor_file.canonical(_record(model))}
    np.savez(file, **arrays)
    return file.getvalue()


def to_json(model: Model) -> bytes:
    """A line for each tensor."""
    entries = {name: array.tolist() for name, array in _tensors(model).items()}
    entries[_KEY] = _record(model)
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def from_npz(content: Content, report: Reporter) -> Model:
    with content.naming_failures(), np.load(content.seekable(), allow_pickle=False) as archive:
        content.check_claim(sum(member.file_size for member in archive.zip.infolist()))
        entries = dict(archive)
        if _KEY in entries:
            entries[_KEY] = json.loads(str(entries[_KEY]))
    return _model(entries, content.name, report)


def from_json(content: Content, report: Reporter) -> Model:
    try:
        entries = json.loads(
            decode(b"".join(whole_lines(content, limit=tensor_file.LARGEST_BYTES))).lstrip("\ufeff")
        )
    except (ValueError, RecursionError) as error:
        raise RbmError(f"{content.name}: is not JSON: {error}.") from error
    machines = entries.get("layers")
    if isinstance(machines, list) and all(isinstance(machine, dict) for machine in machines):
        for number, machine in enumerate(entries.pop("layers")):
            entries |= {f"layers.{number}.{part}": value for part, value in machine.items()}
    return _model(entries, content.name, report)


def _tensors(model: Model) -> dict[str, Any]:
    return {name: model.tensors[name] for name in sorted(model.tensors) if _NAMES.fullmatch(name)}


def _record(model: Model) -> tensor_file.Record:
    return model.record() | {"format_version": model.format_version}


def _model(entries: Mapping[str, Any], name: str, report: Reporter) -> Model:
    """The tensors of a single machine need no `layers.0.` in front."""
    tensors, others = {}, []
    for key, values in entries.items():
        own = f"layers.0.{key}" if key in _OF_A_MACHINE else key
        if not _NAMES.fullmatch(own):
            others += [key] * (key != _KEY)
            continue
        try:
            array = np.asarray(values)
            if array.dtype.kind not in "biuf":
                raise ValueError
        except ValueError as error:
            raise RbmError(
                f"{name}: {key} is not an array of numbers, with rows of one length."
            ) from error
        with np.errstate(over="ignore"):
            tensors[own] = array if own == CATEGORIES else array.astype(np.float32)
    if others:
        report.warn(f"{name}: {listed(others)} left out. A machine has {', '.join(PARTS)}.")
    if (record := entries.get(_KEY)) is not None:
        tensor_file.check_version(record, name)
    return models.assemble(tensors, record, name)

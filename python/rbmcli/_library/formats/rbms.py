"""The HDF5 archives of the rbms package, version 0.5. Each holds one machine at several updates."""

import io
import re
from typing import Any

import numpy as np

from rbmcli._data.files.content import Content
from rbmcli._data.readers import hdf5
from rbmcli._library import model as models
from rbmcli._library.model import Model
from rbmcli._library.requests import RecipeRequest, SamplingRequest
from rbmcli._library.run import Run
from rbmcli._library.sampling import Sampling
from rbmcli._parameters.machine import CATEGORIES, PARTS
from rbmcli._system import extras
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import listed

_NAMES = ("weight_matrix", "vbias", "hbias")  # of PARTS
_KINDS = {2: "BBRBM", 3: "PBRBM"}  # by the axes of the weights
_CHAINS, _STEPS = 100, 100


def read(content: Content, update: str | None, report: Reporter) -> Model:
    """The last update, unless one is named."""
    with hdf5.datasets(content) as found, content.naming_failures():
        matches = (re.fullmatch(rf"update_(\d+)/(params/)?{_NAMES[0]}", name) for name in found)
        updates = sorted({int(match[1]) for match in matches if match})
        if not updates:
            raise RbmError(f"{content.name}: is not an archive of rbms: it has no update_N/params.")
        number = (update or str(updates[-1])).removeprefix("update_")
        if number not in map(str, updates):
            known = listed([f"update_{n}" for n in reversed(updates)], 6)
            raise RbmError(f"{content.name}: has no {update}. It has {known}.")
        # An array is linked under two names, of which only one is listed.
        group = f"update_{number}/"
        parts = [found.get(f"{group}params/{name}") or found[group + name] for name in _NAMES]
        kind = parts[0].file.get("model_type")
        kind = None if kind is None else kind[()].decode()
        if parts[0].ndim not in _KINDS or kind not in (None, _KINDS[parts[0].ndim]):
            raise RbmError(f"{content.name}: holds a {kind}, but only BBRBM and PBRBM convert.")
        content.check_claim(parts[0].size)
        weights, visible_bias, hidden_bias = (np.asarray(part, np.float32) for part in parts)
    report.note(f"{content.name}: update {int(number):,}")
    flat = weights.reshape(-1, weights.shape[-1]), visible_bias.ravel(), hidden_bias
    tensors: dict[str, Any] = {f"layers.0.{p}": a for p, a in zip(PARTS, flat, strict=True)}
    if weights.ndim == 3:
        tensors[CATEGORIES] = np.full(len(weights), weights.shape[1])
    return models.assemble(tensors, None, content.name)


def to_bytes(model: Model, run: Run) -> bytes:
    """With the chains and the settings that its `load_model` looks for."""
    machine, groups = model.only_machine("rbms"), model.preprocessing.groups
    if not groups.all_binary and (
        groups.cells != len(groups.categories) or len(set(groups.categories)) > 1
    ):
        raise UsageError("rbms has only binary units, or sites that all have as many categories.")
    shape = (groups.cells, *groups.categories[:1])
    quiet = Run(0, run.threads, Reporter())
    sampling = Sampling(model, SamplingRequest(steps=_STEPS), None, None, quiet)
    ((chains, *_),) = sampling.rows(_CHAINS)
    recipe = model.history.recipe if model.history else RecipeRequest()
    settings = {"batch_size": recipe.batch_size, "gibbs_steps": recipe.k, "learning_rate": 0.01}
    parts = (
        machine.weights.reshape(*shape, -1),
        machine.visible_bias.reshape(shape),
        machine.hidden_bias,
    )

    content = io.BytesIO()
    with extras.library("h5py", "hdf5", "writing HDF5").File(content, "w") as file:
        file["model_type"] = _KINDS[parts[0].ndim]
        file["parallel_chains"] = groups.likeliest(chains)
        file["update_1/time"] = 0.0
        file["update_1/flags/checkpoint"] = True
        for name, values in zip(_NAMES, parts, strict=True):
            file[f"update_1/params/{name}"] = values
            file[f"update_1/{name}"] = file[f"update_1/params/{name}"]
        sizes = {"num_visibles": groups.cells, "num_hiddens": len(machine.hidden_bias)}
        for name, value in (settings | sizes | {"num_chains": _CHAINS, "L1": 0, "L2": 0}).items():
            file[f"hyperparameters/{name}"] = value
    return content.getvalue()

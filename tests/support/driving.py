"""Short ways to drive the core."""

import re

import numpy as np

from rbmcli._native import core


def sampler(machines, kind, start, seed, temperature=1, q=None, updates_per_step=None, threads=2):
    classes = machines[-1][3] if len(machines[-1]) > 3 else 0
    sites = sum(machines[-1][0].shape) - max(classes - 1, 0)
    weights = [1.0] * sites if q is None else list(q)
    chains = core.StackSampler(
        machines,
        getattr(core.SamplerKind, kind),
        temperature,
        weights,
        updates_per_step or sites,
        seed,
        threads,
        np.full(len(machines[-1][1]), 0.4, np.float32),
    )
    chains.start(np.asarray(start, np.float32), 0)
    return chains


def trainer(
    rows,
    hidden,
    method,
    seed,
    *,
    updates=1,
    k=1,
    batch=None,
    chains=None,
    lr=0.01,
    decay=0,
    redraw=False,
    threads=2,
    labels=None,
    kinds=None,
    **settings,
):
    """Floating rows are grey levels; others are packed. `settings` are more of the recipe's."""
    machines = [core.MachineRecipe(units, updates, lr, decay) for units in hidden]
    batch = batch or len(rows)
    recipe = core.Recipe(getattr(core.Method, method), k, batch, chains or batch, seed, machines)
    recipe.tuning_stage = machines[0]
    for name, value in settings.items():
        setattr(recipe, name, getattr(core.Tuning, value) if name == "tuning" else value)
    labels = None if labels is None else np.int32(labels)
    grey = rows.dtype.kind == "f"
    data = rows.astype(np.float32) if grey else np.packbits(rows, axis=1, bitorder="little")
    return core.StackedRBM(data, rows.shape[1], redraw, recipe, threads, labels=labels, kinds=kinds)


def machine_of(run, prefix="layers.0"):
    """Views: writing to them changes the run."""
    arrays = run.arrays()
    return tuple(arrays[f"{prefix}.{part}"] for part in ("weights", "visible_bias", "hidden_bias"))


def set_machine(run, machine, prefix="layers.0"):
    for view, values in zip(machine_of(run, prefix), machine, strict=True):
        view[...] = values


def first_gradient(run, start):
    """By name, from the arrays as they were at the `start`. After one update the mean square is a
    thousandth of the gradient's, and with zero offsets the step has the gradient's sign."""
    arrays = run.arrays()
    return {
        name: np.sign(arrays[name] - before)
        * np.sqrt(1000.0 * arrays[f"mean_squares.{re.sub(r'^layers[.][0-9]+[.]', '', name)}"])
        for name, before in start.items()
    }


def randomised(run, rng, *prefixes):
    """Sets the parameters whose names start so, and gives them. The offsets become zero."""
    arrays = run.arrays()
    for name in arrays:
        if name.endswith(("offsets", "base_rates")):
            arrays[name][:] = 0
    names = [name for name in arrays if name.startswith(prefixes) and "base_rates" not in name]
    for name in names:
        arrays[name][...] = rng.normal(0, 2 / np.sqrt(3 + len(arrays[name])), arrays[name].shape)
    return {name: arrays[name].astype(float) for name in names}


def chains_of(run, width):
    packed = run.arrays()["chains"].view(np.uint8)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").astype(float)

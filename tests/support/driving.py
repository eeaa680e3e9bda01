"""Short ways to drive the core."""

import numpy as np

from rbmcli._native import core


def sampler(machines, kind, start, seed, temperature=1, q=None, updates_per_step=None, threads=2):
    sites = sum(machines[-1][0].shape)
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
):
    """Floating rows are grey levels; others are packed."""
    machines = [core.MachineRecipe(units, updates, lr, decay) for units in hidden]
    batch = batch or len(rows)
    recipe = core.Recipe(getattr(core.Method, method), k, batch, chains or batch, seed, machines)
    grey = rows.dtype.kind == "f"
    data = rows.astype(np.float32) if grey else np.packbits(rows, axis=1, bitorder="little")
    return core.StackedRBM(data, rows.shape[1], redraw, recipe, threads)


def machine_of(run, prefix="layers.0"):
    """Views: writing to them changes the run."""
    arrays = run.arrays()
    return tuple(arrays[f"{prefix}.{part}"] for part in ("weights", "visible_bias", "hidden_bias"))


def set_machine(run, machine, prefix="layers.0"):
    for view, values in zip(machine_of(run, prefix), machine, strict=True):
        view[...] = values


def chains_of(run, width):
    packed = run.arrays()["chains"].view(np.uint8)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").astype(float)

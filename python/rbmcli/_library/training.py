"""Trains a stack, one machine after another."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rbmcli._data import training_set
from rbmcli._data.block import Block
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.training_set import TrainingSet
from rbmcli._library import recipe as recipes
from rbmcli._library.model import History, Inputs, Model
from rbmcli._library.pacing import Pacer
from rbmcli._library.recipe import Recipe
from rbmcli._library.requests import RecipeRequest
from rbmcli._library.run import Run
from rbmcli._native import core, instruction_set
from rbmcli._parameters.machine import machines_in
from rbmcli._parameters.tensor_file import LARGEST_BYTES, Tensors
from rbmcli._system.errors import RbmError
from rbmcli._system.resources import memory_limit
from rbmcli._system.text import counted

METHOD_NAMES = {
    "pcd": "pcd (persistent contrastive divergence)",
    "cd": "cd (contrastive divergence)",
    "mean-field": "mean-field (the article's rule)",
}
_CHECKED_ROWS = 500


@dataclass(frozen=True)
class Trained:
    model: Model
    # The mean difference between training rows and their likelier values after one pass up and
    # down the first machine, and the same for a guess from the base rates alone.
    reconstruction_error: float
    base_rate_error: float


def train(
    blocks: Iterable[Block],
    request: RecipeRequest,
    preprocessing: PreprocessingRequest,
    run: Run,
    demo: bool = False,
) -> Trained:
    data = _read(blocks, request, preprocessing, run)
    recipe = recipes.settle(request, len(data), data.preprocessing.width)
    run.report.headline(
        f"training {'-'.join(map(str, recipe.layers))} by {METHOD_NAMES[recipe.method]}, "
        f"k = {recipe.k}, on {counted(len(data), 'row')}; seed {run.seed}, "
        f"{counted(run.threads, 'thread')}, {instruction_set()}"
    )
    history = History(recipe, run.seed, Inputs(len(data), data.fingerprint(), demo))
    tensors = _fit(data, recipe, run)
    return _checked(Model(tensors, machines_in(tensors), data.preprocessing, history), data, run)


def _read(
    blocks: Iterable[Block], request: RecipeRequest, asked: PreprocessingRequest, run: Run
) -> TrainingSet:
    preprocessing, blocks = training_set.survey_all(blocks, asked, request.visible, run.report)
    layers = (preprocessing.width, *request.hidden)
    weights = sum(visible * hidden for visible, hidden in pairwise(layers))
    # In training a weight has 4 bytes of its own, 8 of moments and up to 8 of roundings.
    needed, memory = 20 * weights, memory_limit()
    if needed > memory or 4 * (weights + 3 * sum(layers)) > LARGEST_BYTES:
        problem = f"makes a model of over {LARGEST_BYTES >> 30} GiB, which is the limit"
        if needed > memory:
            problem = (
                f"needs about {needed / 1e9:,.1f} GB, but may use {memory / 1e9:,.1f} GB of memory"
            )
        smaller = ", or smaller images as with --size 64x64" if preprocessing.layout else ""
        raise RbmError(
            f"training {'-'.join(map(str, layers))} {problem}. Ask for fewer units{smaller}."
        )
    return training_set.collect(blocks, preprocessing, run.report)


def start_core(data: TrainingSet, recipe: Recipe, run: Run) -> "core.StackedRBM":
    machines = zip(recipe.layers[1:], recipe.updates, recipe.lr, recipe.weight_decay, strict=True)
    settings = core.Recipe(
        getattr(core.Method, recipe.method.upper().replace("-", "_")),
        recipe.k,
        recipe.batch_size,
        recipe.chains or recipe.batch_size,
        run.seed,
        [core.MachineRecipe(*machine) for machine in machines],
    )
    redraw = data.preprocessing.binarization.method == "sample"
    return core.StackedRBM(data.rows, data.preprocessing.width, redraw, settings, run.threads)


def _fit(data: TrainingSet, recipe: Recipe, run: Run) -> Tensors:
    stack = start_core(data, recipe, run)
    for layer, updates in enumerate(recipe.updates):
        label = f"machine {layer + 1} of {len(recipe.updates)}"
        started = time.perf_counter()
        try:
            with run.report.progress(label, updates, "updates") as advance:
                for made in Pacer().run(updates, stack.unsupervised_train):
                    advance(made)
        except core.WeightsTooLarge as error:
            decay = recipe.lr[layer] * recipe.weight_decay[layer] > 1
            raise RbmError(
                f"{label} diverged at a learning rate of {recipe.lr[layer]:g}. Try a lower --lr"
                f"{' or --weight-decay' if decay else ''}."
            ) from error
        run.report.note(
            f"{label}: {counted(updates, 'update')} ({counted(recipe.epochs[layer], 'epoch')}) "
            f"at rate {recipe.lr[layer]:g}, in {time.perf_counter() - started:.1f} s"
        )
        if recipe.method == "pcd" and _chains_are_stuck(stack.arrays(), layer):
            run.report.warn(
                f"{label}: its chains do not look like its data. The rows may fall into separate "
                "kinds that Gibbs sampling cannot cross; try --method cd, or a lower --lr."
            )
    return {
        name: array.copy() for name, array in stack.arrays().items() if name.startswith("layers.")
    }


def _chains_are_stuck(arrays: Tensors, layer: int) -> bool:
    """Whether the chains' means are five standard errors from the data's, as a root mean square."""
    rates = arrays[f"layers.{layer}.base_rates"]
    packed = arrays["chains"].view(np.uint8)
    means = np.unpackbits(packed, axis=1, count=len(rates), bitorder="little").mean(axis=0)
    # One chain more or less is never significant, however rare the unit.
    variances = rates * (1 - rates) / len(packed) + 1 / len(packed) ** 2
    return bool(((means - rates) ** 2 / variances).mean() > 5**2)


def _checked(model: Model, data: TrainingSet, run: Run) -> Trained:
    rows = data.spread(_CHECKED_ROWS)
    passed = core.Stack(model.up_to(1)).up_and_down(rows, run.threads)
    error, base_error = (
        float(np.abs(rows - (guess > 0.5)).mean())
        for guess in (passed, model.tensors["layers.0.base_rates"])
    )
    run.report.note(
        f"one pass up and down the first machine gets {error:.1%} of the training values wrong "
        f"(a guess from base rates: {base_error:.1%})"
    )
    if error > 1.1 * base_error + 0.01:
        run.report.warn(
            "the model does worse than a guess from base rates. Try another --lr, or more --epochs."
        )
    if len(data) > 1 and (data.rows == data.rows[0]).all():
        run.report.warn("all the rows are the same. If they should not be, try another --binarize.")
    return Trained(model, error, base_error)

"""rbmcli.train"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, TypeVar

import numpy as np

from rbmcli._api.calls import Data, choice, number, running, source, whole, whole_or_none
from rbmcli._api.model import Model
from rbmcli._data.request import METHODS as BINARIZATIONS
from rbmcli._data.request import UNITS, LabelRequest, PreprocessingRequest, ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._library import defaults, training_data, training_setup
from rbmcli._library.health import check_model
from rbmcli._library.recipe_checks import check_recipe
from rbmcli._library.requests import METHODS, RecipeRequest, TrainingRequest
from rbmcli._library.training import Training

T = TypeVar("T", int, float)


def train(
    data: Data,
    *,
    hidden: int | Sequence[int] = RecipeRequest.hidden[0],
    units: Literal["binary", "categorical", "gaussian", "mixed"] | None = None,
    method: Literal["pcd", "cd", "tempering", "mean-field"] = "pcd",
    k: int = RecipeRequest.k,
    epochs: int | Sequence[int] | None = None,
    updates: int | Sequence[int] | None = None,
    batch_size: int = RecipeRequest.batch_size,
    chains: int | None = None,
    lr: float | Sequence[float] | None = None,
    weight_decay: float | Sequence[float] | None = None,
    binarize: str = "auto",
    reweight: float | Literal["none"] | None = None,
    valid: Data | None = None,
    valid_fraction: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    verbose: bool = False,
) -> Model:
    """Trains one machine, or a stack if `hidden` has several sizes.

    `data` is an array, a data frame, a list of aligned sequences, or a path. The other arguments
    are the options of `rbm train`, with None for `auto`. `verbose` shows notes and progress.
    """
    if valid is not None and valid_fraction is not None:
        raise ValueError("give valid or valid_fraction, not both.")
    recipe = RecipeRequest(
        hidden=_each(partial(whole, "hidden"), hidden),
        method=choice("method", method, METHODS),
        k=whole("k", k),
        batch_size=whole("batch_size", batch_size),
        chains=whole_or_none("chains", chains),
        epochs=_or_auto(partial(whole, "epochs"), epochs),
        updates=_or_auto(partial(whole, "updates"), updates),
        lr=_or_auto(partial(number, "lr"), lr),
        weight_decay=_or_auto(partial(number, "weight_decay"), weight_decay),
        reweight=0 if reweight == "none" else reweight and number("reweight", reweight, 0.01, 1),
    )
    preprocessing = PreprocessingRequest(
        choice("binarize", binarize, (*BINARIZATIONS, "none")),
        units=None if units is None else choice("units", units, UNITS),
    )
    if valid_fraction is not None:
        valid_fraction = number("valid_fraction", valid_fraction, 0, 1)
    request = TrainingRequest(
        recipe, ReadingRequest(), preprocessing, LabelRequest(), valid_fraction=valid_fraction
    )
    given, held_out = source(data), [] if valid is None else [source(valid, "valid")]

    with running(seed, threads, verbose) as run:
        check_recipe(recipe, has_labels=False)
        blocks = Sources([given], training_setup.reading_for(request, None), run.report)
        paths = [given] if isinstance(given, str) else []
        rows = training_data.read(paths, blocks, None, None, request, run, held_out)
        history = training_setup.history_for(request, rows, None, False, run)
        task = training_setup.task_for(rows, history, None, run)
        training = Training(task, rows.preprocessing, history, rows.valid, None, run)
        training_setup.announce(history, run)
        model = training.run(defaults.open_decays(recipe), [], lambda: None)
        check_model(model, rows.rows, run)
    return Model(model)


def _each(checked: Callable[[T], T], given: T | Sequence[T]) -> tuple[T, ...]:
    if not (values := tuple(map(checked, np.ravel(given).tolist()))):
        raise ValueError("a list of values for the machines is empty.")
    return values


def _or_auto(checked: Callable[[T], T], given: T | Sequence[T] | None) -> tuple[T | None, ...]:
    return (None,) if given is None else _each(checked, given)

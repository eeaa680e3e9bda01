"""scikit-learn's BernoulliRBM, trained in rbm's core. See docs/scikit-learn.md."""

import time
from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn import neural_network
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rbmcli._api.model import Model
from rbmcli._data.binarization import Binarization
from rbmcli._data.block import PIECE_VALUES
from rbmcli._data.columns import Columns
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._library import model as _models
from rbmcli._native import core
from rbmcli._parameters.machine import PARTS, Machine
from rbmcli._system.errors import RbmError
from rbmcli._system.resources import default_threads

__all__ = ["BernoulliRBM", "from_model", "to_model"]

_FIELD_SPREAD, _LARGEST_START = 3, 0.4
_PRODUCTS_A_THREAD = 1 << 20  # of one update: with fewer, sharing them out costs more than it saves
_PRODUCTS_A_CALL = 1 << 31  # between which an interrupt is seen


class BernoulliRBM(neural_network.BernoulliRBM):  # type: ignore[misc]
    """It has the parameters, attributes and methods of `sklearn.neural_network.BernoulliRBM`.

    Its updates are the same, but it starts from larger weights and shuffles the rows.
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Trains from the start, for `n_iter` passes over the rows of X."""
        self._validate_params()
        rows = validate_data(self, X, accept_sparse="csr", dtype=(np.float64, np.float32))
        chance = check_random_state(self.random_state)
        self._start(rows, chance)
        rule = self._rule()
        batches = -(-rows.shape[0] // self.batch_size)
        each = self.batch_size * rows.shape[1]
        at_once = max(1, min(PIECE_VALUES // each, _PRODUCTS_A_CALL // (each * self.n_components)))
        for iteration in range(1, self.n_iter + 1):
            started, order = time.time(), chance.permutation(rows.shape[0])
            for first in range(0, batches, at_once):
                end = min(first + at_once, batches)
                chosen = order[first * len(order) // batches : end * len(order) // batches]
                rule.train(_dense(rows[chosen]), end - first, _seed(chance))
            if self.verbose:
                self._take(rule)
                print(
                    f"[{type(self).__name__}] Iteration {iteration}, pseudo-likelihood = "
                    f"{self.score_samples(X).mean():.2f}, time = {time.time() - started:.2f}s"
                )
        self._take(rule)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Makes one update, with all the rows of X as its batch."""
        is_first = not hasattr(self, "components_")
        self._validate_params()
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=is_first)
        if not hasattr(self, "random_state_"):
            self.random_state_ = check_random_state(self.random_state)
        if is_first:
            self._start(rows, self.random_state_)
        rule = self._rule()
        rule.train(_dense(rows), 1, _seed(self.random_state_))
        self._take(rule)
        return self

    def _start(self, rows: Any, chance: np.random.RandomState) -> None:
        """Random weights that already tell rows apart, with each unit half on at the mean row."""
        features = rows.shape[1]
        deviation = min(_FIELD_SPREAD / np.sqrt(features), _LARGEST_START)
        weights = chance.normal(0, deviation, (features, self.n_components)).astype(rows.dtype)
        self.components_: NDArray[Any] = weights.T
        self.intercept_visible_ = np.zeros(features, rows.dtype)
        self.intercept_hidden_ = -np.asarray(rows.mean(axis=0), rows.dtype).ravel() @ weights
        self.h_samples_ = np.zeros((self.batch_size, self.n_components), rows.dtype)
        self._n_features_out = self.n_components

    def _rule(self) -> "core.PlainPcd":
        products = self.components_.size * self.batch_size
        threads = (
            min(default_threads(), products // _PRODUCTS_A_THREAD)
            if products > _PRODUCTS_A_THREAD
            else 1
        )
        return core.PlainPcd(_machine(self), self.h_samples_, self.learning_rate, threads)

    def _take(self, rule: "core.PlainPcd") -> None:
        dtype: np.dtype[Any] = self.components_.dtype
        weights, *rest = (part.astype(dtype) for part in rule.state())
        self.components_ = weights.T
        self.intercept_visible_, self.intercept_hidden_, self.h_samples_ = rest


def to_model(estimator: neural_network.BernoulliRBM) -> Model:
    """Of a fitted estimator, scikit-learn's or this one. It takes values in [0, 1] as they are."""
    check_is_fitted(estimator, "components_")
    machine = _machine(estimator)
    tensors = {f"layers.0.{part}": machine.parts[part] for part in PARTS}
    preprocessing = Preprocessing(machine.inputs, Binarization("none"))
    if names := list(getattr(estimator, "feature_names_in_", ())):
        preprocessing = replace(
            preprocessing, columns=Columns(len(names), range(len(names)), (), names)
        )
    return Model(_models.Model.of(tensors, preprocessing, None))


def from_model(model: Model) -> BernoulliRBM:
    """A fitted estimator, from one machine of binary units. It has none of its preprocessing."""
    machine = model._model.only_machine("scikit-learn")
    if not machine.groups.all_binary:
        raise RbmError("scikit-learn has only binary units.")
    estimator = BernoulliRBM(len(machine.hidden_bias))
    estimator.components_, estimator.intercept_visible_, estimator.intercept_hidden_ = (
        part.T.astype(np.float64) for part in machine.parts.values()
    )
    estimator.n_features_in_, estimator._n_features_out = machine.weights.shape
    if names := model._model.preprocessing.column_names:
        estimator.feature_names_in_ = np.array(names, object)
    estimator.h_samples_ = np.zeros((estimator.batch_size, estimator.n_components))
    return estimator


def _machine(estimator: neural_network.BernoulliRBM) -> Machine:
    parts = estimator.components_.T, estimator.intercept_visible_, estimator.intercept_hidden_
    weights, visible_bias, hidden_bias = (np.array(part, np.float32, order="C") for part in parts)
    return Machine(weights, visible_bias, hidden_bias)


def _dense(rows: Any) -> NDArray[np.float32]:
    return np.ascontiguousarray(rows.toarray() if scipy.sparse.issparse(rows) else rows, np.float32)


def _seed(chance: np.random.RandomState) -> int:
    return int(chance.randint(2**63, dtype=np.int64))

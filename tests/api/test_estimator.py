import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neural_network
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import rbmcli
from rbmcli.sklearn import BernoulliRBM, from_model, to_model
from support import exact
from support.statistics import hoeffding

ROWS = np.random.default_rng(0).random((43, 7))


def parts(estimator):
    return estimator.components_.T, estimator.intercept_visible_, estimator.intercept_hidden_


@pytest.mark.filterwarnings("ignore")
def test_it_passes_every_check_that_the_original_does():
    ours, theirs = (
        {
            result["check_name"]
            for result in check_estimator(kind(4, n_iter=2), on_fail=None)
            if result["status"] != "passed"
        }
        for kind in (BernoulliRBM, neural_network.BernoulliRBM)
    )
    assert ours <= theirs


def test_it_has_the_originals_parameters_and_attributes():
    ours, theirs = (kind(3).fit(ROWS) for kind in (BernoulliRBM, neural_network.BernoulliRBM))
    assert ours.get_params() == theirs.get_params()
    assert vars(ours).keys() == vars(theirs).keys()
    for name, value in vars(theirs).items():
        assert np.shape(getattr(ours, name)) == np.shape(value)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_an_update_is_the_rate_times_the_gradient_of_pcd(rng, seed):
    chains, machine = 50_000, exact.random_machine(rng, 7, 3)
    estimator = BernoulliRBM(3, learning_rate=0.5, batch_size=chains, random_state=seed)
    estimator.partial_fit(ROWS)
    estimator.components_, estimator.intercept_visible_, estimator.intercept_hidden_ = (
        part.T.astype(float) for part in machine
    )
    estimator.h_samples_[:] = [1, 0, 1]
    rows = np.tile(ROWS[:10], (chains // 10, 1))
    estimator.partial_fit(rows)

    states = exact.all_states(7)
    chances = exact.state_probabilities(exact.down(machine, np.array([[1, 0, 1]])))[0]
    positive, negative = exact.up(machine, rows), exact.up(machine, states)
    expected = (
        rows.T @ positive / chains - (states.T * chances) @ negative,
        rows.mean(axis=0) - chances @ states,
        positive.mean(axis=0) - chances @ negative,
    )
    for after, before, gradient in zip(parts(estimator), machine, expected, strict=True):
        assert_allclose((after - before) / 0.5, gradient, atol=hoeffding(chains, means=31))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_sparse_rows_and_the_same_seed_give_the_same_machine(method):
    estimator = BernoulliRBM(5, random_state=3)
    dense, sparse = (
        getattr(clone(estimator), method)(rows) for rows in (ROWS, scipy.sparse.coo_matrix(ROWS))
    )
    assert_allclose(dense.components_, sparse.components_, atol=1e-6)


def test_a_fitted_estimator_converts_both_ways():
    original = neural_network.BernoulliRBM(4, random_state=0).fit(ROWS)
    to_model(original).save("m.safetensors")
    model = rbmcli.load("m.safetensors")
    assert_allclose(model.encode(ROWS), original.transform(ROWS), atol=1e-6)
    assert_allclose(model.score(ROWS), original._free_energy(ROWS), atol=1e-5)
    back = from_model(model)
    assert_allclose(back.transform(ROWS), original.transform(ROWS), atol=1e-6)
    assert (back.partial_fit(ROWS).components_ != from_model(model).components_).any()


@pytest.mark.parametrize(
    ("options", "cause"), [({"hidden": [3, 2]}, "machine"), ({"units": "gaussian"}, "binary")]
)
def test_a_model_that_it_cannot_hold_is_refused(options, cause):
    with pytest.raises(rbmcli.RbmError, match=cause):
        from_model(rbmcli.train(ROWS.round(), **{"hidden": 3, "updates": 1} | options))


def test_the_names_of_the_columns_convert_too():
    frame = pd.DataFrame(ROWS, columns=list("abcdefg"))
    estimator = BernoulliRBM(3).fit(frame)
    model = to_model(estimator)
    assert_allclose(model.encode(frame.iloc[:, ::-1]), estimator.transform(frame), atol=1e-6)
    assert from_model(model).feature_names_in_.tolist() == list("abcdefg")

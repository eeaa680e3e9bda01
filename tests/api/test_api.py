import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import rbmcli
from support.files import report_of, rows_of

ROWS = np.random.default_rng(0).integers(0, 2, (40, 9))
quick = partial(rbmcli.train, hidden=4, updates=20, seed=1)


def weights(model):
    return model.tensors["layers.0.weights"]


def test_the_public_names():
    assert dir(rbmcli) == ["Model", "RbmError", "__version__", "load", "train"]
    methods = [name for name in dir(rbmcli.Model) if not name.startswith("_")]
    assert methods == ["encode", "evaluate", "info", "sample", "save", "score", "tensors"]


def test_each_call_gives_what_its_command_does(rbm):
    np.save("a.npy", ROWS)
    rbm("train", "a.npy", "--layers", "auto,4", "--updates", 20, "--seed", 1)
    model = quick(ROWS)
    model.save(Path("api.safetensors"))
    assert_array_equal(weights(rbmcli.load("model.safetensors")), weights(model))
    assert model.info == report_of(rbm("info", "-m", "api.safetensors", "--json"))
    assert_array_equal(model.sample(5, seed=2), rows_of(rbm("sample", "--count", 5, "--seed", 2)))
    assert_allclose(model.encode(ROWS), rows_of(rbm("encode", "a.npy")), 1e-6)
    assert_allclose(model.score(ROWS), rows_of(rbm("score", "a.npy"))[:, 0], 1e-6)
    printed = report_of(rbm("evaluate", "a.npy", "--json"))
    assert model.evaluate(ROWS)["log_likelihood"] == printed["log_likelihood"]


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        np.bool_,
        np.float16,
        scipy.sparse.csc_array,
        lambda rows: rows.astype(">i4"),
        lambda rows: rows.astype(object),
        lambda rows: rows.repeat(2, axis=1)[:, ::2],
        lambda rows: np.savetxt("a.csv", rows, "%d", ",") or Path("a.csv"),
    ],
)
def test_data_in_any_form_gives_the_same_model(form):
    assert_array_equal(weights(quick(form(ROWS))), weights(quick(ROWS)))


def test_a_data_frame_keeps_its_names_and_its_missing_cells(rng):
    frame = pd.DataFrame(
        {
            "height": pd.array([*rng.normal(170, 9, 29), None], "Float64"),
            "smokes": pd.array([None, *(np.arange(29) % 2 == 0)], "boolean"),
            "town": pd.Categorical(["Oslo", "Bergen", "Bodø"] * 9 + [None] * 3),
        }
    )
    frame.to_csv("a.csv", index=False)
    model = quick(frame, units="mixed")
    assert_array_equal(weights(model), weights(quick("a.csv", units="mixed")))
    whole = frame.dropna()
    assert_array_equal(model.score(whole[["town", "height", "smokes"]]), model.score(whole))
    assert set(model.sample(200, seed=1)[:, 2]) == {"Oslo", "Bergen", "Bodø"}


def test_a_model_is_pickled_whole_and_cannot_be_changed():
    model = quick(ROWS, hidden=[4, 3])
    weights(model)[:] = 0
    again = pickle.loads(pickle.dumps(model))
    assert weights(again).any()
    assert again.info == model.info
    assert repr(again) == "<rbmcli.Model 9-4-3>"


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: quick(ROWS, hidden=0), ValueError, "hidden is 0"),
        (lambda: quick(ROWS, lr=np.nan), ValueError, "lr is nan"),
        (lambda: quick(ROWS, units="potts"), ValueError, "one of binary, categorical"),
        (lambda: quick(ROWS, epochs=2), rbmcli.RbmError, "`epochs`"),
        (lambda: quick([[0, 1], [1]]), rbmcli.RbmError, "differ in length"),
        (lambda: quick(ROWS[:0]), rbmcli.RbmError, "data"),
        (lambda: quick(ROWS).score(ROWS[:, :5]), rbmcli.RbmError, "5 .* 9"),
        (lambda: quick(ROWS).sample(depth=2), rbmcli.RbmError, "`depth`"),
        (lambda: quick(ROWS).save("none/m.npz"), rbmcli.RbmError, "none"),
        (lambda: rbmcli.load("absent"), rbmcli.RbmError, "absent"),
    ],
)
def test_a_bad_call_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_nothing_is_printed_or_left_behind(capfd):
    quick(ROWS).evaluate(ROWS, method="ais", steps=50, chains=64)
    assert capfd.readouterr() == ("", "")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "endless",
    [
        lambda: quick(ROWS, updates=10**9),
        lambda: quick(ROWS).sample(steps=10**9),
        lambda: quick(ROWS).evaluate(ROWS, method="ais", steps=10**7),
    ],
)
def test_an_interrupt_stops_a_call_and_the_next_one_works(endless):
    before, started = weights(quick(ROWS)), time.monotonic()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
    assert time.monotonic() - started < 5
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert_array_equal(weights(quick(ROWS)), before)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_worker_processes_train_the_same_model(start):
    expected = weights(quick(ROWS, threads=2))
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        assert_array_equal(weights(pool.submit(quick, ROWS, threads=2).result(60)), expected)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_share_a_model(backend):
    model = quick(ROWS)
    calls = (joblib.delayed(model.sample)(50, seed=seed) for seed in range(4))
    for seed, rows in enumerate(joblib.Parallel(2, backend)(calls)):
        assert_array_equal(rows, model.sample(50, seed=seed))


@pytest.mark.parametrize(
    ("name", "cells"), [("patient_id", range(40)), ("who", map("P{}".format, range(40)))]
)
def test_a_data_frames_identifiers_are_left_out(name, cells):
    frame = pd.DataFrame(ROWS, columns=list("abcdefghi"))
    frame.insert(0, name, list(cells))
    model = quick(frame)
    assert_array_equal(weights(model), weights(quick(ROWS)))
    assert_array_equal(model.score(frame[:1]), model.score(ROWS[:1]))


def test_masked_cells_are_missing():
    hidden = np.eye(*ROWS.shape, dtype=bool)
    masked = np.ma.masked_array(np.where(hidden, -999, ROWS), hidden)
    assert_array_equal(weights(quick(masked)), weights(quick(np.where(hidden, np.nan, ROWS))))

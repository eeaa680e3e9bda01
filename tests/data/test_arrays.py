import gzip
import io
import pickle
import struct
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from rbmcli._data.readers import arrays
from rbmcli._system.errors import RbmError
from support.reading import read, row_names, saved, values


def save_idx(path, x):
    code = {"u1": 8, "i2": 11, "f4": 13}[x.dtype.str[1:]]
    head = struct.pack(f">HBB{x.ndim}I", 0, code, x.ndim, *x.shape)
    Path(path).write_bytes(head + x.astype(x.dtype.newbyteorder(">")).tobytes())


def save_hdf5(path, **named):
    with h5py.File(path, "w") as file:
        for name, x in named.items():
            file.create_dataset(name, data=x, chunks=True, compression="gzip")


def save_matlab_73(path, **named):
    """As MathWorks' description of the MAT-file format has it: HDF5 after a header of 512 bytes."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, x in named.items():
            file[name] = x.T
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM")


NAMED = {
    "a.npz": lambda path, **named: np.savez_compressed(path, **named),
    "a.mat": lambda path, **named: scipy.io.savemat(path, named, do_compression=True),
    "new.mat": save_matlab_73,
    "a.h5": save_hdf5,
}
SINGLE = {name: lambda path, x, save=save: save(path, x=x) for name, save in NAMED.items()} | {
    "a.npy": np.save,
    "columns.npy": lambda path, x: np.save(path, np.asfortranarray(x)),
    "a-idx": save_idx,
}


@pytest.mark.parametrize("name", SINGLE)
@pytest.mark.parametrize("shape", [(1500, 7), (1100, 3, 5)])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_an_array_is_the_same_in_every_format(rng, monkeypatch, name, shape, dtype):
    monkeypatch.setattr(arrays, "PIECE_VALUES", 500)
    x = rng.integers(0, 200, shape).astype(dtype)
    SINGLE[name](name, x)
    assert_array_equal(values(name), x)
    assert_array_equal(values(saved(gzip.compress(Path(name).read_bytes(), 1), "packed")), x)


@pytest.mark.parametrize("name", SINGLE)
def test_an_array_cut_short_is_an_error_that_names_it(rng, name):
    SINGLE[name](name, rng.integers(0, 200, (300, 20)).astype(np.uint8))
    whole = Path(name).read_bytes()
    for length in (6, 140, len(whole) // 2, len(whole) - 9):
        with pytest.raises(RbmError, match=f"^{name}"):
            read(saved(whole[:length], name))


@pytest.mark.parametrize("name", NAMED)
def test_one_of_several_arrays_is_chosen_by_name(name):
    NAMED[name](name, labels=np.ones((3, 1)), train=np.eye(3))
    assert_array_equal(values(f"{name}:train"), np.eye(3))
    assert row_names(f"{name}:train")[2] == f"{name}:train:3"
    with pytest.raises(RbmError, match=rf"train \(3x3\), labels \(3x1\).*as in {name}:train"):
        read(name)
    with pytest.raises(RbmError, match="no array of numbers named 'test'"):
        read(f"{name}:test")


def test_a_colon_may_be_part_of_a_files_name_and_a_slash_of_an_arrays():
    save_hdf5("12:30.h5", **{"run/x": np.eye(2), "y": np.ones(2)})
    np.save("b:c.npy", np.eye(2))
    assert_array_equal(values("12:30.h5:/run/x"), values("b:c.npy"))


@pytest.mark.parametrize("name", ["a.mat", "new.mat"])
def test_matlabs_stacks_of_images_run_along_the_last_axis(rng, name):
    images = rng.integers(0, 256, (6, 4, 4)).astype(np.uint8)
    SINGLE[name](name, np.moveaxis(images, 0, 2))
    assert_array_equal(values(name), images)


def test_a_number_beside_a_struct_is_not_taken_for_the_data():
    scipy.io.savemat("a.mat", {"data": {"x": np.eye(3)}, "version": 1})
    with pytest.raises(RbmError, match="several arrays"):
        read("a.mat")
    with pytest.raises(RbmError, match="is a struct"):
        read("a.mat:data")


def test_sparse_matrices(rng):
    matrix = scipy.sparse.random(40, 30, 0.1, "csc", random_state=rng)
    scipy.sparse.save_npz("a.npz", matrix)
    scipy.io.savemat("a.mat", {"x": matrix})
    assert_array_equal(values("a.npz"), matrix.toarray())
    assert_array_equal(values("a.mat"), matrix.toarray())


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_nothing_is_unpickled():
    objects = np.array([Trap()])
    np.save("a.npy", objects)
    np.savez("a.npz", x=objects)
    np.savez("sparse.npz", data=objects, format=objects, shape=objects)
    for name in ("a.npy", "a.npz", "sparse.npz", saved(pickle.dumps(Trap()), "a.pkl")):
        with pytest.raises(RbmError, match=f"^{name}"):
            read(name)
    assert not Path("unpickled").exists()


def test_a_header_that_claims_too_much_is_not_believed():
    for shape, order, message in [
        ((10**12, 10), False, "cut short"),
        ((10**12, 10), True, "cut short"),
        ((2, 10**12), False, "the limit is"),
    ]:
        file = io.BytesIO()
        fields = {"descr": "<f8", "fortran_order": order, "shape": shape}
        np.lib.format.write_array_header_1_0(file, fields)
        with pytest.raises(RbmError, match=message):
            read(saved(file.getvalue() + bytes(80), "a.npy"))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", (10**9, 1000), "u1", chunks=(100, 1000))
    with pytest.raises(RbmError, match="which is the limit"):
        read("a.h5")


def test_columns_and_identifiers_of_an_array():
    np.save("a.npy", [[7.0, 0, 1, 5], [9, 1, 1, 5]])
    assert values("a.npy", id_columns=1, columns="2-3").tolist() == [[0, 1], [1, 1]]
    assert row_names("a.npy", id_columns=1) == ["7", "9"]


@pytest.mark.parametrize("asked", [{"id_columns": 1}, {"columns": "2-"}])
def test_columns_that_a_header_only_claims_are_not_listed(asked):
    with pytest.raises(RbmError, match="limit for choosing among them"):
        read(saved(struct.pack(">HBB2I", 0, 8, 2, 85, 10**8), "a-idx"), **asked)


def test_a_row_of_nan_is_an_empty_row():
    np.save("a.npy", [[0, 1], [np.nan, np.nan], [1, 1]])
    assert row_names("a.npy") == ["a.npy:1", "a.npy:3"]


def test_idx_labels_are_passed_over_in_a_folder():
    Path("d").mkdir()
    save_idx("d/images", np.ones((2, 3, 3), np.uint8))
    save_idx("d/labels", np.ones(2, np.uint8))
    assert values("d").shape == (2, 3, 3)
    with pytest.raises(RbmError, match="holds labels"):
        read("d/labels")


def test_a_missing_extra_is_named(monkeypatch):
    save_hdf5("a.h5", x=np.eye(2))
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(RbmError, match=r"extra `hdf5`.*pip install h5py"):
        read("a.h5")

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmcli._data import deciding
from rbmcli._data.block import Block
from rbmcli._data.converting import to_rows
from rbmcli._data.demo import demo_faces
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.row_set import RowSet
from rbmcli._data.shape import Shape
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from support.files import grey_images
from support.reading import Listener, from_array, read


def prepare(*blocks, visible=None, **asked):
    """The preprocessing, the rows and the warnings."""
    listener = Listener()
    blocks = [block if isinstance(block, Block) else from_array(block) for block in blocks]
    preprocessing, again = deciding.decide_from_all(
        blocks, PreprocessingRequest(**asked), visible, listener
    )
    data = RowSet.collect(to_rows(again, preprocessing, listener, False), preprocessing.groups)
    return preprocessing, data.levels(), listener.warnings


def pictures(images):
    return Block.of_pictures(images, [f"{n}.png" for n in range(len(images))], 255, "p")


@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (0, 255), (1, 2), (0.25, 0.75), (False, True)])
@pytest.mark.parametrize("shape", [(6, 12), (6, 3, 4)])
def test_two_valued_data_is_left_alone_and_its_coding_kept(rng, pair, shape):
    states = rng.permutation(np.arange(72) % 2).reshape(shape)
    preprocessing, rows, _ = prepare(np.array(pair)[states])
    assert_array_equal(rows, states.reshape(6, 12))
    assert preprocessing.coding == pair


def test_two_valued_pictures_are_left_alone_whatever_their_greys(rng):
    states = rng.permutation(np.arange(72) % 2).reshape(6, 3, 4).astype(np.uint8)
    for dark, light in ((0, 1), (140, 200), (0, 255)):
        assert_array_equal(
            prepare(pictures(np.uint8([dark, light])[states]))[1], states.reshape(6, 12)
        )


def test_auto_thresholds_mnist_and_uses_niblack_on_the_faces(shared):
    content = gzip.decompress((shared / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())
    digits = np.frombuffer(content, np.uint8, offset=16).reshape(-1, 28, 28)[:500]
    assert_array_equal(prepare(digits)[1], digits.reshape(500, -1) >= 128)
    assert prepare(*read(shared / "faces/test"))[0].binarization.method == "niblack"


@pytest.mark.parametrize(
    ("table", "cell"),
    [
        ([[0, 1, 1], [1, 0, 7]], "row 2, column 3: found 7"),
        ([[1, -1], [3, 1]], "row 2, column 1: found 3"),
        ([[0, 0.5, 1]], "row 1, column 2: found 0.5"),
    ],
)
def test_a_table_with_a_third_value_is_refused_with_the_cell(table, cell):
    with pytest.raises(RbmError, match=f"{cell}.*--shape"):
        prepare(np.array(table))


def test_levels_outside_0_and_1_are_refused_with_the_cell():
    with pytest.raises(RbmError, match=r"row 1, column 2: found 1\.5.*\[0, 1\]"):
        prepare(np.array([[0.2, 1.5]]), method="none")


def test_none_keeps_grey_levels(rng):
    images = grey_images(rng)
    assert_allclose(prepare(images, method="none")[1], images.reshape(12, -1) / 255, atol=1e-7)


def test_a_tables_threshold_is_in_its_own_units():
    assert_array_equal(prepare(np.array([[-4, 3.2, 3.3, 80]]), threshold=3.2)[1], [[0, 0, 1, 1]])


@pytest.mark.parametrize("transpose", [False, True])
def test_shape_makes_rows_images_and_keeps_their_column_order(rng, transpose):
    images = grey_images(rng)
    expected = prepare(images, window=5)[1].reshape(images.shape)
    order = (0, 2, 1) if transpose else (0, 1, 2)
    table = images.transpose(order).reshape(12, -1)
    rows = prepare(table, shape=Shape(12, 10), transpose=transpose, window=5)[1]
    assert_array_equal(rows, expected.transpose(order).reshape(12, -1))


def test_mixed_sizes_take_the_commonest_with_one_warning(rng):
    blocks = [pictures(grey_images(rng, *size)) for size in ((1, 30, 30), (3, 10, 12), (2, 8, 8))]
    preprocessing, rows, warnings = prepare(*blocks)
    assert preprocessing.layout.shape == Shape(12, 10)
    assert rows.shape == (6, 120)
    assert len(warnings) == 1


def test_pictures_are_cropped_about_the_centre_to_the_square_of_the_layers():
    image = np.zeros((1, 40, 120), np.uint8)
    image[0, :20, 30:90] = 255
    expected = [np.repeat([1, 0], 8)]
    _, rows, warnings = prepare(pictures(image), visible=16)
    assert_array_equal(rows, expected)
    assert "120x40" in warnings[0]
    _, rows, warnings = prepare(pictures(image), visible=16, size=Shape(4, 4))
    assert_array_equal(rows, expected)
    assert not warnings


def test_any_other_mismatch_suggests_auto(rng):
    images = grey_images(rng)
    for block, visible in ((pictures(images), 99), (images, 16), (np.eye(3), 16)):
        with pytest.raises(RbmError, match="auto,"):
            prepare(block, visible=visible)


def test_a_setting_that_has_no_effect_is_warned_of(rng):
    assert "--window" in prepare(grey_images(rng), method="otsu", window=5)[2][0]


def test_data_too_large_to_keep_is_read_again_with_the_same_result(rng, monkeypatch):
    blocks = [grey_images(rng) for _ in range(3)]
    expected = prepare(*blocks)[1]
    monkeypatch.setattr(deciding, "DECIDING_BYTES", 2000)
    assert_array_equal(prepare(*blocks)[1], expected)


def test_the_demo_set_is_always_the_same_varied_faces():
    faces = demo_faces().values
    assert faces.shape[1:] == (64, 64)
    assert_array_equal(faces, demo_faces().values)
    assert len(np.unique(faces.reshape(len(faces), -1) > 128, axis=0)) == len(faces)


@pytest.mark.parametrize("white", [1, 2, 16, 255, 4095, 65535])
def test_arrays_on_any_scale_binarise_alike(rng, white):
    shares = rng.permutation(np.arange(720) % 17).reshape(6, 10, 12) / 16
    images = shares * white
    images[shares == 1] *= 1.000001  # as resampling leaves them
    assert_array_equal(prepare(images, threshold=0.4)[1], shares.reshape(6, -1) > 0.4)


def test_a_scale_of_the_datas_own_holds_for_later_files(rng):
    images = rng.normal(size=(20, 10, 12))
    preprocessing, rows, _ = prepare(images[:10], images[10:], method="threshold")
    assert_array_equal(rows, images.reshape(20, -1) > (images.min() + images.max()) / 2)
    (alone,) = to_rows([from_array(images[3:4])], preprocessing, Reporter(), from_model=True)
    assert_array_equal(alone.units, rows[3:4])


def test_binary_rows_are_resized_even_to_as_many_pixels(rng):
    images = rng.integers(0, 2, (5, 4, 8))
    expected = prepare(images, size=Shape(4, 8))[1]
    assert_array_equal(
        prepare(images.reshape(5, 32), shape=Shape(8, 4), size=Shape(4, 8))[1], expected
    )


def test_a_float32_coding_keeps_its_short_digits():
    assert prepare(np.float32([[0.1, 0.9]]))[0].coding == (0.1, 0.9)


def test_likely_mistakes_are_warned_of(rng):
    assert "--size" in prepare(pictures(grey_images(rng)), shape=Shape(2, 2))[2][0]
    assert "colour" in prepare(grey_images(rng, 20, 20, 3))[2][0]
    assert "threshold is 5" in prepare(np.eye(3), threshold=5)[2][0]

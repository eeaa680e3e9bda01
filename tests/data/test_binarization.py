import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import filters

from rbmcli._data.binarization import Binarization, draw_states
from support.statistics import assert_rates


def binarised(image, *settings, **named):
    wide = image.astype(np.uint16) * (257 if image.dtype == np.uint8 else 1)
    return Binarization(*settings, **named).apply(wide[None])[0]


def flat_windows(image, window):
    windows = sliding_window_view(np.pad(image, window // 2, "reflect"), (window, window))
    return windows.min(axis=(2, 3)) == windows.max(axis=(2, 3))


def assert_agrees(found, image, threshold, where=True):
    """Exact ties are left out: there scikit-image's answer is its float error."""
    decided = where & (np.abs(image - threshold) > 1e-7)
    assert_array_equal(found[decided], (image > threshold)[decided])
    return decided.mean()


@pytest.mark.usefixtures("every_instruction_set")
@pytest.mark.parametrize("shape", [(64, 64), (13, 40), (5, 3), (1, 30), (30, 1)])
@pytest.mark.parametrize(("window", "k"), [(3, -0.2), (25, -0.2), (9, 0.5), (101, -0.2)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_niblack_agrees_with_scikit_image(rng, shape, window, k, dtype):
    image = rng.integers(0, np.iinfo(dtype).max + 1, shape, dtype=dtype)
    image[: shape[0] // 4, : shape[1] // 4] = 200
    threshold = filters.threshold_niblack(image, window, -k)  # its k has the other sign
    found = binarised(image, "niblack", window, k)
    assert assert_agrees(found, image, threshold, ~flat_windows(image, window)) > 0.85


def test_niblack_agrees_with_scikit_image_on_the_faces(shared):
    for path in sorted((shared / "faces/test").iterdir())[:100]:
        with Image.open(path) as file:
            image = np.asarray(file)
        found = binarised(image, "niblack", 25, -0.2)
        assert assert_agrees(found, image, filters.threshold_niblack(image, 25, 0.2)) > 0.99


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("window", [5, 25])
def test_sauvola_agrees_with_scikit_image_at_each_depth(rng, dtype, window):
    image = rng.integers(0, np.iinfo(dtype).max + 1, (30, 41), dtype=dtype)
    threshold = filters.threshold_sauvola(image, window)
    assert assert_agrees(binarised(image, "sauvola", window), image, threshold) > 0.99


def test_otsu_agrees_with_scikit_image(rng):
    for _ in range(20):
        image = rng.normal(rng.choice([70, 160], (20, 31)), 25).clip(0, 255).astype(np.uint8)
        assert_array_equal(binarised(image, "otsu"), image > filters.threshold_otsu(image))


@pytest.mark.parametrize(
    "settings", [("niblack", 25, -0.2), ("niblack", 32767, -0.2), ("sauvola", 25), ("otsu",)]
)
@pytest.mark.parametrize(("level", "state"), [(0, 0), (201, 1), (255, 1)])
def test_a_blank_page_keeps_its_colour(settings, level, state):
    assert (binarised(np.full((40, 40), level, np.uint8), *settings) == state).all()


def test_a_pixel_at_the_threshold_is_off():
    levels = np.arange(256, dtype=np.uint8)[None]
    for level in range(256):
        assert_array_equal(binarised(levels, "threshold", threshold=level / 255), levels > level)


def test_draws_follow_the_levels_and_not_the_pieces(seed):
    levels = np.tile(np.float32([0, 0.01, 0.5, 0.9, 1]), (20_000, 1))
    states = draw_states(levels, seed, 0)
    assert_rates(states, levels[0].astype(float))
    assert_array_equal(states[700:], draw_states(levels[700:], seed, 700))

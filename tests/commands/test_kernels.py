import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from support import exact
from support.files import save_model


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_an_array_holds_the_product_at_the_depth(rbm, rng, depth):
    machines = [exact.random_machine(rng, *shape) for shape in ((9, 7), (7, 5), (5, 3))]
    save_model(machines)
    rbm("kernels", "--depth", depth, "--out", "k.npy")
    expected = np.linalg.multi_dot([np.eye(9), *(machine[0] for machine in machines[:depth])])
    assert_allclose(np.load("k.npy"), expected, atol=1e-4)


def test_there_is_a_panel_for_each_depth(rbm, rng):
    save_model([exact.random_machine(rng, *shape) for shape in ((16, 9), (9, 9), (9, 9))])
    widths = []
    for depth in (1, 2, 3):
        rbm("kernels", "--depth", depth)
        with Image.open("kernels.png") as file:
            widths.append(file.width)
    assert widths[2] - widths[1] == widths[1] - widths[0] > 600


@pytest.mark.parametrize(
    ("visible", "options", "across", "down"),
    [(4, (), 2, 2), (6, ("--shape", "3x2"), 3, 2), (7, (), 7, 1)],
    ids=["square", "given shape", "heat map"],
)
def test_the_strongest_kernel_is_drawn_in_its_shape(rbm, visible, options, across, down):
    weights = np.zeros((visible, 2), np.float32)
    weights[:, 1] = [1] + [-1] * (visible - 1)
    save_model([(weights, np.zeros(visible, np.float32), np.zeros(2, np.float32))])
    rbm("kernels", "--count", 1, *options)
    with Image.open("kernels.png") as file:
        pixels = np.asarray(file)[:-70].astype(int)  # less the colour bar
    redness = pixels[..., 0] - pixels[..., 2]
    red, coloured = np.argwhere(redness > 50), np.argwhere(np.abs(redness) > 50)
    assert tuple(red[0]) == tuple(coloured[0])
    assert tuple((np.ptp(coloured, axis=0) + 1) / (np.ptp(red, axis=0) + 1)) == (down, across)

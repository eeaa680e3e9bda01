import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

from rbmcli._data.layout import Layout
from rbmcli._data.shape import Shape
from rbmcli._pictures import states
from rbmcli._pictures.grid import arrange
from rbmcli._pictures.kernels import diverging
from rbmcli._pictures.terminal import draw_in_text


@pytest.mark.parametrize("transposed", [False, True])
def test_images_are_enlarged_by_whole_pixels(transposed):
    image = np.uint8([[10, 20, 30], [40, 50, 60]])
    row = (image.T if transposed else image).reshape(1, 6)
    drawn = arrange(row, Layout(Shape(3, 2), transposed), side=13, background=0)
    assert_array_equal(drawn, np.kron(image, np.ones((4, 4))))


def test_the_colour_scale_is_neutral_at_zero_blue_below_and_red_above():
    below, zero, above = diverging(np.float32([-0.6, 0, 0.6])).astype(int)
    assert zero[0] == zero[1] == zero[2] > 240
    assert below[2] > below[0] + 50
    assert above[0] > above[2] + 50


@pytest.mark.parametrize("steps", [0, 1, 5, 10, 11, 1000, 10**6])
def test_frames_have_every_early_step_and_the_last(steps):
    shown = states.frame_steps(steps)
    assert shown[:11] == list(range(min(steps, 10) + 1))
    assert shown[-1] == steps
    assert shown == sorted(set(shown))
    assert len(shown) <= 31


@pytest.mark.parametrize("format", ["gif", "webp"])
def test_an_animation_loops_keeps_equal_frames_and_dwells_on_the_first(format):
    frames = dict.fromkeys(states.frame_steps(100), np.zeros((4, 9), np.float32))
    with Image.open(io.BytesIO(states.animation(frames, None, "", format))) as file:
        assert file.info["loop"] == 0
        times = [frame.convert("L").info["duration"] for frame in ImageSequence.Iterator(file)]
    assert len(times) == len(frames)
    assert min(times[:6]) > 2 * times[-2]


def test_text_has_two_pixels_to_a_character():
    rows = np.uint8([[1, 0, 1, 0, 1, 1, 0, 0]] * 3)
    assert draw_in_text(rows, Layout(Shape(4, 2)), 10, True) == "█▄▀   █▄▀ \n\n█▄▀ \n"

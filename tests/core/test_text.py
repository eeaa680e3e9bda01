"""The core's reading and printing of numbers, against Python's own."""

import numpy as np
import pytest

from rbmcli._native import core


def test_numbers_are_printed_as_printf_would(rng):
    any_bits = rng.integers(0, 2**32, 100_000, dtype=np.uint32).view(np.float32)
    powers = np.float32(10.0 ** np.arange(-37, 39))
    edges = [powers, np.nextafter(powers, np.float32(0)), np.float32(2.0 ** np.arange(-149, 128))]
    ties = np.float32([0, 1, 0.5, 1234567.5, 1234568.5, 9999999, 0.99999994])
    numbers = np.concatenate([any_bits, rng.random(50_000, np.float32), *edges, ties])
    numbers = numbers[np.isfinite(numbers)]
    printed = core.print_numbers(numbers[:, None]).decode().split()
    assert printed == [f"{x:.7g}" for x in numbers.tolist()]


def test_states_are_printed_as_their_words():
    assert core.print_states(np.uint8([[0, 1], [1, 1]]), ("no", "yes")) == b"no,yes\nyes,yes\n"


def test_numbers_are_read_to_the_nearest_double(rng):
    for x in rng.normal(size=3000) * 10.0 ** rng.integers(-40, 40, 3000):
        for text in (repr(float(x)), f"{x:.18e}", f"{x:.4f}", f"{x:+.3E}", f"{x:.0f}."):
            assert core.read_cell(text.encode()) == (core.Spelling.NUMBER, float(text))


@pytest.mark.parametrize(
    "text", [".", "-", "1e", "e1", "1e999", "0x1", "1_0", "1.2.3", "1,", "1 1", "--1", "inf", "1/2"]
)
def test_what_is_nearly_a_number_is_text(text):
    assert core.read_cell(text.encode())[0] == core.Spelling.TEXT

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmcli._native import core


@pytest.mark.usefixtures("every_instruction_set")
@pytest.mark.parametrize("width", [1, 9, 64, 201])
def test_distances_count_the_cells_that_differ(rng, width):
    rows, queries = (rng.integers(0, 2, (count, width), np.uint8) for count in (50, 71))
    found = core.NearestRows(np.packbits(rows, axis=1), 2).distances(np.packbits(queries, axis=1))
    assert_array_equal(found, np.sort((queries[:, None] != rows).sum(axis=2))[:, :3])

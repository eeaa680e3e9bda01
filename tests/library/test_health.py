from unittest.mock import Mock

import numpy as np
import pytest

from rbmcli._library.health import check_chains


@pytest.mark.parametrize(("states", "stuck"), [([0, 2**64 - 1], False), ([2**64 - 1] * 2, True)])
def test_chains_that_are_stuck_are_told_from_chains_that_mix(states, stuck):
    report, chains = Mock(), np.uint64(states * 60)[:, None]
    check_chains({"layers.0.base_rates": np.full(64, 0.5), "chains": chains}, 0, 64, "it", report)
    assert report.warn.called == stuck

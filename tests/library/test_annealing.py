import numpy as np
import pytest
from scipy import stats

from rbmcli._library.annealing import Annealer
from rbmcli._library.partition import Check, Partition
from rbmcli._library.run import Run
from rbmcli._parameters.machine import Machine
from rbmcli._system.reporter import Reporter
from support import exact
from support.statistics import FALSE_ALARM


def test_the_stated_error_covers_the_truth_as_often_as_it_should(seed):
    machine = Machine(*exact.random_machine(np.random.default_rng(0), 12, 8))
    rates, starts, runs = np.full(12, 0.5, np.float32), np.zeros((128, 12), np.float32), 600
    estimates = [
        Annealer(machine, rates, starts, Run(runs * seed + run, 1, Reporter())).estimate(128, 50)
        for run in range(runs)
    ]
    errors = np.array(
        [(one.log_z - exact.log_z(machine)) / one.standard_error for one in estimates]
    )
    for width in (1, 2):
        low, high = stats.binom.interval(1 - FALSE_ALARM, runs, 1 - 2 * stats.t.sf(width, 127))
        assert low <= (abs(errors) < width).sum() <= high


@pytest.mark.parametrize(
    ("error", "check", "words"),
    [
        (0.05, Check(256, 900, 200, 10.2, 0.05, 11), []),
        (0.01, Check(256, 900, 200, 10.2, 0.01, 10), ["disagree by 0.20", "--steps from 900"]),
        (0.2, Check(256, 900, 30, 8.5, 1, 10), ["disagree by 1.50"]),
        (0.3, Check(256, 900, 4, 10, 0.3, 10), ["only 4.0 of 256", "--steps from 900"]),
        (0.01, Check(5, 900, 4.9, 10, 0.01, 10), ["only 4.9 of 5", "Raise --chains"]),
        (0.05, Check(256, 900, 200, 10, 0.05, 14), ["missed a mode", "--chains from 256"]),
    ],
)
def test_each_doubt_names_its_remedy(error, check, words):
    doubts = Partition(10, error, check).doubts()
    assert len(doubts) == bool(words)
    assert all(word in doubts[0] for word in words)

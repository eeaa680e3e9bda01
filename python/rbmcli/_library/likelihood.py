"""The mean log-likelihood of rows under a machine, or a lower bound on it under a stack."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbmcli._data.binarization import Levels
from rbmcli._data.block import PIECE_VALUES
from rbmcli._data.row_set import RowSet
from rbmcli._library.annealing import FIRST_CHAINS, Annealer
from rbmcli._library.overflow import check_finite
from rbmcli._library.partition import (
    MOST_ENUMERATED,
    Partition,
    enumerate_states,
    states_to_enumerate,
)
from rbmcli._library.requests import PartitionRequest
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine, layer_sizes
from rbmcli._parameters.tensor_file import checksum
from rbmcli._system.errors import RbmError, UsageError

# A model with no base rates of its own takes them from this many of the first rows.
RATE_ROWS = 1000
# The bound's draws are about this many multiplications, within limits.
_BOUND_WORK = 1 << 34
_MOST_DRAWS = 1 << 20


@dataclass(frozen=True)
class Score:
    """A mean of unnormalised log-probabilities: the top machine's log Z is still to be taken."""

    mean: float
    error: float  # from the draws of a stack's hidden layers


def method_for(machine: Machine, request: PartitionRequest) -> str:
    smaller = (states_to_enumerate(machine.without_label()) - 1).bit_length()
    if request.method == "exact" and smaller > MOST_ENUMERATED:
        raise UsageError(
            f"--method exact needs a layer of at most {MOST_ENUMERATED} units, but the smaller "
            f"has {smaller:,}{'' if machine.groups.all_binary else ', counted in bits'}. "
            "Give --method ais."
        )
    if request.method != "auto":
        return request.method
    return "exact" if states_to_enumerate(machine) <= 2**MOST_ENUMERATED else "ais"


def top_partition(
    machines: Sequence[Machine],
    base_rates: Levels | None,
    rows: RowSet,
    request: PartitionRequest,
    run: Run,
) -> Partition:
    """Of the top machine, whose `base_rates` these are. `rows` are visible states of the first."""
    run.ranks.require_same("model", lambda: checksum(machines[-1].parts, {}))
    if method_for(machines[-1], request) == "exact":
        partition = enumerate_states(machines[-1], run)
    else:
        if base_rates is None:
            first = _drawn_layers(machines[:-1], rows.take(slice(RATE_ROWS)).levels(), 0, run)[-1]
            base_rates = (first.sum(axis=0) + np.float32(0.5)) / np.float32(len(first) + 1)
            base_rates = base_rates.clip(1e-7, 1 - 1e-7)  # the means of Gaussian units are not used
        chains = request.chains or FIRST_CHAINS
        spread = rows.spread(chains)
        starts = spread.take(np.arange(chains) % len(spread)).levels()
        starts = _drawn_layers(machines[:-1], starts, 0, run)[-1]
        if machines[-1].classes:
            chances = core.Stack(machines[-1:]).classify(starts, run.threads)
            likeliest = chances.argmax(axis=1)[:, None] == np.arange(machines[-1].classes)
            starts = np.hstack([starts, likeliest], dtype=np.float32)
        try:
            annealer = Annealer(machines[-1], base_rates, starts, run)
            partition = annealer.estimate(request.chains, request.steps)
        except core.WeightsTooLarge as error:
            raise RbmError(f"cannot evaluate this model: {error}.") from error
    check_finite(partition.log_z)
    return partition


def score(machines: Sequence[Machine], rows: RowSet, run: Run, most: int = _MOST_DRAWS) -> Score:
    """For a stack it is the variational bound of Hinton, Osindero and Teh (2006).

    Each hidden layer h is drawn given the layer x below it. Within one machine
    P(x | h) / P(h | x) = P(x) / P(h), so every term of the bound is a free energy. Untied
    weights add the difference of their two energies. A label is summed out.
    """
    draws = 1
    if len(machines) > 1:
        weights = sum(machine.weights.size for machine in machines)
        draws = max(2, min(_BOUND_WORK // weights, most) // len(rows))
    values = np.zeros(len(rows) * draws)
    upward = [core.Stack([machine]) for machine in machines]
    size = max(1, PIECE_VALUES // max(layer_sizes(tuple(machines))))
    for first in range(0, len(values), size):
        run.ranks.check()
        part = values[first : first + size]
        visible = rows.take(np.arange(first, first + len(part)) // draws).levels()
        layers = _drawn_layers(machines[:-1], visible, first, run)
        with np.errstate(invalid="ignore"):
            for stack, states in zip(upward, layers, strict=True):
                part -= stack.free_energy(states, run.threads)
            for stack, states in zip(upward, layers[1:], strict=False):
                part += stack.hidden_free_energy(states, run.threads)
            for machine, below, above in zip(machines, layers, layers[1:], strict=False):
                if machine.downward is not None:
                    part += (below @ (machine.downward - machine.weights) * above).sum(axis=1)
    check_finite(values)
    variance = values.reshape(-1, draws).var(axis=1, ddof=1).mean() if draws > 1 else 0
    return Score(float(values.mean()), math.sqrt(variance / len(values)))


def _drawn_layers(
    machines: Sequence[Machine], visible: Levels, first_row: int, run: Run
) -> list[Levels]:
    """The rows, and states drawn for the hidden layer of each machine in turn."""
    layers = [visible]
    for number, machine in enumerate(machines):
        on = core.Stack([machine]).up(layers[-1], run.threads)
        draws = core.uniform_draws(
            run.seed, core.Purpose.UPWARD_PASS, [number], first_row, *on.shape
        )
        layers.append((draws < on).astype(np.float32))
    return layers

"""Small machines by enumeration, in plain NumPy: the source of expected values."""

import numpy as np
from scipy.special import expit, logsumexp, softmax


def random_machine(rng, visible, hidden, scale=1.0):
    """Its biases centre the fields, so that strong weights do not freeze every unit."""
    weights = rng.normal(0, scale, (visible, hidden))
    visible_bias = rng.normal(0, 0.5, visible) - weights.sum(axis=1) / 2
    hidden_bias = rng.normal(0, 0.5, hidden) - weights.sum(axis=0) / 2
    return tuple(part.astype(np.float32) for part in (weights, visible_bias, hidden_bias))


def all_states(units):
    """Row n has the bits of n, lowest first."""
    return ((np.arange(2**units)[:, None] >> np.arange(units)) & 1).astype(float)


def numbers(states):
    return (states @ 2.0 ** np.arange(states.shape[1])).astype(int)


def mirrored(machine):
    weights, visible_bias, hidden_bias = machine[:3]
    return weights.T, hidden_bias, visible_bias


def up(machine, visible, temperature=1):
    weights, _, hidden_bias = machine
    return expit((visible @ weights.astype(float) + hidden_bias) / temperature)


def down(machine, hidden, temperature=1):
    return up(mirrored(machine), hidden, temperature)


def energy(machine, visible, hidden):
    weights, visible_bias, hidden_bias = (part.astype(float) for part in machine)
    return (
        -((visible @ weights) * hidden).sum(axis=1) - visible @ visible_bias - hidden @ hidden_bias
    )


def joint(machine, temperature=1):
    """The probability of each state of all the sites, visible sites in the low bits."""
    visible, hidden = machine[0].shape
    states = all_states(visible + hidden)
    return softmax(-energy(machine, states[:, :visible], states[:, visible:]) / temperature)


def visible_marginal(machine, temperature=1):
    weights, visible_bias, hidden_bias = machine
    states = all_states(len(visible_bias))
    summed_out = np.logaddexp(0, (states @ weights + hidden_bias) / temperature).sum(axis=1)
    return softmax(states @ visible_bias / temperature + summed_out)


def state_probabilities(on):
    """For each row of independent units' probabilities, the probability of each state."""
    states = all_states(on.shape[1])
    return np.where(states[None], on[:, None], 1 - on[:, None]).prod(axis=2)


def sweep_matrix(machine, temperature=1):
    """Transitions between visible states in one block Gibbs sweep."""
    visible, hidden = (all_states(units) for units in machine[0].shape)
    upward = state_probabilities(up(machine, visible, temperature))
    return upward @ state_probabilities(down(machine, hidden, temperature))


def single_site_matrix(machine, q, temperature=1):
    """Equation 3 of the second article: transitions between joint states in one update."""
    pi = joint(machine, temperature)
    x = np.arange(len(pi))
    matrix = np.zeros((len(pi), len(pi)))
    for site, chance in enumerate(q):
        y = x ^ (1 << site)
        matrix[x, y] += chance * pi[y] / (pi[x] + pi[y])
        matrix[x, x] += chance * pi[x] / (pi[x] + pi[y])
    return matrix


def steps_to_mix(matrix, target, distance=1e-4):
    """A number of steps after which every start is within this total variation of the target."""
    steps = 1
    while np.abs(matrix - target).sum(axis=1).max() / 2 > distance:
        matrix, steps = matrix @ matrix, 2 * steps
    return steps


def log_z(machine):
    """Summed over the smaller layer."""
    if len(machine[1]) > len(machine[2]):
        machine = mirrored(machine)
    return logsumexp(unnormalised(machine, all_states(len(machine[1]))))


def unnormalised(machine, visible):
    """log P(v) + log Z."""
    weights, visible_bias, hidden_bias = (part.astype(float) for part in machine)
    return visible @ visible_bias + np.logaddexp(0, visible @ weights + hidden_bias).sum(axis=1)


def two_modes(units=6, weight=6.0, tilt=0.0):
    """All off and all on, with nothing likely between. `tilt` is the log odds of the second."""
    bias = np.full(units, -units * weight / 2 + tilt / (2 * units), np.float32)
    return np.full((units, units), weight, np.float32), bias, bias


def autocorrelation_time(matrix, pi, values):
    """1 + 2 (the sum of the autocorrelations), from the chain's fundamental matrix."""
    centred = values - pi @ values
    summed = np.linalg.solve(np.eye(len(pi)) - matrix + pi, centred)
    return 2 * (pi * centred) @ summed / (pi @ centred**2) - 1


def labelled_states(inputs, classes):
    """Each state of the inputs with each class in turn."""
    states = all_states(inputs)
    return np.hstack([states.repeat(classes, axis=0), np.tile(np.eye(classes), (len(states), 1))])


def labelled_joint(machine, classes, temperature=1):
    """P(x, c, h), with an axis for each, from the energy alone."""
    visible = labelled_states(len(machine[1]) - classes, classes)
    hidden = all_states(len(machine[2]))
    energies = energy(
        machine[:3], visible.repeat(len(hidden), axis=0), np.tile(hidden, (len(visible), 1))
    )
    return softmax(-energies / temperature).reshape(-1, classes, len(hidden))


def slopes(function, parameters, names):
    """Central differences of function(parameters), in each entry of the named arrays."""
    found = {name: np.zeros(parameters[name].shape) for name in names}
    for name in names:
        for index in np.ndindex(found[name].shape):
            for sign in (1, -1):
                moved = parameters[name].copy()
                moved[index] += sign * 1e-5
                found[name][index] += sign * function(parameters | {name: moved}) / 2e-5
    return found

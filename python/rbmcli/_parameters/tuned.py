"""The layers that fine-tuning adds to a model's tensors, each as weights (from, to) and a bias."""

from itertools import pairwise

from rbmcli._parameters.machine import Floats, Machine, floats_in, layer_sizes
from rbmcli._parameters.tensor_file import Tensors

Layer = tuple[Floats, Floats]

UP_DOWN = ("recognition.", "generative.")
CLASSIFIER = "classifier."
KINDS = (*UP_DOWN, CLASSIFIER)


def untied(machines: tuple[Machine, ...], tensors: Tensors) -> tuple[Machine, ...]:
    """The whole stack, with the weights of up-down if it has those."""
    sizes = list(pairwise(layer_sizes(machines)))[:-1]
    upward = _layers(tensors, UP_DOWN[0], sizes)
    downward = _layers(tensors, UP_DOWN[1], [pair[::-1] for pair in sizes])
    lower = (
        machine._replace(weights=up, visible_bias=below, hidden_bias=above, downward=down.T)
        for machine, (up, above), (down, below) in zip(
            machines[: len(upward)], upward, downward, strict=True
        )
    )
    return (*lower, *machines[len(upward) :])


def network(machines: tuple[Machine, ...], tensors: Tensors) -> list[Layer]:
    """That of backprop, which is empty if there is none."""
    sizes = list(pairwise([*layer_sizes(machines), machines[-1].classes]))
    return _layers(tensors, CLASSIFIER, sizes)


def _layers(tensors: Tensors, kind: str, shapes: list[tuple[int, int]]) -> list[Layer]:
    """Raises ValueError, with the reason, if they are there but not whole."""
    if not any(name.startswith(kind) for name in tensors):
        return []
    layers = []
    for number, shape in enumerate(shapes):
        weights, bias = (
            floats_in(tensors, f"{kind}{number}.{part}") for part in ("weights", "bias")
        )
        if (weights.shape, bias.shape) != (shape, shape[1:]):
            raise ValueError(f"{kind}{number} does not fit the machines")
        layers.append((weights, bias))
    return layers

"""One machine's parameters, and their names among a model's tensors."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Machine(NamedTuple):
    weights: Floats  # (visible, hidden)
    visible_bias: Floats
    hidden_bias: Floats

    def mirrored(self) -> "Machine":
        """The same distribution, with the layers' parts exchanged."""
        return Machine(self.weights.T, self.hidden_bias, self.visible_bias)


def layer_sizes(machines: tuple[Machine, ...]) -> list[int]:
    return [len(machines[0].visible_bias), *(len(machine.hidden_bias) for machine in machines)]


def machines_in(tensors: Mapping[str, NDArray[Any]]) -> tuple[Machine, ...]:
    """The stack that the tensors hold. Raises ValueError, with the reason, if they hold none."""
    layers = {name.split(".")[1] for name in tensors if name.startswith("layers.")}
    machines: list[Machine] = []
    for layer in range(max(len(layers), 1)):
        machine = Machine(*(_floats(tensors, f"layers.{layer}.{part}") for part in Machine._fields))
        weights, visible_bias, hidden_bias = (part.shape for part in machine)
        if (
            len(weights) != 2
            or 0 in weights
            or (weights[:1], weights[1:]) != (visible_bias, hidden_bias)
        ):
            raise ValueError(
                f"layers.{layer} has weights {weights}, a visible bias {visible_bias} and a hidden "
                f"bias {hidden_bias}, but weights must be (visible, hidden)"
            )
        if machines and machines[-1].hidden_bias.shape != visible_bias:
            raise ValueError(
                f"layers.{layer} has {visible_bias[0]} visible units, but the machine below it has "
                f"{len(machines[-1].hidden_bias)} hidden units"
            )
        machines.append(machine)
    return tuple(machines)


def _floats(tensors: Mapping[str, NDArray[Any]], name: str) -> Floats:
    if name not in tensors:
        raise ValueError(f"it has no tensor {name}")
    with np.errstate(over="ignore"):
        values = np.asarray(tensors[name], dtype=np.float32)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds values that are not finite")
    return values

"""One machine's parameters, and their names among a model's tensors."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbmcli._parameters.groups import UnitGroups

Floats = NDArray[np.float32]

PARTS = ("weights", "visible_bias", "hidden_bias")
# Only the first machine has units that are not binary.
CATEGORIES, PRECISIONS = "layers.0.categories", "layers.0.precisions"


class Machine(NamedTuple):
    weights: Floats  # (visible, hidden)
    visible_bias: Floats
    hidden_bias: Floats
    classes: int = 0  # the last visible units are a label with so many, if any
    downward: Floats | None = None  # the weights of the way down, where those are untied
    categories: tuple[int, ...] = ()  # of each categorical site
    precisions: Floats = np.zeros(0, np.float32)  # of the Gaussian units

    @property
    def parts(self) -> dict[str, Floats]:
        return dict(zip(PARTS, self[:3], strict=True))

    @property
    def inputs(self) -> int:
        """The visible units that are not the label."""
        return len(self.visible_bias) - self.classes

    @property
    def groups(self) -> UnitGroups:
        """Of those."""
        gaussians = len(self.precisions)
        return UnitGroups(
            self.inputs - sum(self.categories) - gaussians, self.categories, gaussians
        )

    @property
    def sites(self) -> int:
        """Visible and hidden. A label is one."""
        return self.groups.cells + bool(self.classes) + len(self.hidden_bias)

    def given(self, label: int) -> "Machine":
        """The distribution of the rest. Its energy lacks the class's own bias."""
        return self._with_label_field(self.weights[self.inputs + label])

    def without_label(self) -> "Machine":
        """With the mean over the classes in its place."""
        if not self.classes:
            return self
        return self._with_label_field(self.weights[self.inputs :].mean(axis=0))

    def _with_label_field(self, field: Floats) -> "Machine":
        inputs = self.inputs
        return self._replace(
            weights=self.weights[:inputs],
            visible_bias=self.visible_bias[:inputs],
            hidden_bias=self.hidden_bias + field,
            classes=0,
        )


def layer_sizes(machines: tuple[Machine, ...]) -> list[int]:
    return [machines[0].inputs, *(len(machine.hidden_bias) for machine in machines)]


def machines_in(
    tensors: Mapping[str, NDArray[Any]], width: int | None = None
) -> tuple[Machine, ...]:
    """The stack that the tensors hold. Raises ValueError, with the reason, if they hold none.

    Given the `width` of the data in units, any more units of the top machine are its label.
    """
    layers = {name.split(".")[1] for name in tensors if name.startswith("layers.")}
    machines: list[Machine] = []
    for layer in range(max(len(layers), 1)):
        parts = [floats_in(tensors, f"layers.{layer}.{part}") for part in PARTS]
        weights, visible_bias, hidden_bias = (part.shape for part in parts)
        if (
            len(weights) != 2
            or 0 in weights
            or (weights[:1], weights[1:]) != (visible_bias, hidden_bias)
        ):
            raise ValueError(
                f"layers.{layer} has weights {weights}, a visible bias {visible_bias} and a hidden "
                f"bias {hidden_bias}, but weights must be (visible, hidden)"
            )
        classes = 0
        if width is not None and layer == len(layers) - 1:
            classes = max(weights[0] - (len(machines[-1].hidden_bias) if machines else width), 0)
        machine = Machine(parts[0], parts[1], parts[2], classes)
        machine = machine if machines else _with_kinds(machine, tensors)
        if machines and len(machines[-1].hidden_bias) != machine.inputs:
            raise ValueError(
                f"layers.{layer} has {visible_bias[0]} visible units, but the machine below it has "
                f"{len(machines[-1].hidden_bias)} hidden units"
            )
        machines.append(machine)
    return tuple(machines)


def _with_kinds(machine: Machine, tensors: Mapping[str, NDArray[Any]]) -> Machine:
    if CATEGORIES in tensors:
        sizes = floats_in(tensors, CATEGORIES)
        if sizes.ndim != 1 or (sizes < 1).any() or (sizes % 1).any():
            raise ValueError(f"{CATEGORIES} must list a whole number above 0 for each site")
        machine = machine._replace(categories=tuple(map(int, sizes)))
    if PRECISIONS in tensors:
        machine = machine._replace(precisions=floats_in(tensors, PRECISIONS))
        if machine.precisions.ndim != 1 or (machine.precisions <= 0).any():
            raise ValueError(f"{PRECISIONS} must list a number above 0 for each Gaussian unit")
    if machine.groups.binary < 0:
        raise ValueError("its categories and precisions are of more units than layers.0 has")
    return machine


def floats_in(tensors: Mapping[str, NDArray[Any]], name: str) -> Floats:
    if name not in tensors:
        raise ValueError(f"it has no tensor {name}")
    with np.errstate(over="ignore"):
        values = np.asarray(tensors[name], dtype=np.float32)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds values that are not finite")
    return values

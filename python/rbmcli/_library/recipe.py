"""The settings of a training run, as a model records them."""

import math
from dataclasses import MISSING, asdict, dataclass, fields

METHOD_NAMES = {
    "pcd": "pcd (persistent contrastive divergence)",
    "cd": "cd (contrastive divergence)",
    "tempering": "tempering (parallel tempering)",
    "mean-field": "mean-field (the article's rule)",
}
_INPUT_DROPOUT, _LOWER_DROPOUT, _TOP_DROPOUT = 0.3, 0.1, 0.2
_WIDE_LAYER = 400


@dataclass(frozen=True)
class Recipe:
    """Named as the options are. A stage is a machine's training, or after those the fine-tuning."""

    layers: tuple[int, ...]
    method: str
    k: int
    batch_size: int
    chains: int | None  # if they persist
    epochs: tuple[float, ...]  # this and the next three have a value for each stage
    updates: tuple[int, ...]
    lr: tuple[float, ...]
    weight_decay: tuple[float, ...]
    init: str = "random"
    label_weight: float | None = None  # if there are labels
    fine_tune: str = "none"
    reweight: float | None = None

    @property
    def depth(self) -> int:
        return len(self.layers) - 1

    def extras(self) -> dict[str, object]:
        """The settings that have a default and differ from it."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: value for field, value in values if field.default not in (MISSING, value)
        }

    def record(self) -> dict[str, object]:
        optional = {field.name for field in fields(self) if field.default is not MISSING}
        return {
            key: value for key, value in asdict(self).items() if key not in optional
        } | self.extras()

    def is_mirrored(self, layer: int) -> bool:
        """Whether this machine starts from the one below it, unless it comes from a model."""
        return (
            self.init == "transposed"
            and layer > 0
            and self.layers[layer - 1] == self.layers[layer + 1]
        )

    def name_of(self, stage: int) -> str:
        return self.fine_tune if stage == self.depth else f"machine {stage + 1} of {self.depth}"

    def batches(self, stage: int, rows: int, labelled: int) -> int:
        """In an epoch. Backprop has only the rows with a label."""
        is_backprop = stage == self.depth and self.fine_tune == "backprop"
        return math.ceil((labelled if is_backprop else rows) / self.batch_size)

    def sweeps(self, stage: int) -> int:
        """Over all of one stage's chains and updates."""
        return self.updates[stage] * self.k * (self.chains or self.batch_size)

    def dropout(self) -> list[float]:
        """Backprop's, for each layer. A narrow one has no units to spare, and so loses fewer."""
        most = (_INPUT_DROPOUT, *[_LOWER_DROPOUT] * (self.depth - 1), _TOP_DROPOUT)
        return [
            rate * min(1, units / _WIDE_LAYER)
            for rate, units in zip(most, self.layers, strict=True)
        ]

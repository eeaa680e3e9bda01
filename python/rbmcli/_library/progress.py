"""How far a run has come, besides what the core holds."""

from dataclasses import dataclass, field

from rbmcli._parameters.tensor_file import Record, Tensors

# What a record of the learning curve has.
COUNTS = ("layer", "epoch", "update")
MEASURES = ("seconds", "reconstruction_error", "log_likelihood", "valid_log_likelihood")


@dataclass(frozen=True)
class Scores:
    """Mean log-likelihoods, or for a stack their bounds."""

    update: int
    valid: float
    training: float


@dataclass
class Selection:
    """What validation has found for the machine in training."""

    trials: dict[int, float] = field(default_factory=dict)  # scores, by decay_search's positions
    trial: int | None = None  # that is under way
    latest: Scores | None = None
    best: Scores | None = None
    best_tensors: Tensors = field(default_factory=dict)


@dataclass
class Progress:
    kept: list[int] = field(default_factory=list)  # the update that each finished machine is as of
    decays: list[float] = field(default_factory=list)  # of the machines whose decay is settled
    selection: Selection = field(default_factory=Selection)
    curve: list[Record] = field(default_factory=list)  # the epochs that were measured

    @property
    def layer(self) -> int:
        return len(self.kept)

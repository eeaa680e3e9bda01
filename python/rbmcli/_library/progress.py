"""How far a run has come, besides what the core holds."""

from dataclasses import dataclass, field

from rbmcli._parameters.tensor_file import Record, Tensors

# What a record of the learning curve has.
COUNTS = ("layer", "epoch", "update")
MEASURES = ("seconds", "reconstruction_error", "log_likelihood", "valid_log_likelihood")
LABEL_MEASURES = ("error_rate", "valid_error_rate")  # besides, in a run with labels


@dataclass(frozen=True)
class Scores:
    """Mean log-likelihoods, or for a stack their bounds; or the error rates of a classifier."""

    update: int
    valid: float
    training: float
    of_errors: bool = False

    @property
    def merit(self) -> float:
        return -self.valid if self.of_errors else self.valid

    def said(self) -> str:
        return f"{self.valid:.2%} wrong" if self.of_errors else f"{self.valid:,.3f} nats"

    def record(self) -> Record:
        own = {"update": self.update, "valid": self.valid, "training": self.training}
        return own | ({"of_errors": True} if self.of_errors else {})


@dataclass
class Selection:
    """What validation has found in the present stage."""

    trials: dict[int, float] = field(default_factory=dict)  # scores, by decay_search's positions
    trial: int | None = None  # that is under way
    latest: Scores | None = None
    best: Scores | None = None
    best_tensors: Tensors = field(default_factory=dict)


@dataclass
class Progress:
    kept: list[int] = field(default_factory=list)  # the update that each finished stage is as of
    decays: list[float] = field(default_factory=list)  # of the stages whose decay is settled
    selection: Selection = field(default_factory=Selection)
    curve: list[Record] = field(default_factory=list)  # the epochs that were measured

    @property
    def stage(self) -> int:
        return len(self.kept)

"""What the user asked of each command. Options are parsed into these, so nothing heavy
is imported."""

from dataclasses import dataclass
from typing import TypeVar

from rbmcli._data.request import LabelRequest, PreprocessingRequest, ReadingRequest

T = TypeVar("T")

METHODS = ("pcd", "cd", "tempering", "mean-field")
PERSISTENT_METHODS = ("pcd", "tempering")
INITS = ("random", "transposed")
FINE_TUNINGS = ("none", "up-down", "backprop")
SAMPLERS = ("gibbs", "mean-field", "random-scan", "tempering")
PARTITION_METHODS = ("auto", "exact", "ais")
# Far above any real use, and low enough that products of two stay within 64 bits.
LARGEST_COUNT = 2**31 - 1
MODEL_FORMATS = ("safetensors", "h5", "npz", "json")
DEFAULT_MODEL = "model.safetensors"
DEFAULT_CHECKPOINT_SECONDS = 60
DEFAULT_COUNT = 64
DEFAULT_CLASS_COUNT = 10
DEFAULT_DENSITY = 0.15
DEFAULT_KERNELS = 36
DEFAULT_LOGOS = 12
DEFAULT_IDENTITY = 0.8
DEFAULT_FILLING_STEPS = 200


@dataclass(frozen=True)
class RecipeRequest:
    """None is `auto`. The tuples from `epochs` on have one value, or one for each machine."""

    visible: int | None = None
    hidden: tuple[int, ...] = (500,)
    trained: int = 0  # the first machines, which start from a model
    method: str = "pcd"
    k: int = 13
    batch_size: int = 125
    chains: int | None = None
    epochs: tuple[int | None, ...] = (None,)
    updates: tuple[int | None, ...] = (None,)
    lr: tuple[float | None, ...] = (None,)
    weight_decay: tuple[float | None, ...] = (None,)
    init: str = "random"
    label_weight: float | None = None
    fine_tune: str = "none"
    fine_tune_epochs: int | None = None
    fine_tune_lr: float | None = None
    reweight: float | None = None  # 0 is none

    def each(self, values: tuple[T, ...]) -> tuple[T, ...]:
        """One of those tuples, with a value for each machine."""
        return values * len(self.hidden) if len(values) == 1 else values


@dataclass(frozen=True)
class TrainingRequest:
    recipe: RecipeRequest
    reading: ReadingRequest
    preprocessing: PreprocessingRequest
    labelling: LabelRequest
    data: tuple[str, ...] = ()
    demo: bool = False
    has_layers: bool = True  # whether --layers was given
    valid: tuple[str, ...] = ()
    valid_labels: str | None = None
    valid_fraction: float | None = None
    start: str | None = None  # the model of --from
    config: str | None = None
    snapshots: int | None = None
    out: str | None = None
    seed: int | None = None  # if it was given
    resume: bool = False
    checkpoint_every: float | None = None
    mpi: bool = False


@dataclass(frozen=True)
class PartitionRequest:
    method: str = "auto"
    chains: int | None = None
    steps: int | None = None


@dataclass(frozen=True)
class SamplerRequest:
    sampler: str = "gibbs"
    temperature: float = 1.0
    depth: int | None = None
    site_weights: str | None = None


@dataclass(frozen=True)
class DiagnosisRequest(SamplerRequest):
    chains: int = 64
    steps: int | None = None


@dataclass(frozen=True)
class SamplingRequest(SamplerRequest):
    steps: int = 1000
    count: int | None = None
    density: float | None = None
    start: tuple[str, ...] = ()
    probabilities: bool = False
    every: int | None = None
    label: str | None = None


@dataclass(frozen=True)
class ReconstructionRequest:
    depth: int = 1
    steps: int | None = None
    probabilities: bool = False
    draw: bool = False
    only_missing: bool = False
    mask: str | None = None


@dataclass(frozen=True)
class ComparisonRequest:
    model: str | None = None
    units: str | None = None
    reweight: float | None = None  # 0 is none

"""What the user asked of each command. Options are parsed into these, so nothing heavy
is imported."""

from dataclasses import dataclass

METHODS = ("pcd", "cd", "mean-field")
SAMPLERS = ("gibbs", "mean-field", "random-scan")
DEFAULT_MODEL = "model.safetensors"
DEFAULT_COUNT = 64
DEFAULT_DENSITY = 0.15
DEFAULT_KERNELS = 36
DEFAULT_FILLING_STEPS = 200


@dataclass(frozen=True)
class RecipeRequest:
    """None is `auto`. The last four have one value for all the machines, or one for each."""

    visible: int | None = None
    hidden: tuple[int, ...] = (500,)
    method: str = "pcd"
    k: int = 13
    batch_size: int = 125
    chains: int | None = None
    epochs: tuple[int | None, ...] = (None,)
    updates: tuple[int | None, ...] = (None,)
    lr: tuple[float | None, ...] = (None,)
    weight_decay: tuple[float | None, ...] = (None,)


@dataclass(frozen=True)
class SamplingRequest:
    sampler: str = "gibbs"
    temperature: float = 1.0
    steps: int = 1000
    count: int | None = None
    depth: int | None = None
    density: float | None = None
    start: tuple[str, ...] = ()
    site_weights: str | None = None
    probabilities: bool = False


@dataclass(frozen=True)
class ReconstructionRequest:
    depth: int = 1
    steps: int | None = None
    probabilities: bool = False
    draw: bool = False
    only_missing: bool = False
    mask: str | None = None

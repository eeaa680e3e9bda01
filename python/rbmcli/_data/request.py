"""What the user asked of preprocessing. It imports nothing heavy, as options are parsed into it."""

from dataclasses import dataclass

from rbmcli._data.shape import Shape

METHODS = ("auto", "niblack", "sauvola", "otsu", "threshold", "sample")
DEFAULT_WINDOW = 25
LARGEST_WINDOW = 32767
DEFAULT_NIBLACK_K = -0.2
DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class PreprocessingRequest:
    """None leaves a choice to the data."""

    method: str = "auto"
    window: int | None = None
    niblack_k: float | None = None
    threshold: float | None = None
    size: Shape | None = None  # what images are resized to
    shape: Shape | None = None  # what the rows of tables are images of
    transpose: bool = False

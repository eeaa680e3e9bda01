"""What the user asked of reading and preprocessing. Options are parsed into these, so nothing heavy
is imported."""

from dataclasses import dataclass, fields

from rbmcli._data.shape import Shape

INPUT_FORMATS = ("table", "image", "npy", "npz", "idx", "mat", "hdf5", "alignment")
UNITS = ("binary", "categorical", "gaussian", "mixed")
# In the order of the units, with the gap first.
ALPHABETS = {"protein": "-ACDEFGHIKLMNPQRSTVWY", "dna": "-ACGT", "rna": "-ACGU"}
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
    units: str | None = None

    def given(self) -> dict[str, object]:
        """The values that are not the default, by the names of `train`'s options."""
        return {
            "binarize" if field.name == "method" else field.name.replace("_", "-"): value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }

    @property
    def takes_any_number(self) -> bool:
        """Whether a table may hold more than two values."""
        binarises = self.method != "auto" or self.threshold is not None or self.shape is not None
        return binarises or self.units not in (None, "binary")

    @property
    def takes_words(self) -> bool:
        """Whether any text may name a category."""
        return self.units in ("categorical", "mixed")


@dataclass(frozen=True)
class LabelRequest:
    labels: str | None = None  # a file
    label_column: str | None = None  # of that file if there is one, else of the data
    label_folders: bool = False

    @property
    def is_given(self) -> bool:
        return self != LabelRequest()


@dataclass(frozen=True)
class ReadingRequest:
    """Settles what readers would otherwise guess."""

    input_format: str | None = None
    delimiter: str | None = None  # one character, or "" for bits with no separator
    decimal_comma: bool = False
    header: bool | None = None
    id_columns: int | None = None
    columns: str | None = None
    alphabet: str | None = None

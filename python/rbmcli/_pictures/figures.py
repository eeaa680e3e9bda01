"""What every plot shares. Importing this takes half a second, so only a run that plots does."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# On a cluster it complains of a read-only home, and says that it is listing fonts.
logging.getLogger("matplotlib").setLevel(logging.ERROR)

import matplotlib.style  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

# From Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#777777"

_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "svg.hashsalt": "rbm",
}
_NO_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def drawing(width: float, height: float, format: str, file: io.BytesIO) -> Iterator[Figure]:
    """A figure of this many inches, saved to `file` at the end. It ignores any matplotlibrc, and
    equal figures give equal bytes."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((width, height), dpi=120, layout="constrained")
        yield figure
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # in a user's names
            figure.savefig(file, format=format, metadata=_NO_DATE[format])

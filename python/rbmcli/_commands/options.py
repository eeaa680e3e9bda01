"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rbmcli._commands.value_types import (
    COUNT,
    COUNT_OR_ZERO,
    LARGEST_FLOAT,
    DelimiterType,
    FormatType,
    Identity,
    Number,
    PathType,
    ShapeType,
)
from rbmcli._data import request as defaults
from rbmcli._data.request import PreprocessingRequest
from rbmcli._library.requests import (
    DEFAULT_IDENTITY,
    DEFAULT_MODEL,
    LARGEST_COUNT,
    PARTITION_METHODS,
    SAMPLERS,
    PartitionRequest,
    SamplerRequest,
)
from rbmcli._system.errors import UsageError
from rbmcli._system.resources import MOST_THREADS

if TYPE_CHECKING:
    from rbmcli._system.output import Output

Function = TypeVar("Function", bound=Callable[..., Any])
Request = TypeVar("Request")


def together(*options: Callable[[Function], Function]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


PATH = PathType()
PLOT_FORMATS = ("png", "svg", "pdf")

data = click.argument("data", nargs=-1, type=PATH)
model = click.option(
    "--model",
    "-m",
    type=PATH,
    default=DEFAULT_MODEL,
    show_default=True,
    help="The model file; - is standard input.",
)
seed = click.option(
    "--seed",
    type=Number(0, 2**64 - 1, whole=True),
    help="The same seed, data and options give the same bytes on one instruction set and version "
    "of rbm, whatever the threads.  [default: a fresh one, printed]",
)
threads = click.option(
    "--threads",
    type=Number(1, MOST_THREADS, whole=True),
    help="[default: OMP_NUM_THREADS, else the processors that this job may use]",
)
mpi = click.option("--mpi", is_flag=True, help="Make one run across the ranks of mpiexec or srun.")
quiet = click.option("--quiet", "-q", is_flag=True, help="Print only errors and warnings.")
json = click.option(
    "--json", "as_json", is_flag=True, help="Report as one JSON object on standard output."
)
depth = click.option(
    "--depth", type=COUNT, help="Machines to use; 1 is the first alone.  [default: all]"
)
column_names = click.option("--column-names", is_flag=True, help="Start CSV with a header.")


def output(default: str, formats: tuple[str, ...]) -> Callable[[Function], Function]:
    return together(
        click.option(
            "--out",
            "-o",
            type=PATH,
            default=default,
            show_default=True,
            help="The file to write; - is standard output.",
        ),
        click.option(
            "--format",
            type=click.Choice(formats),
            help=f"[default: the extension of --out, else {formats[0]}]",
        ),
    )


def plot(what: str) -> Callable[[Function], Function]:
    return click.option("--plot", type=PATH, help=f"Draw {what} to this .png, .svg or .pdf.")


def side_output(
    given: dict[str, Any], name: str, formats: tuple[str, ...], reports: bool = True
) -> "Output | None":
    """A file that is written besides a command's result, which may be a report."""
    from rbmcli._system.output import Output

    option = f"--{name.replace('_', '-')}"
    if given[name] is None:
        return None
    if given[name] == "-" and reports:
        raise UsageError(f"the report and {option} cannot share standard output.")
    return Output.choose(given[name], formats[0] if len(formats) == 1 else None, formats, option)


def sampler() -> Callable[[Function], Function]:
    return together(
        click.option(
            "--sampler",
            type=click.Choice(SAMPLERS),
            default=SamplerRequest.sampler,
            help="A layer at a time, the article's iteration of probabilities, one site at a "
            "time, or a ladder of temperatures that crosses between modes.",
        ),
        click.option(
            "--site-weights",
            type=PATH,
            help="For random-scan: one q(i) > 0 a line for the top machine, visible then hidden.  "
            "[default: uniform]",
        ),
        click.option(
            "--temperature",
            type=Number(1e-12, 1e12),
            default=SamplerRequest.temperature,
            help="Divides the energy of the top machine. Below 1, units are more decisive.",
        ),
        depth,
    )


def partition() -> Callable[[Function], Function]:
    return together(
        click.option(
            "--method",
            type=click.Choice(PARTITION_METHODS),
            default=PartitionRequest.method,
            show_default=True,
            help="For log Z. auto sums exactly where a layer has up to 2^25 states, else anneals.",
        ),
        click.option(
            "--chains",
            type=Number(2, LARGEST_COUNT, whole=True),
            help="For AIS.  [default: 256, or more where that helps]",
        ),
        click.option(
            "--steps",
            type=COUNT,
            help="For AIS: the temperatures on the way.  [default: by the model's size and ease]",
        ),
    )


def alphabet(more: str) -> Callable[[Function], Function]:
    choices = click.Choice(list(defaults.ALPHABETS), case_sensitive=False)
    return click.option("--alphabet", type=choices, help=f"Of an alignment.  {more}")


def kinds() -> Callable[[Function], Function]:
    return together(
        click.option(
            "--units",
            type=click.Choice(defaults.UNITS),
            help="The kind of the visible units; mixed decides for each column.  "
            "[default: binary; categorical for an alignment]",
        ),
        click.option(
            "--reweight",
            type=Identity(),
            help="Rows that are more identical than this share their weight.  "
            f"[default: {DEFAULT_IDENTITY} for an alignment, else none]",
        ),
    )


def reading() -> Callable[[Function], Function]:
    """Each settles something that is otherwise told from the file."""
    return together(
        click.option(
            "--input-format",
            type=FormatType(),
            help="The format of DATA, within any archive or compression.  [default: by content]",
        ),
        click.option(
            "--delimiter",
            type=DelimiterType(),
            help="Between a table's cells: a character, tab, space, or none for runs of bits.",
        ),
        click.option("--decimal-comma", is_flag=True, help="1,234 is a number below 2."),
        click.option(
            "--header/--no-header",
            default=None,
            help="Whether a table's first row names its columns.",
        ),
        click.option(
            "--id-columns", type=COUNT_OR_ZERO, help="Leading columns that identify the rows."
        ),
        click.option(
            "--columns",
            metavar="LIST",
            help="The columns to read, by name or as for cut: 3-10,12,20-.  [default: all]",
        ),
        alphabet("[default: by the letters]"),
    )


def labels() -> Callable[[Function], Function]:
    return together(
        click.option(
            "--labels",
            type=PATH,
            metavar="FILE",
            help="A label for each row, in order; or lines of a row's name and its label.",
        ),
        click.option(
            "--label-column",
            metavar="COLUMN",
            help="The labels are this column of DATA, or of --labels: a name, a number or last.",
        ),
        click.option("--label-folders", is_flag=True, help="Each folder's name is a label."),
    )


def row_shape() -> Callable[[Function], Function]:
    return together(
        click.option("--shape", type=ShapeType(), help="Rows are images of this width and height."),
        click.option("--transpose", is_flag=True, help="With --shape: they run down the columns."),
    )


def check_row_shape(given: dict[str, Any]) -> None:
    if given["transpose"] and given["shape"] is None:
        raise UsageError("--transpose goes with --shape WxH.")


def preprocessing() -> Callable[[Function], Function]:
    return together(
        click.option(
            "--window",
            type=Number(3, defaults.LARGEST_WINDOW, whole=True),
            help=f"An odd side, for niblack and sauvola.  [default: {defaults.DEFAULT_WINDOW}]",
        ),
        click.option(
            "--niblack-k",
            type=Number(-100, 100),
            help=f"On is above mean + k * deviation.  [default: {defaults.DEFAULT_NIBLACK_K}]",
        ),
        click.option(
            "--threshold",
            type=Number(-LARGEST_FLOAT, LARGEST_FLOAT),
            help=f"A value is on above this; for images, a share of white.  "
            f"[default: {defaults.DEFAULT_THRESHOLD}]",
        ),
        click.option(
            "--size", type=ShapeType(), help="Crop images about the centre and resize them."
        ),
        row_shape(),
    )


def preprocessing_request(method: str, given: dict[str, Any]) -> PreprocessingRequest:
    check_row_shape(given)
    if given["window"] is not None and given["window"] % 2 == 0:
        raise UsageError(f"--window is {given['window']}, but it must be odd, to have a centre.")
    return gather(PreprocessingRequest, {"units": None} | given | {"method": method})


def gather(request: type[Request], given: dict[str, Any]) -> Request:
    """A request, from the options that have the names of its fields."""
    return request(**{field.name: given[field.name] for field in fields(request)})  # type: ignore[arg-type]

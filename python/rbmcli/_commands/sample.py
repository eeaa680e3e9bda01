"""rbm sample"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._commands.value_types import COUNT, COUNT_OR_ZERO, Number
from rbmcli._data.request import ReadingRequest
from rbmcli._library.requests import DEFAULT_COUNT, DEFAULT_DENSITY, SamplingRequest
from rbmcli._system.console import Console

_FORMATS = ("csv", "npy", "fasta", "png", "gif", "webp")


@click.command(context_settings={"show_default": True})
@options.model
@options.sampler()
@click.option(
    "--steps", type=COUNT_OR_ZERO, default=SamplingRequest.steps, help="Sweeps of each chain."
)
@click.option(
    "--count",
    type=COUNT,
    help=f"Chains.  [default: {DEFAULT_COUNT}, or one for each row of --start]",
)
@click.option(
    "--density",
    type=Number(0, 1),
    help=f"The share of units on in the starting noise.  [default: {DEFAULT_DENSITY}]",
)
@click.option(
    "--start",
    type=options.PATH,
    multiple=True,
    metavar="DATA",
    help="Start from the rows of this file or folder, not from noise. May be repeated.",
)
@click.option("--label", metavar="CLASS", help="Hold the label at this class.")
@click.option("--probabilities", is_flag=True, help="Write probabilities as rows, not states.")
@click.option(
    "--every", type=COUNT, help="Write a row every N steps, led by its chain and its step."
)
@click.option(
    "--trace",
    type=options.PATH,
    help="Write chain, step and the top machine's energy, for every step, to this .csv or .npy.",
)
@options.output("-", _FORMATS)
@options.column_names
@options.reading()
@options.seed
@options.threads
@options.mpi
@options.quiet
def sample(**given: Any) -> None:
    """Run chains from noise and write their states.

    .gif and .webp animate a grid of chains, and .png is the last grid. .npy, .csv and .fasta get
    the last states as rows. On a terminal, a few images are drawn in text. With no --label, a
    picture of a model with labels has a row for each class.

    \b
      rbm sample --temperature 0.8 --out states.gif
    """
    from rbmcli._data.writers import RowWriter
    from rbmcli._library.run import Run
    from rbmcli._library.sampling_job import sample_to_file
    from rbmcli._system.output import Output

    output = Output.choose(given["out"], given["format"], _FORMATS)
    sample_to_file(
        given["model"],
        options.gather(SamplingRequest, given),
        options.gather(ReadingRequest, given),
        RowWriter(output, column_names=given["column_names"]),
        options.side_output(given, "trace", ("csv", "npy"), reports=False),
        may_draw=not (given["format"] or given["column_names"] or given["every"]),
        run=Run.settle(given["seed"], given["threads"], Console(given["quiet"]), given["mpi"]),
    )

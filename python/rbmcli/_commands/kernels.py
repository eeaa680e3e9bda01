"""rbm kernels"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._commands.value_types import COUNT
from rbmcli._library.requests import DEFAULT_KERNELS, DEFAULT_LOGOS
from rbmcli._system.console import Console

_FORMATS = ("png", "npy", "csv")


@click.command()
@options.model
@click.option("--depth", type=COUNT, help="The deepest layer to show.  [default: all]")
@click.option(
    "--count",
    type=COUNT,
    help="Units in each panel, strongest first.  "
    f"[default: {DEFAULT_KERNELS}; {DEFAULT_LOGOS} logos]",
)
@options.row_shape()
@options.output("kernels.png", _FORMATS)
@options.threads
@options.quiet
def kernels(**given: Any) -> None:
    """Draw what the hidden units respond to.

    A picture has one panel for each of W0, W0 W1, ... up to --depth. .npy and .csv hold the product
    at that depth, as (visible, hidden). A model of an alignment is drawn as sequence logos.

    \b
      rbm kernels --depth 3
    """
    from rbmcli._data.layout import Layout
    from rbmcli._library.kernels_job import kernels_to_file
    from rbmcli._library.run import Run
    from rbmcli._system.output import Output

    options.check_row_shape(given)
    kernels_to_file(
        given["model"],
        given["depth"],
        given["count"],
        given["shape"] and Layout(given["shape"], given["transpose"]),
        Output.choose(given["out"], given["format"], _FORMATS),
        Run.settle(None, given["threads"], Console(given["quiet"])),
    )

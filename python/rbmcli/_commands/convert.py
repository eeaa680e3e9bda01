"""rbm convert"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._library.requests import MODEL_FORMATS
from rbmcli._system.console import Console


@click.command()
@click.argument("source", metavar="IN", type=options.PATH)
@click.argument("out", type=options.PATH)
@click.option(
    "--format",
    type=click.Choice(MODEL_FORMATS),
    help=f"[default: the extension of OUT, else {MODEL_FORMATS[0]}]",
)
@options.depth
@options.alphabet("It names the categories of a model from elsewhere.")
@options.quiet
def convert(**given: Any) -> None:
    """Turn a model into another tool's file, or back.

    The formats are rbm's own .safetensors, the .h5 of rbms, plain .npz, and JSON, in which a tiny
    model can be written by hand. - is standard input or output.

    \b
      rbm convert rbms-run.h5:update_5000 model.safetensors
      rbm convert model.safetensors weights.npz
    """
    from rbmcli._library import conversion
    from rbmcli._library.run import Run

    conversion.convert(
        given["source"],
        conversion.output_for(given["out"], given["format"]),
        given["depth"],
        given["alphabet"],
        Run.settle(None, None, Console(given["quiet"])),
    )

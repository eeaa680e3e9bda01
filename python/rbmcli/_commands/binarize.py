"""rbm binarize"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._commands.console import Console
from rbmcli._data.request import METHODS

_FORMATS = ("csv", "npy", "png")


@click.command()
@options.data
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    show_default=True,
    help="auto leaves two-valued data alone, thresholds nearly two-tone images and uses "
    "niblack on others.",
)
@options.preprocessing()
@click.option("--model", "-m", type=options.PATH, help="Use this model's settings instead.")
@options.output("-", _FORMATS)
@click.option("--names", is_flag=True, help="Start each CSV row with its file's name.")
@options.column_names
@options.seed
@options.threads
@options.quiet
def binarize(**given: Any) -> None:
    """Turn images or arrays into rows of 0 and 1.

    DATA is image files, .npy arrays or folders of them; - or a pipe is standard input.
    .png gets a contact sheet, to see what training would.

    \b
      rbm binarize faces/ --out sheet.png
    """
    from rbmcli._data.writers import RowWriter
    from rbmcli._library.binarizing_job import binarize_to_file
    from rbmcli._library.run import Run
    from rbmcli._system.output import Output

    output = Output.choose(given["out"], given["format"], _FORMATS)
    binarize_to_file(
        given["data"],
        options.preprocessing_request(given["method"], given),
        given["model"],
        RowWriter(output, given["names"], given["column_names"]),
        Run.settle(given["seed"], given["threads"], Console(given["quiet"])),
    )

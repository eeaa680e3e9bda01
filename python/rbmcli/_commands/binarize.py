"""rbm binarize"""

from typing import Any

import click

from rbmcli._commands import options, rows
from rbmcli._data.request import METHODS

_FORMATS = ("csv", "npy", "png", "safetensors")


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
@options.seed
@rows.ends(_FORMATS)
def binarize(**given: Any) -> None:
    """Turn images, arrays or tables into rows of 0 and 1.

    DATA is files, folders or archives; - or a pipe is standard input.
    .png gets a contact sheet, to see what training would. .safetensors gets rows packed eight to a
    byte, which train can use without loading them.

    \b
      rbm binarize faces/ --out sheet.png
    """
    from rbmcli._library.binarizing_job import binarize_to_file

    request = options.preprocessing_request(given["method"], given)
    binarize_to_file(rows.stream(given, _FORMATS), request, given["model"])

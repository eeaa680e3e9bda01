"""rbm reconstruct"""

from typing import Any

import click

from rbmcli._commands import options, rows
from rbmcli._commands.value_types import COUNT
from rbmcli._library.requests import DEFAULT_FILLING_STEPS, ReconstructionRequest

_FORMATS = ("csv", "npy", "fasta", "png")


@click.command()
@options.data
@options.model
@click.option(
    "--depth",
    type=COUNT,
    default=ReconstructionRequest.depth,
    show_default=True,
    help="Machines to go up through.",
)
@click.option(
    "--steps",
    type=COUNT,
    help=f"Times up and down.  [default: 1, or {DEFAULT_FILLING_STEPS} with missing cells]",
)
@click.option(
    "--mask", type=options.PATH, metavar="IMAGE", help="Cells that are white in it are missing."
)
@click.option("--only-missing", is_flag=True, help="Leave rows with no missing cell as they are.")
@click.option("--probabilities", is_flag=True, help="Write probabilities, not the likelier values.")
@click.option("--draw", is_flag=True, help="Write one sample, not the likelier values.")
@options.seed
@rows.ends(_FORMATS)
def reconstruct(**given: Any) -> None:
    """Restore damaged rows, and fill in missing cells.

    A whole row goes up and down again. In a row with missing cells (empty, ?, NA or NaN) the other
    cells stay as they are. .png gets a contact sheet.

    \b
      rbm reconstruct survey.csv --only-missing --names --column-names
      rbm reconstruct faces/ --mask eyes.png --out restored.png
    """
    from rbmcli._library.reconstruction_job import reconstruct_to_file

    request = options.gather(ReconstructionRequest, given)
    reconstruct_to_file(rows.stream(given, _FORMATS), given["model"], request)

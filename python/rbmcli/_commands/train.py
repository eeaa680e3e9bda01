"""rbm train"""

import json
from typing import Any

import click

from rbmcli._commands import options
from rbmcli._commands.console import Console
from rbmcli._commands.value_types import COUNT, LARGEST_FLOAT, AutoList, Number
from rbmcli._data.request import METHODS as BINARIZATIONS
from rbmcli._data.request import ReadingRequest
from rbmcli._library.requests import DEFAULT_MODEL, METHODS, RecipeRequest
from rbmcli._system.errors import UsageError

_RATES = AutoList(Number(0, LARGEST_FLOAT))


@click.command(context_settings={"show_default": True})
@options.data
@click.option("--demo", is_flag=True, help="Train on cartoon faces that rbm draws itself.")
@click.option(
    "--layers",
    type=AutoList(COUNT),
    default=f"auto,{RecipeRequest.hidden[0]}",
    help="The visible units, then each hidden layer. auto is the data's width.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=RecipeRequest.method,
    help="Persistent chains, chains restarted at each batch, or the article's rule.",
)
@click.option("--k", type=COUNT, default=RecipeRequest.k, help="Sweeps for each update.")
@click.option("--epochs", type=AutoList(COUNT), default="auto", help="Passes over the data.")
@click.option(
    "--updates",
    type=AutoList(COUNT),
    default="auto",
    help="The length in batches, in place of --epochs.",
)
@click.option(
    "--batch-size", type=COUNT, default=RecipeRequest.batch_size, help="Rows for each update."
)
@click.option("--chains", type=COUNT, help="Persistent chains.  [default: the batch size]")
@click.option("--lr", type=_RATES, default="auto", help="The learning rate.")
@click.option("--weight-decay", type=_RATES, default="auto", help="The L2 penalty on the weights.")
@click.option(
    "--binarize",
    type=click.Choice((*BINARIZATIONS, "none")),
    default="auto",
    help="How grey levels become states; none keeps levels in [0, 1].",
)
@options.preprocessing()
@options.reading()
@click.option(
    "--out",
    "-o",
    type=options.PATH,
    help=f"The model file; - is standard output.  [default: {DEFAULT_MODEL}, "
    "with an older one kept as .bak]",
)
@options.seed
@options.threads
@options.json
@options.quiet
def train(**given: Any) -> None:
    """Train one machine, or a stack of them.

    DATA is images, arrays or tables, in files, folders or archives; - or a pipe is standard input.
    file:name chooses one of several arrays.
    --epochs, --updates, --lr and --weight-decay take one value, or one for each machine.

    \b
      rbm train faces/ --layers 4096,529,361,225 --k 13
    """
    from rbmcli._library.description import as_record
    from rbmcli._library.run import Run
    from rbmcli._library.training_job import train_to_file

    visible, *hidden = given["layers"]
    if not hidden or None in hidden:
        raise UsageError(
            "--layers needs the visible size or auto, then a number for each hidden layer, "
            "as in auto,500."
        )
    if given["as_json"] and given["out"] == "-":
        raise UsageError("--json and --out - cannot share standard output.")
    trained = train_to_file(
        given["data"],
        given["demo"],
        given["out"],
        options.gather(RecipeRequest, given | {"visible": visible, "hidden": tuple(hidden)}),
        options.gather(ReadingRequest, given),
        options.preprocessing_request(given["binarize"], given),
        Run.settle(given["seed"], given["threads"], Console(given["quiet"])),
    )
    if given["as_json"]:
        errors = {
            "reconstruction_error": trained.reconstruction_error,
            "base_rate_error": trained.base_rate_error,
        }
        click.echo(json.dumps(as_record(trained.model) | errors))

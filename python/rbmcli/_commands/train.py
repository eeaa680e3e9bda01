"""rbm train"""

import json
from typing import Any

import click
from click.core import ParameterSource

from rbmcli._commands import config, options
from rbmcli._commands.value_types import COUNT, COUNT_OR_ZERO, LARGEST_FLOAT, Auto, AutoList, Number
from rbmcli._data.request import METHODS as BINARIZATIONS
from rbmcli._data.request import LabelRequest, ReadingRequest
from rbmcli._library.requests import (
    DEFAULT_CHECKPOINT_SECONDS,
    DEFAULT_MODEL,
    FINE_TUNINGS,
    INITS,
    METHODS,
    PERSISTENT_METHODS,
    RecipeRequest,
    TrainingRequest,
)
from rbmcli._system.console import Console
from rbmcli._system.errors import UsageError

_RATES = AutoList(Number(0, LARGEST_FLOAT))
_AUTO_RATE = Auto(Number(0, 1e6))
_LENGTHS = AutoList(COUNT_OR_ZERO)


@click.command(context_settings={"show_default": True})
@options.data
@click.option("--demo", is_flag=True, help="Train on cartoon faces that rbm draws itself.")
@click.option(
    "--layers",
    type=AutoList(COUNT),
    default=f"auto,{RecipeRequest.hidden[0]}",
    help="The visible sites, then each hidden layer. auto is the data's width.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=RecipeRequest.method,
    help="Persistent chains, chains restarted at each batch, persistent ladders of temperatures, "
    "or the article's rule.",
)
@click.option("--k", type=COUNT, default=RecipeRequest.k, help="Sweeps for each update.")
@click.option("--epochs", type=_LENGTHS, default="auto", help="Passes over the data.")
@click.option(
    "--updates",
    type=_LENGTHS,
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
    "--init",
    type=click.Choice(INITS),
    default=RecipeRequest.init,
    help="transposed starts an upper machine from the one below it, where their sizes mirror.",
)
@options.labels()
@click.option(
    "--label-weight",
    type=_AUTO_RATE,
    default="auto",
    help="How much naming a row's class counts beside modelling the row; 0 only models.",
)
@click.option(
    "--fine-tune",
    type=click.Choice(FINE_TUNINGS),
    default=RecipeRequest.fine_tune,
    help="Afterwards, tune the whole stack by wake-sleep, or a copy of it as a classifier.",
)
@click.option(
    "--fine-tune-epochs", type=Auto(COUNT), default="auto", help="Its passes over the data."
)
@click.option("--fine-tune-lr", type=_AUTO_RATE, default="auto", help="Its learning rate.")
@click.option(
    "--valid",
    type=options.PATH,
    multiple=True,
    metavar="DATA",
    help="Held-out rows. They choose an auto --weight-decay, and the best model seen is kept.",
)
@click.option(
    "--valid-labels", type=options.PATH, metavar="FILE", help="Their labels, as for --labels."
)
@click.option(
    "--valid-fraction", type=Number(1e-9, 1 - 1e-6), help="Hold out this share of DATA instead."
)
@click.option(
    "--from",
    "start",
    type=options.PATH,
    metavar="MODEL",
    help="Start from this model: train it longer, or with longer --layers add machines to it.",
)
@click.option(
    "--config",
    type=options.PATH,
    is_eager=True,
    callback=config.read_defaults,
    help="A TOML file of these options; the command line wins. See `rbm info --recipe`.",
)
@options.kinds()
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
@click.option(
    "--resume",
    is_flag=True,
    help="Go on from OUT.checkpoint if there is one, and do nothing if OUT is this run finished.",
)
@click.option(
    "--checkpoint-every",
    type=Number(0, LARGEST_FLOAT),
    metavar="SECONDS",
    help="A signal also writes a checkpoint.  "
    f"[default: {DEFAULT_CHECKPOINT_SECONDS}, or more if they are slow to write]",
)
@click.option("--snapshots", type=COUNT, help="Also save N models, ever further apart in the run.")
@click.option("--log", type=options.PATH, help="Write a line of JSON for each epoch to this file.")
@options.plot("the learning curves")
@options.seed
@options.threads
@options.mpi
@options.json
@options.quiet
def train(**given: Any) -> None:
    """Train one machine, or a stack of them.

    DATA is images, arrays, tables or alignments, in files, folders or archives; - or a pipe is
    standard input. file:name chooses one of several arrays.
    --epochs, --updates, --lr and --weight-decay take one value, or one for each machine.

    \b
      rbm train faces/ --layers 4096,529,361,225 --k 13
      rbm train photos/ --label-folders --fine-tune backprop
      rbm train survey.csv --units mixed
    """
    from rbmcli._library.run import Run
    from rbmcli._library.training_job import train_to_file

    _overrule_the_config(given)
    visible, *hidden = given["layers"]
    if not hidden or None in hidden:
        raise UsageError(
            "--layers needs the visible size or auto, then a number for each hidden layer, "
            "as in auto,500."
        )
    if given["as_json"] and given["out"] == "-":
        raise UsageError("--json and --out - cannot share standard output.")
    sizes = {"visible": visible, "hidden": tuple(hidden), "trained": 0}
    parts = {
        "recipe": options.gather(RecipeRequest, given | sizes),
        "reading": options.gather(ReadingRequest, given),
        "preprocessing": options.preprocessing_request(given["binarize"], given),
        "labelling": options.gather(LabelRequest, given),
        "has_layers": config.source("layers") != ParameterSource.DEFAULT,
    }
    run = Run.settle(given["seed"], given["threads"], Console(given["quiet"]), given["mpi"])
    record = train_to_file(
        options.gather(TrainingRequest, given | parts),
        options.side_output(given, "log", ("jsonl",), reports=given["as_json"]),
        options.side_output(given, "plot", options.PLOT_FORMATS, reports=given["as_json"]),
        run,
    )
    if given["as_json"] and run.ranks.leads:
        click.echo(json.dumps(record))


def _overrule_the_config(given: dict[str, Any]) -> None:
    """The command line also wins over an option in the file that cannot go with it."""
    for typed, filed, unset in (
        ("epochs", "updates", (None,)),
        ("updates", "epochs", (None,)),
        ("valid", "valid_fraction", None),
        ("valid_fraction", "valid", ()),
        ("valid_fraction", "valid_labels", None),
        ("data", "demo", False),
        ("label_folders", "labels", None),
        ("label_folders", "label_column", None),
        ("labels", "label_folders", False),
        ("label_column", "label_folders", False),
    ):
        if given[typed] and config.overrules(typed, filed):
            given[filed] = unset
    for name in ("epochs", "updates", "lr", "weight_decay"):
        if len(given[name]) not in (1, len(given["layers"]) - 1) and config.overrules(
            "layers", name
        ):
            option = name.replace("_", "-")
            raise UsageError(
                f"{given['config']}: {option} has a value for each of {len(given[name])} machines, "
                f"which does not fit --layers. Give --{option} too."
            )
    for name in ("fine_tune_epochs", "fine_tune_lr"):
        if given["fine_tune"] == "none" and config.overrules("fine_tune", name):
            given[name] = None
    if given["method"] not in PERSISTENT_METHODS and config.overrules("method", "chains"):
        given["chains"] = None

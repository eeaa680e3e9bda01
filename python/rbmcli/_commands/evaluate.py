"""rbm evaluate"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._data.request import ReadingRequest
from rbmcli._library.requests import PartitionRequest
from rbmcli._system.console import Console


@click.command()
@options.data
@options.model
@options.depth
@options.partition()
@options.reading()
@options.seed
@options.threads
@options.mpi
@options.json
@options.quiet
def evaluate(**given: Any) -> None:
    """Give the mean log-likelihood of the rows, in nats.

    For a stack it is a lower bound. A warning says when an estimate cannot be trusted.

    \b
      rbm evaluate test.csv
    """
    from rbmcli._library import evaluation_job
    from rbmcli._library.run import Run

    run = Run.settle(given["seed"], given["threads"], Console(given["quiet"]), given["mpi"])
    report = evaluation_job.evaluate(
        given["data"],
        options.gather(ReadingRequest, given),
        given["model"],
        given["depth"],
        options.gather(PartitionRequest, given),
        run,
    )
    if run.ranks.leads:
        click.echo(report.render(given["as_json"]))

"""rbm compare"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._data.request import ReadingRequest
from rbmcli._library.requests import ComparisonRequest
from rbmcli._system.console import Console


@click.command()
@click.argument("real", type=options.PATH)
@click.argument("generated", type=options.PATH)
@click.option(
    "--model", "-m", type=options.PATH, help="Read both as this model does.  [default: by REAL]"
)
@options.plot("the comparison")
@options.kinds()
@options.reading()
@options.threads
@options.json
@options.quiet
def compare(**given: Any) -> None:
    """Say how well generated rows match real ones, and whether they copy them.

    To look for copying, give the training rows as REAL. The options on reading are for REAL.

    \b
      rbm sample --count 5000 | rbm compare train.csv - --plot comparison.png
    """
    from rbmcli._library import comparison_job
    from rbmcli._library.run import Run

    report = comparison_job.compare(
        (given["real"], given["generated"]),
        options.gather(ReadingRequest, given),
        options.gather(ComparisonRequest, given),
        options.side_output(given, "plot", options.PLOT_FORMATS),
        Run.settle(None, given["threads"], Console(given["quiet"])),
    )
    click.echo(report.render(given["as_json"]))

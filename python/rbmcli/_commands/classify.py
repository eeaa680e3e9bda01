"""rbm classify"""

from typing import Any

import click

from rbmcli._commands import options, rows
from rbmcli._data.request import LabelRequest
from rbmcli._system.errors import UsageError

_FORMATS = ("csv", "npy")


@click.command()
@options.data
@options.model
@options.labels()
@click.option("--probabilities", is_flag=True, help="Write the probability of each class instead.")
@rows.ends(_FORMATS)
@options.json
def classify(**given: Any) -> None:
    """Write each row's likeliest class.

    Given the rows' own labels, it reports the error rate and a confusion table, and writes the
    classes only to --out.

    \b
      rbm classify new-photos/ --names
      rbm classify test/ --label-folders
    """
    from rbmcli._library import classification_job

    request = options.gather(LabelRequest, given)
    if given["as_json"] and not request.is_given:
        raise UsageError("--json is for the report, which needs the rows' labels. See --labels.")
    report = classification_job.classify(
        rows.stream(given, _FORMATS), given["model"], request, given["probabilities"]
    )
    if report is not None:
        click.echo(report.render(given["as_json"]))
